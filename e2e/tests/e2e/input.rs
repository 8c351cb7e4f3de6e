//! Files as people save them, and folders that hold more than files.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::TempDir;
use waitknot_e2e::{built, has_programs, program, repository, run};

const KNOT: &str = "examples/relay/broken/releases.yaml";

#[derive(Debug, PartialEq)]
struct Ran {
    status: Option<i32>,
    output: Value,
    complaints: String,
}

/// The file `stdin` of the folder, if there is one, is the standard input.
fn waitknot(folder: &Path, arguments: &str) -> Result<Ran> {
    let input = fs::File::open(folder.join("stdin")).map_or(Stdio::null(), Stdio::from);
    let mut command = Command::new(built("waitknot")?);
    command
        .args(arguments.split(' '))
        .arg("--format=json")
        .current_dir(folder)
        .env("KUBECONFIG", "/dev/null");
    let ended = command.stdin(input).output()?;
    let output = serde_json::from_slice(&ended.stdout).unwrap_or_default();
    Ok(Ran { status: ended.status.code(), output, complaints: String::from_utf8(ended.stderr)? })
}

impl Ran {
    #[track_caller]
    fn assert_refused(&self, cause: &str) {
        assert!(self.status == Some(2) && self.complaints.contains(cause), "{cause}: {self:?}");
    }
}

type Files = Vec<(PathBuf, String)>;

fn knot() -> Result<String> {
    Ok(fs::read_to_string(repository().join(KNOT))?)
}

fn files(files: &[(&str, &str)]) -> Files {
    files.iter().map(|&(name, text)| (name.into(), text.to_owned())).collect()
}

fn case(name: &str) -> Result<Files> {
    let top = repository().join("e2e/cases").join(name);
    let (mut found, mut pending) = (Files::new(), vec![top.clone()]);
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.flatten().map(|entry| entry.path())),
            Err(_) => found.push((path.strip_prefix(&top)?.to_owned(), fs::read_to_string(&path)?)),
        }
    }
    Ok(found)
}

fn saved(files: &Files, save: Save) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        fs::write(path, save(text))?;
    }
    Ok(folder)
}

type Save = fn(&str) -> Vec<u8>;
const CLEAN: Save = |text| text.into();
const SAVES: [(&str, Save); 5] = [
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("a BOM", |text| format!("\u{feff}{text}").into()),
    ("no last newline", |text| text.trim_end().into()),
    ("PowerShell", |text| as_on_windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ("UTF-16BE", |text| as_on_windows(text).encode_utf16().flat_map(u16::to_be_bytes).collect()),
];

fn as_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

/// The whole report, lines and all, is the same however the files are saved.
#[track_caller]
fn assert_same_however_saved(files: &Files, arguments: &str, status: i32) -> Result<()> {
    let clean = waitknot(saved(files, CLEAN)?.path(), arguments)?;
    assert_eq!(clean.status, Some(status), "{arguments}: {clean:?}");
    for (name, save) in SAVES {
        assert_eq!(
            waitknot(saved(files, save)?.path(), arguments)?,
            clean,
            "{arguments} with {name}"
        );
    }
    Ok(())
}

#[test]
fn manifests_settings_and_baselines_read_the_same_however_saved() -> Result<()> {
    let (knot, settings) = (knot()?, "# ours\nrules:\n  wait-cycle: warning\n");
    let mut all = files(&[("apps/RELEASES.YML", &knot), ("stdin", &knot), ("own.yaml", settings)]);
    let baseline = waitknot(saved(&all, CLEAN)?.path(), "check apps")?.output;
    all.push(("baseline.json".into(), format!("{baseline:#}\n")));
    for (arguments, status) in [
        ("check apps/RELEASES.YML", 1),
        ("check apps", 1),
        ("check -", 1),
        ("check apps --config own.yaml", 0),
        ("check apps --baseline baseline.json", 0),
        ("admit apps", 1),
        ("admit - --config own.yaml", 0),
    ] {
        assert_same_however_saved(&all, arguments, status)?;
    }
    assert_same_however_saved(&case("relay-arrival-order")?, "admit broken --context cluster", 1)
}

#[test]
fn an_encoding_that_kustomize_cannot_read_is_refused_by_name() -> Result<()> {
    let saves: [(Save, &str); 3] = [
        (
            |text| {
                as_on_windows(text)
                    .chars()
                    .flat_map(|letter| u32::from(letter).to_le_bytes())
                    .collect()
            },
            "is UTF-32",
        ),
        (
            |text| {
                as_on_windows(text)
                    .chars()
                    .flat_map(|letter| u32::from(letter).to_be_bytes())
                    .collect()
            },
            "is UTF-32",
        ),
        (
            |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "UTF-16 with a byte order mark",
        ),
    ];
    for (save, cause) in saves {
        waitknot(saved(&files(&[("knot.yaml", &knot()?)]), save)?.path(), "check .")?
            .assert_refused(cause);
    }
    Ok(())
}

#[test]
fn repositories_read_the_same_however_saved() -> Result<()> {
    assert_same_however_saved(&case("flux-secret-from-later-layer")?, "check broken", 1)?;
    assert_same_however_saved(&case("argocd-late-namespace-and-crd")?, "check broken", 1)?;
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    let release =
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: api\nspec:\n";
    let overlay = files(&[
        ("kustomization.yaml", "resources:\n  - api.yaml\npatches:\n  - path: patch.yaml\n"),
        ("api.yaml", &format!("{release}  interval: 1h\n")),
        ("patch.yaml", &format!("{release}  dependsOn:\n    - name: api\n")),
    ]);
    assert_same_however_saved(&overlay, "check .", 1)
}

#[test]
fn charts_and_values_read_the_same_however_saved() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    assert_same_however_saved(
        &case("helm-lookup-of-own-claim")?,
        "check broken --namespace harbour-cluster",
        1,
    )?;
    let chart = files(&[
        ("chart/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n"),
        (
            "chart/templates/all.yaml",
            &format!("{{{{ if .Values.knot }}}}\n{}{{{{ end }}}}\n", knot()?),
        ),
        ("on.yaml", "---\n# nothing\n---\nbase: &base {knot: true}\n<<: *base\nother:\n"),
    ]);
    assert_same_however_saved(&chart, "check chart -f on.yaml", 1)?;
    waitknot(saved(&chart, CLEAN)?.path(), "check chart")?
        .assert_refused("chart renders no objects with these values");
    Ok(())
}

