variable "pw" {
  sensitive = true
  default   = "CANARY-default"
}
variable "region" { default = "x" }
provider "kubernetes" {
  token      = "CANARY-plain"
  client_key = base64decode("CANARY-provider-call")
  password   = var.region == "x" ? "CANARY-provider-cond" : ""
  host       = "https://u:CANARY-provider-template@${var.region}.example.invalid"
}
resource "helm_release" "v3" {
  name          = "a"
  chart         = "a"
  set_sensitive = [{ name = "pw", value = "CANARY-set-sensitive-v3" }]
}
resource "helm_release" "v2" {
  name  = "b"
  chart = "b"
  set_sensitive {
    name  = "pw"
    value = "CANARY-set-sensitive-v2"
  }
}
resource "kubernetes_secret_v1" "s" {
  metadata { name = "s" }
  data = {
    a = "CANARY-secret-plain"
    b = jsonencode({ auth = "CANARY-secret-jsonencode" })
    c = "postgres://u:CANARY-secret-template@${var.region}/db"
  }
}
resource "aws_secretsmanager_secret_version" "s" { secret_string = "CANARY-aws" }
resource "kubernetes_manifest" "s" {
  manifest = { apiVersion = "v1", kind = "Secret", metadata = { name = "m" }, stringData = { p = "CANARY-manifest-inline" } }
}
resource "kubectl_manifest" "f" { yaml_body = file("secret.yaml") }
module "m" { source = "git::https://bot:CANARY-module@example.invalid/m.git?sshkey=CANARY-key" }
provider "helm" {
  # token = "CANARY-comment"
  kubernetes = { token = yamldecode(file("kubeconfig.yaml")).users[0].user.token }
}
resource "kubectl_manifest" "inline" {
  yaml_body = <<-END
    apiVersion: v1
    kind: Secret
    stringData:
      a: CANARY-heredoc
      b: |
        CANARY-heredoc-${var.region}
    metadata:
      name: inline
  END
}
resource "kubectl_manifest" "flow" {
  yaml_body = "{apiVersion: v1, kind: Secret, metadata: {name: flow}, stringData: {a: CANARY-flow}}"
}
resource "kubectl_manifest" "template" { yaml_body = templatefile("secret.tftpl", { name = "t" }) }
resource "kubernetes_secret" "text" {
  metadata { name = "text" }
  data = {
    a = <<-END
      CANARY-é ${var.region} %{if var.region == "x"}CANARY-if%{endif}
      ${upper("CANARY-inner")}
    END
  }
}
resource "helm_release" "c" {
  name                = "c"
  chart               = "c"
  repository          = "https://bot:CANARY-repository@charts.invalid"
  repository_password = "CANARY-repository-password"
  set_sensitive       = [{ name = "pw", value = file("password.txt") }]
}
