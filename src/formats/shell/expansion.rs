//! From words as they are written to the fields that a command gets.

use rable::{Node, NodeKind};

use super::probes;
use super::run::Run;
use super::state::{State, UNKNOWN, is_known};

/// A word that is being put together.
#[derive(Default)]
struct Fields {
    done: Vec<String>,
    open: Option<String>,
    quote: Option<char>,
}

impl Fields {
    fn push(&mut self, text: &str) {
        self.open.get_or_insert_default().push_str(text);
    }

    fn add_literal(&mut self, text: &str) {
        let mut letters = text.chars();
        while let Some(letter) = letters.next() {
            let kept = match (self.quote, letter) {
                (None, '\'' | '"') => {
                    self.quote = Some(letter);
                    None
                }
                (Some(quote), _) if quote == letter => {
                    self.quote = None;
                    None
                }
                (None, '\\') => letters.next().filter(|&escaped| escaped != '\n'),
                (Some('"'), '\\') if letters.as_str().starts_with(['$', '`', '"', '\\']) => {
                    letters.next()
                }
                _ => Some(letter),
            };
            self.open.get_or_insert_default().extend(kept);
        }
    }

    fn add_expansion(&mut self, value: &str, is_split: bool) {
        if self.quote.is_some() || !is_split {
            return self.push(value);
        }
        for (position, piece) in value.split(char::is_whitespace).enumerate() {
            if position > 0 {
                self.done.extend(self.open.take());
            }
            if !piece.is_empty() {
                self.push(piece);
            }
        }
    }
}

impl Run<'_> {
    pub(super) fn fields(&mut self, words: &[Node], state: &State) -> Vec<String> {
        words.iter().flat_map(|word| self.expand(word, state, true)).collect()
    }

    /// As the right side of an assignment is expanded.
    pub(super) fn text(&mut self, word: &Node, state: &State) -> String {
        self.expand(word, state, false).concat()
    }

    fn expand(&mut self, word: &Node, state: &State, is_split: bool) -> Vec<String> {
        let NodeKind::Word { parts, .. } = &word.kind else { return vec![UNKNOWN.into()] };
        let mut fields = Fields::default();
        for part in parts {
            match &part.kind {
                NodeKind::WordLiteral { value } if value.contains('`') => {
                    fields.push(&UNKNOWN.to_string())
                }
                NodeKind::WordLiteral { value } => fields.add_literal(value),
                NodeKind::AnsiCQuote { decoded, .. } => fields.push(decoded),
                NodeKind::ParamExpansion { param, op, .. } => {
                    let value = state.get(param);
                    let is_kept = match op.as_deref() {
                        None => true,
                        Some(":-" | ":=" | ":?" | "-" | "=") => !value.is_empty(),
                        Some(_) => false,
                    };
                    fields.add_expansion(&if is_kept { value } else { UNKNOWN.into() }, is_split);
                }
                NodeKind::CommandSubstitution { command, .. } => {
                    let output = self.output(command, state);
                    fields.add_expansion(&output, is_split);
                }
                NodeKind::BraceExpansion { content } if fields.quote.is_some() => {
                    fields.push(content)
                }
                _ => fields.push(&UNKNOWN.to_string()),
            }
        }
        fields.done.into_iter().chain(fields.open).collect()
    }

    /// What a command or a pipeline prints.
    fn output(&mut self, node: &Node, state: &State) -> String {
        let stages = match &node.kind {
            NodeKind::Command { .. } => std::slice::from_ref(node),
            NodeKind::Pipeline { commands, .. } => commands,
            _ => {
                self.node(node, state, true);
                return UNKNOWN.into();
            }
        };
        self.answers(stages, state).pop().map_or_else(|| UNKNOWN.into(), |last| last.output)
    }

    /// What each command of a pipeline does.
    pub(super) fn answers(&mut self, stages: &[Node], state: &State) -> Vec<probes::Answer> {
        let mut answers: Vec<probes::Answer> = Vec::new();
        for stage in stages {
            let answer = match &stage.kind {
                NodeKind::Command { words, .. } if self.may_go_on() => {
                    let command = self.fields(words, state);
                    self.record(&command, stages.len() > 1);
                    let printed = || match &command[..] {
                        [echo, text]
                            if echo == "echo" && !text.starts_with('-') && is_known(text) =>
                        {
                            probes::Answer { status: Some(true), output: text.clone() }
                        }
                        _ => answers.last().map_or_else(probes::Answer::unknown, |last| {
                            probes::filtered(&command, &last.output)
                        }),
                    };
                    self.answer_to(&command).unwrap_or_else(printed)
                }
                _ => {
                    self.node(stage, state, true);
                    probes::Answer::unknown()
                }
            };
            answers.push(answer);
        }
        answers
    }
}