#[test]
fn terraform_and_its_plans_read_the_same_however_saved() -> Result<()> {
    assert_same_however_saved(&case("terraform-manifest-before-crd")?, "check broken", 1)?;
    let settings = "catalog: [{name: test, resources: [
        {type: terraform_data, when: {input: pool}, needs: [cni]},
        {type: terraform_data, when: {input: network}, provides: [cni]}]}]";
    let module = "variable \"role\" {}\nresource \"terraform_data\" \"pool\" { input = var.role }
        resource \"terraform_data\" \"network\" {\n input = \"network\"\n depends_on = [terraform_data.pool]\n}\n";
    let mut all = files(&[
        ("main.tf", module),
        ("terraform.tfvars", "role = \"pool\"\n"),
        ("own.yaml", settings),
    ]);
    assert_same_however_saved(&all, "check main.tf --config own.yaml", 1)?;
    if !has_programs(&["tofu"]) {
        return Ok(());
    }
    let folder = saved(&all, CLEAN)?;
    let tofu =
        |arguments: &[&str]| run(program("tofu")?.current_dir(folder.path()).args(arguments));
    tofu(&["plan", "-out=plan"])?;
    all.push(("plan.json".into(), tofu(&["show", "-json", "plan"])?));
    assert_same_however_saved(&all, "check plan.json --config own.yaml", 1)
}

#[test]
fn no_objects_at_all_is_an_error() -> Result<()> {
    let (comment, knot) = ("# nothing\n---\n", knot()?);
    let nothing = [
        ("empty.yaml", ""),
        ("stdin", comment),
        ("other/a.yaml", "a: 1"),
        ("module/main.tf", "locals {}"),
    ];
    let folder = saved(&files(&[&nothing[..], &[("knot.yaml", &knot)]].concat()), CLEAN)?;
    for (arguments, cause) in [
        ("check empty.yaml", "empty.yaml holds no Kubernetes objects"),
        ("check -", "<stdin> holds no Kubernetes objects"),
        ("check other", "other holds no Kubernetes objects"),
        ("check module", "module holds no Terraform resources"),
        ("check other empty.yaml", "none of the 2 paths holds"),
        ("admit empty.yaml --context knot.yaml", "empty.yaml holds no Kubernetes objects"),
        ("admit other", "other holds no Kubernetes objects"),
    ] {
        waitknot(folder.path(), arguments)?.assert_refused(cause);
    }
    let beside = waitknot(folder.path(), "check empty.yaml knot.yaml")?;
    assert!(
        beside.status == Some(1)
            && beside.output["gaps"].to_string().contains("empty.yaml holds no"),
        "{beside:?}"
    );
    assert_eq!(waitknot(folder.path(), "admit knot.yaml --context empty.yaml")?.status, Some(1));
    Ok(())
}

