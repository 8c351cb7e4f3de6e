//! Pictures, read back from their DOT.

use serde_json::{Value, json};
use waitknot::picture::{Options, Picture};
use waitknot::{Object, Settings, analyse};

use crate::support::*;

fn draw(objects: &[Value], choose: impl FnOnce(&mut Options<'static>)) -> Picture {
    let (install, settings, mut options) =
        (install(objects), Settings::default(), Options::default());
    choose(&mut options);
    Picture::new(&install, &settings, &analyse(&install, &settings).findings, &options)
}

/// Each statement about a box or an arrow: what it is about, the lines of its label, and its tone.
fn statements(picture: &Picture) -> Vec<(String, Vec<String>, &'static str)> {
    let tones = [("#cf222e", "error"), ("#bf7d00", "warning"), ("#a9b0b8", "stuck")];
    let statement = |line: &str| {
        let (subject, rest) =
            line.trim().split_once(" [label=\"").filter(|(subject, _)| *subject != "graph")?;
        let lines = rest.rsplit_once("\\l\"")?.0.split("\\l").map(str::to_owned).collect();
        let tone = tones
            .iter()
            .find(|(colour, _)| rest.contains(colour))
            .map_or("plain", |(_, tone)| tone);
        Some((subject.to_owned(), lines, tone))
    };
    picture.dot().lines().filter_map(statement).collect()
}

/// `tone name`, sorted. A stack has all its names.
fn boxes(picture: &Picture) -> Vec<String> {
    let own = statements(picture).into_iter().filter(|(subject, ..)| !subject.contains("->"));
    sorted(own.map(|(_, lines, tone)| format!("{tone} {}", lines[1..].join(" "))))
}

/// `from > to: label`, sorted.
fn arrows(picture: &Picture) -> Vec<String> {
    let all = statements(picture);
    let name = |id: &str| &all.iter().find(|(subject, ..)| subject == id).unwrap().1[1];
    sorted(all.iter().filter_map(|(subject, lines, _)| {
        let (from, to) = subject.split_once(" -> ")?;
        Some(format!("{} > {}: {}", name(from), name(to), lines.join(" ")))
    }))
}

fn sorted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = lines.collect();
    lines.sort();
    lines
}

fn after(name: &str, others: &[&str]) -> Value {
    let mut release = release("x", "");
    release["metadata"]["name"] = json!(name);
    release["spec"]["dependsOn"] = others.iter().map(|other| json!({"name": other})).collect();
    release
}

fn relay(values: &str) -> Vec<Value> {
    let dependent = |chart| remote(chart, "dependsOn: [{name: cilium}]");
    vec![
        remote("cilium", values),
        dependent("coredns"),
        dependent("shop"),
        release("bystander", ""),
    ]
}

#[test]
fn a_knot_stands_out_with_its_reasons_and_its_fallout_is_dimmed() {
    let picture = draw(&relay(RELAY), |_| {});
    assert_eq!(
        boxes(&picture),
        ["error cilium", "error coredns", "error hubble-relay", "stuck shop"]
    );
    let expected = [
        "cilium > hubble-relay: (2) is ready once hubble-relay is",
        "coredns > cilium: (1) starts after cilium is ready",
        "hubble-relay > coredns: (3) needs cluster DNS, which only coredns provides",
        "shop > cilium: dependsOn",
    ];
    assert_eq!(arrows(&picture), expected);
    assert!(picture.dot().contains("Not stuck, and not drawn: 1 more"));
    assert!(
        boxes(&draw(&relay(RELAY), |options| options.everything = true))
            .contains(&"plain bystander".to_owned())
    );
}

#[test]
fn without_a_knot_everything_is_drawn_plain() {
    let picture = draw(&relay(""), |_| {});
    assert_eq!(boxes(&picture), ["plain bystander", "plain cilium", "plain coredns", "plain shop"]);
    assert!(picture.svg().unwrap().contains("No knot was found"));
    assert!(draw(&[], |_| {}).svg().unwrap().ends_with("</svg>\n"));
}

#[test]
fn what_is_missing_and_what_waits_for_itself_are_shown() {
    let picture = draw(&[after("api", &["gone"]), after("snake", &["snake"])], |_| {});
    let expected = [
        "error snake (1.1) starts after snake is ready",
        "warning HelmRelease apps/gone",
        "warning api",
    ];
    assert_eq!(boxes(&picture), expected);
}

#[test]
fn the_order_of_the_input_does_not_show() {
    let reversed: Vec<Value> = relay(RELAY).into_iter().rev().collect();
    assert_eq!(draw(&reversed, |_| {}).svg().unwrap(), draw(&relay(RELAY), |_| {}).svg().unwrap());
}

#[test]
fn objects_are_folded_into_their_installer_and_wait_for_it_only_if_it_awaits_them() {
    let layers = |wait: bool| {
        let web = workload("Deployment", "web", NEEDS_LOGIN).in_layer("front");
        let login = object("Secret", "login", "").in_layer("back");
        draw(&[layer("front", &format!("wait: {wait}")), layer("back", ""), web, login], |_| {})
    };
    assert_eq!(arrows(&layers(true)), ["front > back: needs Secret login"]);
    assert_eq!(boxes(&layers(false)), ["plain back", "plain front"]);
    assert_eq!(arrows(&layers(false)), QUIET);
}

#[test]
fn an_implied_arrow_is_dropped_but_never_a_declared_one() {
    let children = [after("a", &[]), after("b", &["a"]), after("c", &["a", "b"])]
        .map(|child| child.in_layer("root"));
    let picture = draw(
        &[&children[..], &[layer("root", "wait: true"), layer("other", "")]].concat(),
        |options| {
            options.focus = Some(&|object: &Object| object.name() == "c");
        },
    );
    let expected = [
        "a > root: applied and awaited by",
        "b > a: dependsOn",
        "c > a: dependsOn",
        "c > b: dependsOn",
    ];
    assert_eq!(arrows(&picture), expected);
}

