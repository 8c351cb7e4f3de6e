//! What is known at one point of a script, and the ways in which a command can end.

use std::collections::BTreeMap;
use std::rc::Rc;

/// Stands for text that is not known.
pub(super) const UNKNOWN: char = '\0';
/// Stands for an exit status other than 0.
pub(super) const FAILED: char = '\u{1}';
/// Stands for what kubectl prints of a workload that is not ready.
pub(super) const UNREADY: char = '\u{2}';

pub(super) fn is_known(text: &str) -> bool {
    !text.contains([UNKNOWN, FAILED, UNREADY])
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    /// One that is not here is unknown.
    variables: Rc<BTreeMap<String, String>>,
    /// Whether the last command succeeded.
    pub status: Option<bool>,
    /// `set -e`
    pub exits_on_failure: bool,
    /// `set -o pipefail`
    pub fails_pipelines: bool,
}

impl State {
    pub fn new(environment: &BTreeMap<String, String>) -> Self {
        Self { variables: Rc::new(environment.clone()), ..Self::default() }
    }

    pub fn get(&self, name: &str) -> String {
        match (name, self.status) {
            ("?", Some(true)) => "0".into(),
            ("?", Some(false)) => FAILED.into(),
            _ => self.variables.get(name).cloned().unwrap_or_else(|| UNKNOWN.into()),
        }
    }

    pub fn set(&mut self, name: &str, value: String) {
        let variables = Rc::make_mut(&mut self.variables);
        if value.len() > super::LONGEST_VALUE || variables.len() > 2 * super::MOST_VARIABLES {
            variables.remove(name);
        } else {
            variables.insert(name.to_owned(), value);
        }
    }

    /// `$1` and on.
    pub fn set_arguments(&mut self, arguments: &[String]) {
        for position in 1..=9 {
            self.set(
                &position.to_string(),
                arguments.get(position - 1).cloned().unwrap_or_default(),
            );
        }
    }

    /// Keeps what holds on both paths.
    pub fn join(&mut self, other: &Self) {
        if self.variables != other.variables {
            Rc::make_mut(&mut self.variables)
                .retain(|name, value| other.variables.get(name) == Some(value));
        }
        self.status = self.status.filter(|&status| Some(status) == other.status);
        self.exits_on_failure &= other.exits_on_failure;
        self.fails_pipelines &= other.fails_pipelines;
    }
}

/// Each flag is whether it succeeded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Next(bool),
    Break,
    Continue,
    Return(bool),
    Exit(bool),
}

/// Every way in which a command may end. With none, it never does.
#[derive(Default)]
pub(super) struct Ends(Vec<(End, State)>);

impl Ends {
    /// `None` may succeed or fail.
    pub fn with_status(state: &State, status: Option<bool>, end: fn(bool) -> End) -> Self {
        let possible =
            [true, false].into_iter().filter(|&ok| status.is_none_or(|status| status == ok));
        possible.map(|ok| (end(ok), state.clone())).collect()
    }

    pub fn add(&mut self, end: End, mut state: State) {
        if let End::Next(status) = end {
            state.status = Some(status);
        }
        match self.0.iter_mut().find(|(own, _)| *own == end) {
            Some((_, own)) => own.join(&state),
            None => self.0.push((end, state)),
        }
    }

    pub fn has(&self, end: End) -> bool {
        self.0.iter().any(|(own, _)| *own == end)
    }

    /// Takes these ends out, and gives what is known after any of them.
    pub fn take(&mut self, wanted: &[End]) -> Option<State> {
        let taken = self.0.extract_if(.., |(end, _)| wanted.contains(end)).map(|(_, state)| state);
        taken.reduce(|mut joined, other| {
            joined.join(&other);
            joined
        })
    }

    /// As seen from outside a subshell, which changes nothing there.
    pub fn of_subshell(self, outside: &State) -> Self {
        let status = |end| match end {
            End::Next(status) | End::Return(status) | End::Exit(status) => status,
            End::Break | End::Continue => true,
        };
        self.into_iter().map(|(end, _)| (End::Next(status(end)), outside.clone())).collect()
    }
}

impl IntoIterator for Ends {
    type Item = (End, State);
    type IntoIter = std::vec::IntoIter<(End, State)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl Extend<(End, State)> for Ends {
    fn extend<I: IntoIterator<Item = (End, State)>>(&mut self, ends: I) {
        ends.into_iter().for_each(|(end, state)| self.add(end, state));
    }
}

impl FromIterator<(End, State)> for Ends {
    fn from_iter<I: IntoIterator<Item = (End, State)>>(ends: I) -> Self {
        let mut all = Self::default();
        all.extend(ends);
        all
    }
}
