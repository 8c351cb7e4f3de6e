//! Seeded damage to text: a little of what the fuzzers do, for the modules themselves.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use waitknot_e2e::repository;

#[derive(Default)]
pub struct Dice(u64);

impl Dice {
    pub fn below(&mut self, end: usize) -> usize {
        self.0 += 1;
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self.0) as usize % end
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }

    /// Replaces a word or two with others of the text, with an extreme value or with nothing, or repeats a few.
    pub fn damage(&mut self, text: &str) -> String {
        const EXTREMES: [&str; 8] =
            ["", "null ", "-1 ", "4294967296 ", "1e308 ", "é", "\"\" ", "[] "];
        let mut words: Vec<String> =
            text.split_inclusive([' ', '\n', '(', ')', '.']).map(str::to_owned).collect();
        for _ in 0..=self.below(2) {
            let at = self.below(words.len());
            words[at] = match self.below(4) {
                0 => words[at..words.len().min(at + 3)].concat().repeat(*self.pick(&[2, 30, 300])),
                1 => (*self.pick(&EXTREMES)).to_owned(),
                _ => self.pick(&words).clone(),
            };
        }
        words.concat()
    }
}

pub fn seed(name: &str) -> String {
    fs::read_to_string(repository().join("fuzz/seeds").join(name)).unwrap()
}

/// Actions that together call every function of the template evaluator, and the values that they read.
pub fn templates() -> (Vec<String>, String) {
    let examples =
        fs::read_to_string(repository().join("src/formats/chart/template/examples.txt")).unwrap();
    let values = examples.lines().find_map(|line| line.strip_prefix("values: ")).unwrap();
    (
        examples.lines().filter_map(|line| Some(line.split_once(" => ")?.0.to_owned())).collect(),
        values.to_owned(),
    )
}

/// Templates as deep as each limit lets them be, and deeper, where the evaluator is itself as deep as it gets.
pub fn deep_templates() -> Vec<String> {
    let nested = |open: &str, middle: &str, close: &str, depth| {
        open.repeat(depth) + middle + &close.repeat(depth)
    };
    let chain =
        |length| format!("{{{{ if 0 }}}}{}{{{{ else }}}}", "{{ else if 0 }}".repeat(length));
    let parentheses = |depth| format!("{{{{ {} }}}}", nested("(", "1", ")", depth));
    let yaml = |depth| format!("{{{{ fromYaml {:?} }}}}", nested("{a: ", "1", "}", depth));
    let regex = |depth| format!("{{{{ regexMatch {:?} \"a\" }}}}", nested("(", "a", ")*", depth));
    let deepest = [
        chain(300) + &parentheses(98) + "{{ end }}",
        format!("{{{{ \"}}}}{{{{/*\" }}}}{}{{{{ end }}}}", chain(5_000)),
        nested("{{ if 1 }}", "", "{{ end }}", 99),
        parentheses(5_000),
        yaml(126),
        yaml(5_000),
        regex(24),
        regex(5_000),
        "{{ $a := list }}{{ range 46 }}{{ $a = list $a }}{{ end }}{{ toYaml $a }}".to_owned(),
    ];
    // Each `include` takes three of the 120 levels.
    let recursion = r#"{{ define "a" }}{{ if .n }}{{ include "a" (dict "n" (sub .n 1) "t" .t) }}{{ else }}{{ tpl .t . }}{{ end }}{{ end }}"#;
    deepest
        .map(|text| format!("{recursion}{{{{ include \"a\" (dict \"n\" 37 \"t\" `{text}`) }}}}"))
        .into()
}
