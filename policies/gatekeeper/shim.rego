# Hands each review to `waitknot serve`, which holds every rule.
#
# Parameters: `provider` names the Provider. `level` is `deny`, for what the policy refuses, or `warn`, for its
# warnings. At level `deny`, nothing but an explicit refusal is a violation, so every failure allows.
#
# The key is the whole review and may hold a Secret. No message may be built from it, or from an error's text.
package waitknot

parameter(name, fallback) := object.get(input, ["parameters", name], fallback)

level := parameter("level", "deny")

violation contains {"msg": verdict.message} if {
	level == "deny"
	verdict.allowed == false
	is_string(verdict.message)
}

violation contains {"msg": warning} if {
	level == "warn"
	some warning in verdict.warnings
	is_string(warning)
}

# An audit has no operation, and would say this of every object in the cluster.
violation contains {"msg": "waitknot: allowed without a check, because its provider did not answer"} if {
	level == "warn"
	input.review.operation != ""
	is_sent
	not verdict
}

verdict := value if {
	is_sent
	response := external_data({"provider": parameter("provider", "waitknot"), "keys": [json.marshal(input.review)]})
	value := response.responses[0][1]
	is_boolean(value.allowed)
}

# Constraints cannot match on an operation or on a Secret's type, and no other Secret should leave Gatekeeper.
is_sent if not is_secret

is_sent if {
	input.review.operation == "CREATE"
	input.review.object.type == "helm.sh/release.v1"
}

is_secret if {
	input.review.kind.kind == "Secret"
	object.get(input.review.kind, "group", "") == ""
}