#[test]
fn twins_are_stacked_and_the_focus_is_not() {
    let mut objects = vec![after("base", &[])];
    objects.extend(["a", "b", "c", "d"].map(|name| after(name, &["base"])));
    assert_eq!(boxes(&draw(&objects, |_| {})), ["plain a b c d", "plain base"]);
    let focused = draw(&objects, |options| {
        options.focus = Some(&|object: &Object| ["b", "base"].contains(&object.name()))
    });
    assert_eq!(boxes(&focused), ["plain a c d", "plain b", "plain base"]);
}

#[test]
fn the_focus_keeps_both_directions_to_its_depth_and_whole_knots() {
    let line = [
        after("a", &[]),
        after("b", &["a"]),
        after("c", &["b"]),
        after("d", &["c"]),
        after("sibling", &["a"]),
    ];
    let around_c = |depth| {
        boxes(&draw(&line, |options| {
            options.focus = Some(&|object: &Object| object.name() == "c");
            options.depth = depth;
        }))
    };
    assert_eq!(around_c(None), ["plain a", "plain b", "plain c", "plain d"]);
    assert_eq!(around_c(Some(1)), ["plain b", "plain c", "plain d"]);

    let shop = draw(&relay(RELAY), |options| {
        options.focus = Some(&|object: &Object| object.name() == "shop");
        options.depth = Some(1);
    });
    assert_eq!(boxes(&shop), ["error cilium", "error coredns", "error hubble-relay", "stuck shop"]);
}

#[test]
fn a_large_graph_is_narrowed_around_its_knot_and_says_so() {
    let name = |number: usize| format!("r{number}");
    let mut objects = vec![after("r0", &["r1"]), after("r1", &["r0"])];
    objects.extend((2..400).map(|number| after(&name(number), &[&name(number - 1)])));
    let picture = draw(&objects, |options| (options.everything, options.most_boxes) = (true, 4));
    assert_eq!(boxes(&picture), ["error r0", "error r1", "stuck r2", "stuck r3"]);
    assert_eq!(picture.left_out(), 396);
    assert!(picture.svg().unwrap().contains("Left out for lack of room: 396 more"));
}

#[test]
fn names_stay_text_in_every_format() {
    let name = "<b>\"&\\N\u{1b}[1m\u{202e}\n`#]";
    let picture =
        draw(&[after(name, &["other"]), after("other", &[name]).in_layer("root")], |_| {});
    let (svg, dot, mermaid) = (picture.svg().unwrap(), picture.dot(), picture.mermaid());
    assert!(svg.contains(r">&lt;b&gt;&quot;&amp;\N\u{1b}[1m\u{202e}\n`#]</text>"), "{svg}");
    assert!(!svg.contains("<b>"));
    assert!(dot.contains(r#"\l<b>\"&amp;\\N\\u{1b}[1m\\u{202e}\\n`#]\l"#), "{dot}");
    assert!(mermaid.contains("<b>#60;b#62;#34;#38;#92;N#92;u#123;1b#125;#91;1m"), "{mermaid}");
    for line in mermaid.lines().filter(|line| line.contains('"')) {
        let label =
            ["<br>", "<b>", "</b>"].iter().fold(line.to_owned(), |line, own| line.replace(own, ""));
        assert!(label.matches('"').count() == 2 && !label.contains(['<', '`', '\\']), "{line}");
    }
    let syntax = draw(&[after("$$x direction TB", &[])], |_| {}).mermaid();
    assert!(syntax.contains("<b>#36;#8203;#36;#8203;x direction#32;TB</b>"), "{syntax}");
    assert!([svg, dot, mermaid].iter().all(|text| !text.contains(['\u{1b}', '\u{202e}'])));
}

#[test]
fn a_large_picture_shows_its_knots_alone() {
    let after = |name: usize, other: usize| {
        release(&format!("r{name}"), &format!("dependsOn: [{{name: r{other}}}]"))
    };
    let behind_a_knot =
        |count: usize| Vec::from_iter((0..count).map(|at| after(at, at.abs_diff(1))));
    assert_eq!(boxes(&draw(&behind_a_knot(12), |_| {})).len(), 12);
    let large = draw(&behind_a_knot(40), |_| {});
    assert_eq!(boxes(&large), ["error r0", "error r1"]);
    assert!(large.svg().unwrap().contains("Stuck behind these, and not drawn: 38 more"));
    assert_eq!(boxes(&draw(&behind_a_knot(40), |options| options.everything = true)).len(), 40);
}

#[test]
fn only_a_knot_is_drawn_as_a_loop() {
    let has_loop = |picture: &Picture| {
        let arrows: Vec<String> =
            statements(picture).into_iter().map(|(subject, ..)| subject).collect();
        let mut arrows: Vec<(&str, &str)> =
            arrows.iter().filter_map(|one| one.split_once(" -> ")).collect();
        while let Some(last) =
            arrows.iter().position(|(_, to)| arrows.iter().all(|(from, _)| from != to))
        {
            arrows.remove(last);
        }
        !arrows.is_empty()
    };
    let relay = |order: &str| draw(&[remote("cilium", RELAY), remote("coredns", order)], |_| {});
    assert!(has_loop(&relay("dependsOn: [{name: cilium}]")));
    let fixed = relay("");
    assert!(!has_loop(&fixed) && arrows(&fixed).len() == 2, "{}", fixed.dot());
}
