//! Input past each limit, with too little memory and processor time to take it in whole.

use std::fs;
use std::io::Write;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use waitknot_e2e::built;
use waitknot_e2e::releases::{payload, release};
use waitknot_host::{Callbacks, Grants, MemoryStore, Options, Policy};

/// 512 MiB and 30 seconds of processor time, which no load on the machine uses up.
const CAPPED: &str = r#"ulimit -d 524288 && ulimit -t 30 && exec "$0" check "$1""#;

fn alias_bomb() -> String {
    let level =
        |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", "));
    format!(
        "apiVersion: v1\nkind: Service\na0: &a0 [x]\n{}",
        (1..20).map(level).collect::<String>()
    )
}

/// A gigabyte of zeros after `start`. Each megabyte is flushed, so that it is compressed once and repeated.
fn gzip_bomb(start: &[u8]) -> Result<Vec<u8>> {
    let (mut encoder, zeros) =
        (GzEncoder::new(Vec::new(), Compression::default()), vec![0; 1 << 20]);
    encoder.write_all(start)?;
    let mut ends = Vec::new();
    for _ in 0..2 {
        encoder.write_all(&zeros)?;
        encoder.flush()?;
        ends.push(encoder.get_ref().len());
    }
    let (head, megabyte) = encoder.get_ref().split_at(ends[0]);
    Ok([head, &megabyte.repeat(1023)].concat())
}

/// The start of a chart's archive whose one file has a gigabyte.
fn tar_header() -> Result<Vec<u8>> {
    let mut header = tar::Header::new_ustar();
    header.set_path("shop/values.yaml")?;
    header.set_size(1 << 30);
    header.set_cksum();
    Ok(header.as_bytes().into())
}

#[test]
fn the_command_line_refuses_and_says_which_limit() -> Result<()> {
    let inputs: [(&str, Vec<u8>, &str); 7] = [
        ("aliases.yaml", alias_bomb().into(), "its aliases expand to far more than its own size"),
        ("nested.yaml", "{a: ".repeat(5 << 20).into(), "it nests more than 127 levels deep"),
        ("nested.json", "[".repeat(20 << 20).into(), "it nests more than 127 levels deep"),
        (
            "wide.yaml",
            format!("a: [{}]", "1,".repeat(2_000_000)).into(),
            "more than 1000000 fields",
        ),
        ("shop.tgz", gzip_bomb(&tar_header()?)?, "it unpacks to more than 100 MiB"),
        (
            "main.tf",
            format!("locals {{\n a = {}", "[".repeat(1 << 20)).into(),
            "at most 64 nested levels",
        ),
        ("main.tf", "module \"a\" { source = \"./\" }".into(), "includes itself"),
    ];
    for (name, content, cause) in inputs {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join(name), content)?;
        let mut capped = Command::new("sh");
        capped.args(["-c", CAPPED]).arg(built("waitknot")?).arg(name).current_dir(&folder);
        let ended = capped.env("RAYON_NUM_THREADS", "2").output()?;
        let said = String::from_utf8_lossy(&ended.stderr);
        assert!(
            ended.status.code() == Some(2) && said.contains(cause),
            "{name}: {}: {said:.400}",
            ended.status
        );
    }
    Ok(())
}

fn secret(record: &[u8]) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
        "metadata": {"name": "sh.helm.release.v1.shop.v1", "namespace": "apps"},
        "data": {"release": BASE64_STANDARD.encode(BASE64_STANDARD.encode(record))},
    })
}

fn install(manifest: &str, template: &str) -> Value {
    let template =
        BASE64_STANDARD.encode(format!(r#"{{{{ lookup "v1" "Secret" "a" "b" }}}}{template}"#));
    let chart = json!({"metadata": {"name": "shop"}, "templates": [{"name": "templates/a.yaml", "data": template}]});
    let record = json!({"name": "shop", "info": {"status": "pending-install"}, "manifest": manifest, "chart": chart});
    secret(record.to_string().as_bytes())
}

#[test]
fn the_module_allows_with_a_warning() -> Result<()> {
    let options = Options {
        max_memory_bytes: 128 << 20,
        deadline: Duration::from_secs(600),
        ..Options::default()
    };
    let policy = Policy::new(&fs::read(built("waitknot-admission.wasm")?)?, options)?;
    let callbacks = Callbacks::new(Arc::new(MemoryStore::new()), Grants::Everything);
    let judge = |object: &Value| {
        policy.try_validate(payload(object, None, &json!({})).to_string().as_bytes(), &callbacks)
    };
    assert!(!judge(&install(&release("a", &["a"]).to_string(), ""))?.accepted);

    let harmless = release("a", &[]).to_string();
    let requests = [
        (secret(&gzip_bomb(b"{")?), "inflates to more than 16 MiB"),
        (install(&format!("#{}", " ".repeat(9 << 20)), ""), "larger than 8 MiB"),
        (install(&alias_bomb(), ""), "manifest"),
        (install(&"{a: ".repeat(1 << 20), ""), "manifest"),
        (
            install(
                &harmless,
                r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#,
            ),
            "templates",
        ),
        (
            install(&harmless, r#"{{ $a := "a" }}{{ range 99 }}{{ $a = print $a $a }}{{ end }}"#),
            "templates",
        ),
    ];
    for (object, cause) in requests {
        let response = judge(&object)?;
        let warns = |text: &String| text.contains("without a full check") && text.contains(cause);
        assert!(response.accepted && response.warnings.iter().any(warns), "{cause}: {response:?}");
    }
    Ok(())
}
