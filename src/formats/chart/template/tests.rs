use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::formats::chart::Chart;

const EXAMPLES: &str = include_str!("examples.txt");

fn run(template: &str) -> Run {
    let values = EXAMPLES.lines().find_map(|line| line.strip_prefix("values: ")).unwrap();
    let files = [
        ("Chart.yaml", "{name: shop, version: 1.2.3}"),
        ("values.yaml", values),
        ("templates/a.yaml", template),
    ];
    let chart = Chart::new("", files.map(|(path, text)| (path.to_owned(), text.to_owned())).into())
        .unwrap();
    let chart = chart.released_as("web", "apps", json!({}));
    Templates::new(&chart).run(&[0], &|_| json!({}))
}

fn output(template: &str) -> String {
    run(template).outputs.remove(0).1
}

#[test]
fn renders_what_helm_renders() {
    for (template, expected) in EXAMPLES.lines().filter_map(|line| line.split_once(" => ")) {
        let run = run(template);
        assert_eq!(
            if run.failures.is_empty() { &run.outputs[0].1 } else { "fails" },
            expected,
            "{template}"
        );
    }
}

#[test]
fn what_cannot_be_known_is_marked() {
    assert_eq!(
        output(r#"{{ printf "a-%s" (.Files.Get "name") | upper }}"#),
        format!("A-{UNKNOWN}")
    );
    assert_eq!(output(r#"{{ (genCA "ca" 1).Cert | b64enc | quote }}"#), format!("\"{GENERATED}\""));
    assert_eq!(
        output(r#"{{ if regexMatch "a" (.Files.Get "b") }}yes{{ else }}no{{ end }}"#),
        format!("yes{DOUBT}")
    );
    assert_eq!(
        output(r#"{{ $a := 1 }}{{ if .Files }}{{ $a = 2 }}{{ end }}{{ $a }}"#),
        UNKNOWN.to_string()
    );
    assert!(!run(r#"{{ if .Files }}{{ fail "" }}{{ end }}"#).failures[0].is_certain);
}

#[test]
fn work_without_end_is_cut_short_on_a_small_stack() {
    let endless = [
        r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#,
        r#"{{ $_ := set . "a" "{{ tpl .a . }}" }}{{ tpl .a . }}"#,
        r#"{{ range 1000 }}{{ range 1000 }}{{ range 1000 }}{{ end }}{{ end }}{{ end }}"#,
        r#"{{ $a := "a" }}{{ range 99 }}{{ $a = print $a $a }}{{ end }}"#,
        r#"{{ $a := list }}{{ range 40 }}{{ $a = list $a $a }}{{ end }}{{ toYaml $a }}"#,
        r#"{{ $a := list }}{{ range 300000 }}{{ $a = list $a }}{{ end }}"#,
        r#"{{ repeat 99999999999 "a" }}"#,
        r#"{{ indent 99999999999 "a" }}"#,
        r#"{{ until 99999999999 }}"#,
    ];
    let check = move || {
        for template in endless {
            assert!(run(template).is_cut_short, "{template}");
        }
        let chain = |length| {
            format!(
                "{{{{ if 0 }}}}{}{{{{ else }}}}a{{{{ end }}}}",
                "{{ else if 0 }}".repeat(length)
            )
        };
        assert_eq!(
            [output(&chain(50)), output(&chain(50_000))],
            ["a".to_owned(), UNKNOWN.to_string()]
        );
        assert!(run(&chain(300)).is_cut_short);
        assert_eq!(
            output(r#"{{ $a := dict }}{{ $_ := set $a "a" $a }}{{ toJson $a }}"#),
            UNKNOWN.to_string()
        );
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn only_templates_that_can_reach_a_lookup_are_chosen() {
    let files = [
        ("Chart.yaml", "name: shop"),
        (
            "templates/_names.tpl",
            r#"{{ define "name" }}a{{ end }}{{ define "old" }}{{ lookup 1 2 3 4 }}{{ end }}"#,
        ),
        ("templates/_more.tpl", r#"{{- define "older" -}}{{ template "old" }}{{ end }}"#),
        ("templates/plain.yaml", r#"# lookup {{/* lookup */}} {{ include "name" . }}"#),
        ("templates/secret.yaml", r#"{{ (include "older" .) }}"#),
    ];
    let chart = Chart::new("", files.map(|(path, text)| (path.to_owned(), text.to_owned())).into())
        .unwrap();
    let templates = Templates::new(&chart);
    let names: Vec<_> = templates
        .leading_to_lookups()
        .iter()
        .map(|&file| &templates.library.files[file].name)
        .collect();
    assert_eq!(names, ["shop/templates/secret.yaml"]);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1_000))]

    #[test]
    fn a_damaged_template_causes_no_panic(
        template in proptest::sample::select(EXAMPLES.lines().collect::<Vec<_>>()),
        cut in (any::<prop::sample::Index>(), 0..12usize),
        patch in r#"( |é|\.|\$|"|'|`|\\|\(|\)|\||-|0x|1|nil|else|end|define|block|template|range|:=|,|\{\{|\}\}|/\*){0,4}"#,
    ) {
        let start = cut.0.index(template.len() + 1);
        let (before, after) = (&template[..start], template.get(start + cut.1..).unwrap_or_default());
        prop_assert_eq!(run(&format!("{before}{patch}{after}")).outputs.len(), 1);
    }
}