#[test]
fn what_a_folder_holds_besides_is_passed_over_or_is_a_gap() -> Result<()> {
    let foreign = "Resources:\n  a: !Ref b\n  c: !GetAtt [d, e]\nkey: !vault |\n  secret\n";
    let folder = saved(
        &files(&[("knot.yaml", &knot()?), ("stack.yaml", foreign), ("torn.yaml", "a: [\n")]),
        CLEAN,
    )?;
    let at = |name: &str| folder.path().join(name);
    fs::write(at("binary.yaml"), [0x1f, 0x8b, 0, 0, 0, 0, 0, 0])?;
    run(Command::new("mkfifo").arg(at("pipe.yaml")))?;
    for (link, target) in
        [("device.yaml", "/dev/zero"), ("gone.yaml", "absent"), ("self.yaml", "self.yaml")]
    {
        symlink(target, at(link))?;
    }
    // Two links from each level to the next make a billion ways to the last, and it leads back to the top.
    for level in 0..30 {
        fs::create_dir(at(&level.to_string()))?;
        let next = if level == 29 { "..".to_owned() } else { format!("../{}", level + 1) };
        ["a", "b"].iter().try_for_each(|link| symlink(&next, at(&format!("{level}/{link}"))))?;
    }
    let checked = waitknot(folder.path(), "check .")?;
    let admitted = waitknot(folder.path(), "admit .")?;
    assert_eq!((checked.status, admitted.status), (Some(1), Some(1)), "{checked:?}\n{admitted:?}");
    assert_eq!(checked.output["findings"].as_array().map(Vec::len), Some(1));
    for told in [checked.output["gaps"].to_string(), admitted.output["gaps"].to_string()] {
        for file in [
            "torn.yaml:",
            "binary.yaml: it is not a text",
            "pipe.yaml: it is not a regular",
            "device.yaml",
        ] {
            assert!(told.contains(file), "{file}: {told}");
        }
        assert!(
            told.contains("gone.yaml")
                && told.contains("self.yaml")
                && !told.contains("stack.yaml"),
            "{told}"
        );
    }
    Ok(())
}

#[test]
fn a_file_that_a_controller_passes_over_for_its_extension_is_a_gap() -> Result<()> {
    for (name, file, tool) in [
        ("flux-secret-from-later-layer", "broken/configs/MORE.YML", "Flux"),
        ("argocd-late-namespace-and-crd", "broken/apps/scheduler/MORE.YML", "Argo CD"),
    ] {
        let folder = saved(&[case(name)?, files(&[(file, &knot()?)])].concat(), CLEAN)?;
        let gaps = waitknot(folder.path(), "check broken")?.output["gaps"].to_string();
        assert!(gaps.contains(&format!("{file}: {tool} does not apply it")), "{gaps}");
    }
    Ok(())
}

#[test]
fn a_named_pipe_is_read_and_endless_or_huge_input_is_refused() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (pipe, knot) = (folder.path().join("pipe"), knot()?);
    run(Command::new("mkfifo").arg(&pipe))?;
    std::thread::spawn(move || fs::File::create(pipe)?.write_all(knot.as_bytes()));
    assert_eq!(waitknot(folder.path(), "check pipe")?.status, Some(1));

    waitknot(folder.path(), "check /dev/zero")?.assert_refused("/dev/zero: it is not a text file");
    fs::File::create(folder.path().join("huge.yaml"))?.set_len((512 << 20) + 1)?;
    waitknot(folder.path(), "check huge.yaml")?
        .assert_refused("huge.yaml: it is larger than 512 MiB");
    Ok(())
}

/// The cases replay their requests in one compiled module, so this is where the flag itself is run.
#[test]
fn admit_decides_the_same_in_the_module() -> Result<()> {
    let folder = saved(&files(&[("knot.yaml", &knot()?)]), CLEAN)?;
    symlink(built("waitknot-admission.wasm")?, folder.path().join("policy.wasm"))?;
    let native = waitknot(folder.path(), "admit knot.yaml")?;
    assert_eq!(native.status, Some(1));
    assert_eq!(waitknot(folder.path(), "admit knot.yaml --module policy.wasm")?, native);
    Ok(())
}
