//! `waitknot check` on charts, through the real helm.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use anyhow::Result;
use serde_json::Value;
use tempfile::TempDir;
use waitknot_e2e::{built, find_program, has_programs, program, repository, run};

const SERVICE: &str = "apiVersion: v1\nkind: Service\nmetadata: {name: db}\n";
/// Takes the address of the Service that the values name, and has no fallback.
const SETTINGS: &str = r#"apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  address: {{ (lookup "v1" "Service" .Release.Namespace .Values.database).spec.clusterIP }}
"#;

/// Writes a chart into `folder`, under its name.
pub fn write_chart(folder: &Path, name: &str, files: &[(&str, &str)]) -> Result<()> {
    let metadata = format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}");
    for (path, text) in [("Chart.yaml", &*metadata)].iter().chain(files) {
        let file = folder.join(name).join(path);
        fs::create_dir_all(file.parent().unwrap_or(folder))?;
        fs::write(file, text)?;
    }
    Ok(())
}

/// A folder that holds the chart `shop`.
struct Shop(TempDir);

impl Shop {
    fn of(files: &[(&str, &str)]) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        write_chart(folder.path(), "shop", files)?;
        Ok(Self(folder))
    }

    fn looking_up(settings: &str) -> Result<Self> {
        Self::of(&[
            ("values.yaml", "database: db"),
            ("templates/db.yaml", SERVICE),
            ("templates/map.yaml", settings),
        ])
    }

    fn helm(&self, arguments: &[&str]) -> Result<String> {
        run(program("helm")?.current_dir(&self.0).args(arguments))
    }

    fn command(&self, arguments: &[&str]) -> Result<Command> {
        let mut command = Command::new(built("waitknot")?);
        let helm = find_program("helm").unwrap_or_default();
        command.env("PATH", helm.parent().unwrap_or(Path::new(""))).env("KUBECONFIG", "/dev/null");
        command.current_dir(&self.0).args(["check", "--format=json"]).args(arguments);
        Ok(command)
    }

    fn report(&self, arguments: &[&str]) -> Result<Value> {
        let output = self.command(arguments)?.output()?;
        assert_ne!(output.status.code(), Some(2), "{output:?}");
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// The message of the one error, or nothing if there is no finding at all.
    fn error(&self, arguments: &[&str]) -> Result<String> {
        let report = self.report(arguments)?;
        Ok(match &report["findings"].as_array().cloned().unwrap_or_default()[..] {
            [] => String::new(),
            [only] if only["severity"] == "error" => {
                only["message"].as_str().unwrap_or_default().to_owned()
            }
            _ => panic!("{report:#}"),
        })
    }

    fn refusal(&self, arguments: &[&str]) -> Result<String> {
        Ok(refusal(&self.command(arguments)?.output()?))
    }
}

fn refusal(output: &Output) -> String {
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn values_and_names_reach_both_helm_and_the_lookups() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let shop =
        Shop::looking_up(&SETTINGS.replace("(lookup", "((lookup").replace(".spec.", ".spec)."))?;
    fs::write(shop.0.path().join("other.yaml"), "database: other")?;
    assert!(shop.error(&["shop"])?.contains("Helm release shop looks up Service default/db"));
    assert_eq!(shop.error(&["shop", "-f", "other.yaml"])?, "");
    assert_eq!(shop.error(&["shop", "--set", "database=other"])?, "");
    let all = [
        "shop",
        "-f",
        "other.yaml",
        "--set",
        "a[1]=b,database=db",
        "--release-name=web",
        "--namespace=apps",
    ];
    assert!(shop.error(&all)?.contains("Helm release web looks up Service apps/db"));
    Ok(())
}

#[test]
fn a_chart_that_only_its_lookup_breaks_is_judged_and_left_untouched() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let shop = Shop::looking_up(SETTINGS)?;
    assert!(shop.helm(&["template", "shop"]).is_err());
    let finding = &shop.report(&["shop"])?["findings"][0];
    assert!(finding["message"].to_string().contains("a first install fails"), "{finding}");
    assert_eq!(
        (&finding["file"], &finding["line"]),
        (&"shop/templates/map.yaml".into(), &5.into())
    );
    assert_eq!(finding["fixes"][0]["verified"], true);
    assert_eq!(fs::read_to_string(shop.0.path().join("shop/templates/map.yaml"))?, SETTINGS);

    // What someone else creates may well be there, except for Argo CD.
    let outside = ["shop", "--set=database=other"];
    assert_eq!(shop.error(&outside)?, "");
    assert!(shop.report(&outside)?["gaps"].to_string().contains("shop/templates/map.yaml"));
    assert!(
        shop.error(&[&outside[..], &["--installer=argocd"]].concat())?.contains("every sync fails")
    );
    Ok(())
}

