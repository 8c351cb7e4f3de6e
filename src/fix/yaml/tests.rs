use serde_json::{Value, json};

use super::{edit, read};
use crate::report::Action;

fn edited(text: &str, field: &str, action: &Action) -> Result<String, String> {
    edit(text, &read(text).unwrap(), field, action)
}

/// Each case is the text before and after, and must hold with either line end.
fn check(field: &str, action: &Action, cases: &[(&str, &str)]) {
    for (before, after) in cases {
        assert_eq!(edited(before, field, action).as_deref(), Ok(*after), "{before}");
        if before.contains('\n') {
            let (before, after) = (before.replace('\n', "\r\n"), after.replace('\n', "\r\n"));
            assert_eq!(edited(&before, field, action), Ok(after), "{before}");
        }
    }
}

fn set(value: Value) -> Action {
    Action::Set { value }
}

#[test]
fn an_entry_of_a_list_is_removed_with_its_lines_or_its_comma() {
    check(
        "s.d[0]",
        &Action::Remove,
        &[
            (
                "s:\n  d:\n  # first\n  - name: a # é\n    ns: x\n  # second\n  - name: b\n",
                "s:\n  d:\n  # first\n  # second\n  - name: b\n",
            ),
            ("s:\n  d:\n    -\n      name: a\n    - b\n", "s:\n  d:\n    - b\n"),
            ("s:\n  d:\n    # why\n    - a\n  i: 1\n", "s:\n    # why\n  i: 1\n"),
            ("s:\n  i: 1\n  d:\n    - a", "s:\n  i: 1"),
            ("s:\n  d: [a]\nt: 1\n", "s: {}\nt: 1\n"),
            ("s: {d: [{name: a}, {name: b}], i: 1} # c\n", "s: {d: [{name: b}], i: 1} # c\n"),
            ("s: { i: 'x', d: [a] }\n", "s: { i: 'x' }\n"),
            ("s:\n  d: [\n    a, # one\n    b # two\n  ]\n", "s:\n  d: [\n    b # two\n  ]\n"),
            (r#"{"s":{"d":["a","b"]}}"#, r#"{"s":{"d":["b"]}}"#),
            (
                "{\n\t\"s\": {\n\t\t\"i\": \"x\",\n\t\t\"d\": [\n\t\t\t1\n\t\t]\n\t}\n}",
                "{\n\t\"s\": {\n\t\t\"i\": \"x\"\n\t}\n}",
            ),
        ],
    );
    check(
        "s.d[1]",
        &Action::Remove,
        &[
            (
                "s:\n  d: [\n    \"a\", # one\n    \"b\" # two\n  ]\n",
                "s:\n  d: [\n    \"a\" # one\n  ]\n",
            ),
            ("s:\n  d: [\n    a,\n    b,\n  ]\n", "s:\n  d: [\n    a,\n  ]\n"),
            (
                "s:\n  d:\n  - a\n  - |\n    text\n\n  # next\n  i: 1\n",
                "s:\n  d:\n  - a\n\n  # next\n  i: 1\n",
            ),
        ],
    );
    check(
        "s[0].a",
        &Action::Remove,
        &[("s:\n- a: 1\n  b: 2\n", "s:\n- b: 2\n"), ("s:\n- a: 1\n", "s:\n- {}\n")],
    );
}

#[test]
fn a_new_field_is_written_in_the_style_around_it() {
    check(
        "s.install.retries",
        &set(json!(3)),
        &[
            (
                "s:\n    i: 'x' # c\n\n# end\nt: 1\n",
                "s:\n    i: 'x' # c\n    install:\n        retries: 3\n\n# end\nt: 1\n",
            ),
            (
                "s:\n  i: |\n    text\nt: 1",
                "s:\n  i: |\n    text\n  install:\n    retries: 3\nt: 1",
            ),
            ("s:\n  i: 1", "s:\n  i: 1\n  install:\n    retries: 3"),
            ("s:\n  install: # none\n  i: 1\n", "s:\n  install: # none\n    retries: 3\n  i: 1\n"),
            ("s:\n  i:\nt: 1\n", "s:\n  i:\n  install:\n    retries: 3\nt: 1\n"),
            ("s:\n  install: null\n", "s:\n  install: {retries: 3}\n"),
            ("s:\n  install: {}\n", "s:\n  install: {retries: 3}\n"),
            ("s: {i: \"x\" } # c\n", "s: {i: \"x\", install: {retries: 3} } # c\n"),
            ("s:\n  install:\n    retries: 0  # c\n", "s:\n  install:\n    retries: 3  # c\n"),
            ("s:\n  install:\n    retries:\n", "s:\n  install:\n    retries: 3\n"),
            (r#"{"s": {"i": 1}}"#, r#"{"s": {"i": 1, "install": {"retries": 3}}}"#),
            (
                "{\n \"s\": {\n  \"i\": 1\n }\n}",
                "{\n \"s\": {\n  \"i\": 1,\n  \"install\": {\n   \"retries\": 3\n  }\n }\n}",
            ),
        ],
    );
    check(
        "s.d[1]",
        &set(json!({"name": "no", "values": ["a b"]})),
        &[
            (
                "s:\n  d:\n  - name: a\n",
                "s:\n  d:\n  - name: a\n  - name: \"no\"\n    values:\n    - \"a b\"\n",
            ),
            (
                "s:\n  d:\n    - {name: a}\n",
                "s:\n  d:\n    - {name: a}\n    - {name: \"no\", values: [\"a b\"]}\n",
            ),
        ],
    );
    check(
        "s[0].k",
        &set(json!("5")),
        &[
            ("s:\n  - a: 1\n", "s:\n  - a: 1\n    k: \"5\"\n"),
            ("s:\n- k: '1' # c\n", "s:\n- k: '5' # c\n"),
        ],
    );
    check(
        "s.k",
        &set(json!("\u{1b}[2J\n- x")),
        &[("s:\n  k: a\n", "s:\n  k: \"\\u001b[2J\\n- x\"\n")],
    );
}

#[test]
fn text_is_replaced_where_it_stands() {
    let shorten = Action::Replace { old: "db.svc.cluster.local".into(), new: "db.svc".into() };
    let script = "s: |\n  until nc db.svc.cluster.local; do\n    sleep 1\n  done\n";
    check("s", &shorten, &[(script, &script.replace(".cluster.local", ""))]);
    let folded = "s: \"db.svc.\\\n  cluster.local\"\n";
    assert!(edited(folded, "s", &shorten).unwrap_err().contains("would not read back"));
}

#[test]
fn what_an_alias_shares_is_refused_and_other_anchors_are_no_obstacle() {
    for text in [
        "s:\n  d: &d [a, b]\nt: *d\n",
        "t: &d [a, b]\ns:\n  d: *d\n",
        "t: &t {d: [a, b]}\ns:\n  <<: *t\n",
    ] {
        assert!(edited(text, "s.d[0]", &Action::Remove).unwrap_err().contains("anchor"), "{text}");
    }
    check(
        "s.d[0]",
        &Action::Remove,
        &[("m: &app x\ns:\n  d: &own\n  - a\n  - *app\n", "m: &app x\ns:\n  d: &own\n  - *app\n")],
    );
    let defines = "s:\n  d: [&app a, b]\nt: *app\n";
    assert!(edited(defines, "s.d[0]", &Action::Remove).unwrap_err().contains("anchor"));
}

#[test]
fn a_repeated_key_does_not_bring_back_its_earlier_value() {
    assert!(edited("s:\n  d: [a]\n  i: 1\n  d: [b]\n", "s.d[0]", &Action::Remove).is_err());
}

/// Every field of a value, each as its keys in brackets.
fn fields(value: &Value, field: String, found: &mut Vec<String>) {
    let items = value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, item)| (index.to_string(), item));
    for (key, inner) in value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, inner)| (key.clone(), inner))
        .chain(items)
    {
        fields(inner, format!("{field}[\"{key}\"]"), found);
    }
    found.push(field);
}

#[test]
fn odd_yaml_is_edited_or_refused_but_never_panics() {
    let odd = [
        "a:\n  ? b\n  : - - 1\n      - 2\n  &k c: !!str é\nd:\n-\n- \n- x\n-\n",
        "a: [b: 1, {c}, {d: }, [], ? e]\nf: >+\n  é\n\ng: \"x\n  y\"\nh: |\ni: !t\n  j: ~",
        "a: {b: 1\n  , c: [2\n  , 3,], d: 'é' # ,\n  }\r\n? e\n: {}\r? f\n",
    ];
    let mut made = 0;
    for text in odd {
        let mut all = Vec::new();
        fields(&read(text).unwrap_or_else(|| panic!("{text}")), String::new(), &mut all);
        for field in all
            .iter()
            .flat_map(|field| [field.clone(), format!("{field}.new"), format!("{field}[2]")])
        {
            let actions = [Action::Remove, set(json!("v")), set(json!({"k": [1]}))];
            made += actions.iter().filter(|action| edited(text, &field, action).is_ok()).count();
        }
    }
    assert!(made > 50, "{made}");
}