#[test]
fn a_packaged_chart_is_read_with_its_packaged_subchart() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let shop =
        Shop::of(&[("templates/db.yaml", SERVICE), ("values.yaml", "client: {database: db}")])?;
    write_chart(shop.0.path(), "client", &[("templates/map.yaml", SETTINGS)])?;
    shop.helm(&["package", "client", "--destination=shop/charts"])?;
    shop.helm(&["package", "shop"])?;
    for path in ["shop", "shop-1.0.0.tgz"] {
        assert!(shop.error(&[path])?.contains("a first install fails"));
    }
    Ok(())
}

#[test]
fn bad_input_is_refused_with_its_place_and_cause() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let dependent =
        "{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: db, version: 1.0.0}]}";
    let cases = [
        (
            "templates/a.yaml",
            "\n{{ required \"give a host\" .Values.host }}",
            "shop/templates/a.yaml:2: give a host",
        ),
        (
            "templates/a.yaml",
            "\n\n{{ nonsense }}",
            "shop/templates/a.yaml:3: function \"nonsense\" not defined",
        ),
        ("templates/a.yaml", "a: b: c", "shop/templates/a.yaml: in what it renders"),
        ("Chart.yaml", "version: 1.0.0", "shop/Chart.yaml: the chart has no name"),
        ("Chart.yaml", dependent, "lacks the dependencies db; run `helm dependency build shop`"),
    ];
    for (path, text, expected) in cases {
        let refusal = Shop::of(&[(path, text)])?.refusal(&["shop"])?;
        assert!(refusal.contains(expected), "{refusal}");
    }
    let shop = Shop::of(&[("bad.yaml", "a: 1\nb: ]"), ("text.tgz", "text")])?;
    assert!(shop.refusal(&["shop", "-f", "shop/bad.yaml"])?.contains("shop/bad.yaml:2: "));
    assert!(
        shop.refusal(&["shop/text.tgz"])?.contains("shop/text.tgz: it is not a packaged chart")
    );
    assert!(shop.refusal(&["shop", "--release-name=--help"])?.contains("release name"));
    Ok(())
}

#[test]
fn a_missing_helm_is_named_with_the_way_to_get_it() -> Result<()> {
    let shop = Shop::of(&[])?;
    let refusal = refusal(&shop.command(&["shop"])?.env("PATH", shop.0.path()).output()?);
    assert!(
        refusal.contains("needs the helm program") && refusal.contains("https://helm.sh"),
        "{refusal}"
    );
    Ok(())
}

#[test]
fn helm_renders_the_evaluators_examples_alike() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let examples =
        fs::read_to_string(repository().join("src/formats/chart/template/examples.txt"))?;
    let values =
        examples.lines().find_map(|line| line.strip_prefix("values: ")).unwrap_or_default();
    // As a block of text, so that whatever comes out is YAML.
    let render = |templates: &[&str]| {
        let template = format!("text: |\n  {}\n", templates.join("\n  "));
        let metadata = "{apiVersion: v2, name: shop, version: 1.2.3}";
        let files =
            [("Chart.yaml", metadata), ("values.yaml", values), ("templates/a.yaml", &template)];
        Shop::of(&files)?.helm(&["template", "web", "shop", "--namespace=apps"])
    };
    let pairs = examples.lines().filter_map(|line| line.split_once(" => "));
    let (failing, working): (Vec<_>, Vec<_>) =
        pairs.partition(|(_, expected)| *expected == "fails");
    let (templates, expected): (Vec<&str>, Vec<&str>) = working.into_iter().unzip();
    let rendered = render(&templates)?;
    let lines: Vec<&str> = rendered.lines().filter_map(|line| line.strip_prefix("  ")).collect();
    assert_eq!(lines.len(), expected.len());
    for (line, expected) in lines.into_iter().zip(expected) {
        assert_eq!(line, expected);
    }
    for (template, _) in failing {
        assert!(
            render(&[template]).is_err_and(|error| error.to_string().contains("a.yaml:2")),
            "{template}"
        );
    }
    Ok(())
}
