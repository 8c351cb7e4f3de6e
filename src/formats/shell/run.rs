//! Follows a script along every path, on the assumption that one target never comes.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use rable::{ListItem, ListOperator, Node, NodeKind};
use waitknot_object::selector::{all, any};

use super::commands::forgetting;
use super::probes::{self, Absence, Answer};
use super::state::{End, Ends, State, UNKNOWN, is_known};
use super::{Mounted, Target, test};

/// For all the runs of one container. Past these, nothing is proven.
const MOST_STEPS: usize = 20_000;
const DEEPEST: usize = 48;
const MOST_COMMANDS: usize = 1_000;
const MOST_ITEMS: usize = 16;

pub(super) const OK: End = End::Next(true);
pub(super) const FAILURE: End = End::Next(false);

pub(super) struct Run<'r> {
    start: State,
    pub mounted: Mounted<'r>,
    absent: Option<(Target, Absence)>,
    /// A command that fails whenever it is run.
    refused: Option<Vec<String>>,
    /// Those that the script may run, when nothing is absent.
    pub commands: Vec<Vec<String>>,
    pub parsed: HashMap<String, Option<Rc<[Node]>>>,
    pub functions: HashMap<String, Rc<Node>>,
    /// A loop was found to have no way on, or a program to wait for the target.
    has_waited: bool,
    /// Something was met that could make the script succeed in a way that is not followed.
    pub is_unsure: bool,
    pub steps: usize,
    pub depth: usize,
}

impl<'r> Run<'r> {
    pub fn new(environment: &BTreeMap<String, String>, mounted: Mounted<'r>) -> Self {
        Self {
            start: State::new(environment),
            mounted,
            absent: None,
            refused: None,
            commands: Vec::new(),
            parsed: HashMap::new(),
            functions: HashMap::new(),
            has_waited: false,
            is_unsure: false,
            steps: 0,
            depth: 0,
        }
    }

    pub fn can_succeed(&mut self, line: &[String], absent: Option<(Target, Absence)>) -> bool {
        (self.absent, self.has_waited) = (absent, false);
        self.functions.clear();
        let start = self.start.clone();
        self.command(line, &start, false).of_subshell(&start).has(OK) || self.is_unsure
    }

    /// A single try that fails is left unproven: scripts also call what they expect to be down.
    pub fn blocks_on(&mut self, line: &[String], target: &Target, absence: Absence) -> bool {
        !self.can_succeed(line, Some((target.clone(), absence))) && self.has_waited
    }

    /// Whether no path succeeds if this command always fails.
    pub fn needs(&mut self, line: &[String], command: &[String]) -> bool {
        self.refused = Some(command.to_vec());
        let can_succeed = self.can_succeed(line, None);
        self.refused = None;
        !can_succeed
    }

    pub(super) fn may_go_on(&mut self) -> bool {
        self.steps += 1;
        self.is_unsure |= self.steps > MOST_STEPS || self.depth > DEEPEST;
        self.steps <= MOST_STEPS && self.depth <= DEEPEST
    }

    /// Text that is only printed names nothing that is needed.
    pub(super) fn record(&mut self, command: &[String], is_passed_on: bool) {
        let only_prints = !is_passed_on
            && command.first().is_some_and(|first| first == "echo" || first == "printf");
        let is_wanted =
            self.absent.is_none() && !only_prints && self.commands.len() < MOST_COMMANDS;
        if is_wanted && !self.commands.iter().any(|known| known == command) {
            self.commands.push(command.to_vec());
        }
    }

    /// `None` unless it asks for what is absent.
    pub(super) fn answer_to(&mut self, command: &[String]) -> Option<Answer> {
        if self.refused.as_deref() == Some(command) {
            return Some(Answer { status: Some(false), output: String::new() });
        }
        let (target, absence) = self.absent.as_ref()?;
        let probe = probes::of(command).into_iter().find(|probe| probe.target == *target)?;
        self.has_waited |= probe.is_patient;
        Some(if *absence == Absence::Unready { probe.when_unready } else { probe.when_missing })
    }

    /// `is_tested` says that its failure does not end a script that runs under `set -e`.
    pub(super) fn node(&mut self, node: &Node, state: &State, is_tested: bool) -> Ends {
        if !self.may_go_on() {
            return Ends::with_status(state, None, End::Next);
        }
        self.depth += 1;
        let mut ends = self.unchecked(node, state, is_tested);
        self.depth -= 1;
        let is_checked = matches!(
            node.kind,
            NodeKind::Command { .. } | NodeKind::Pipeline { .. } | NodeKind::Subshell { .. }
        );
        if is_checked
            && !is_tested
            && state.exits_on_failure
            && let Some(failed) = ends.take(&[FAILURE])
        {
            ends.add(End::Exit(false), failed);
        }
        ends
    }

    fn unchecked(&mut self, node: &Node, state: &State, is_tested: bool) -> Ends {
        let status = |status| Ends::with_status(state, status, End::Next);
        match &node.kind {
            NodeKind::Command { assignments, words, redirects } => {
                self.simple(assignments, words, redirects, state, is_tested)
            }
            NodeKind::Pipeline { commands, .. } => {
                let answers = self.answers(commands, state);
                let has_failed =
                    state.fails_pipelines && answers.iter().any(|one| one.status == Some(false));
                let fails =
                    has_failed || answers.last().is_some_and(|last| last.status == Some(false));
                status(fails.then_some(false))
            }
            NodeKind::List { items } => self.list(items, state, is_tested),
            NodeKind::Negation { pipeline } => {
                let turned = |(end, state)| {
                    (if let End::Next(ok) = end { End::Next(!ok) } else { end }, state)
                };
                self.node(pipeline, state, true).into_iter().map(turned).collect()
            }
            NodeKind::BraceGroup { body, .. } | NodeKind::Time { pipeline: body, .. } => {
                self.node(body, state, is_tested)
            }
            NodeKind::Subshell { body, .. } => self.node(body, state, is_tested).of_subshell(state),
            NodeKind::If { condition, then_body, else_body, .. } => {
                let mut ends = self.node(condition, state, true);
                let branches = [
                    (ends.take(&[OK]), Some(then_body)),
                    (ends.take(&[FAILURE]), else_body.as_ref()),
                ];
                for (state, branch) in
                    branches.into_iter().filter_map(|(state, branch)| Some((state?, branch)))
                {
                    match branch {
                        Some(branch) => ends.extend(self.node(branch, &state, is_tested)),
                        None => ends.add(OK, state),
                    }
                }
                ends
            }
            NodeKind::Case { word, patterns, .. } => {
                self.text(word, state);
                let mut ends = status(Some(true));
                for body in patterns.iter().filter_map(|pattern| pattern.body.as_ref()) {
                    ends.extend(self.node(body, state, is_tested));
                }
                ends
            }
            NodeKind::While { condition, body, .. } => {
                self.repeat(Some((condition, true)), body, state, is_tested)
            }
            NodeKind::Until { condition, body, .. } => {
                self.repeat(Some((condition, false)), body, state, is_tested)
            }
            NodeKind::For { var, words, body, .. } => {
                self.for_each(var, words.as_deref(), body, state, is_tested)
            }
            NodeKind::ForArith { body, .. } | NodeKind::Select { body, .. } => {
                self.repeat(None, body, &State::default(), is_tested)
            }
            NodeKind::Function { name, body } => {
                self.functions.insert(name.clone(), Rc::new((**body).clone()));
                status(Some(true))
            }
            NodeKind::ConditionalExpr { body, .. } => status(self.condition(body, state)),
            NodeKind::ArithmeticCommand { raw_content, .. } => {
                Ends::with_status(&forgetting(raw_content, state), None, End::Next)
            }
            NodeKind::Empty | NodeKind::Comment { .. } => status(state.status),
            _ => status(None),
        }
    }

    fn list(&mut self, items: &[ListItem], state: &State, is_tested: bool) -> Ends {
        let mut ends = Ends::with_status(state, state.status, End::Next);
        let continues =
            |item: &ListItem| matches!(item.operator, Some(ListOperator::And | ListOperator::Or));
        for chain in items.split_inclusive(|item| !continues(item)) {
            let Some(before) = ends.take(&[OK, FAILURE]) else { break };
            let (mut own, mut input) = (Ends::default(), Some(before.clone()));
            for item in chain {
                if let Some(state) = input {
                    own.extend(self.node(&item.command, &state, is_tested || continues(item)));
                }
                let goes_on = if item.operator == Some(ListOperator::And) { OK } else { FAILURE };
                input = if continues(item) { own.take(&[goes_on]) } else { None };
            }
            match chain.last().and_then(|last| last.operator) {
                Some(ListOperator::Background) => ends.add(OK, before),
                _ => ends.extend(own),
            }
        }
        ends
    }

    /// Goes round while the condition has this status. Without one, it may stop before any round.
    fn repeat(
        &mut self,
        condition: Option<(&Node, bool)>,
        body: &Node,
        state: &State,
        is_tested: bool,
    ) -> Ends {
        let (mut ends, mut before) = (Ends::default(), state.clone());
        loop {
            let (mut round, goes_on) = match condition {
                Some((condition, goes_on)) => (self.node(condition, &before, true), goes_on),
                None => (Ends::with_status(&before, None, End::Next), true),
            };
            let (entered, left) =
                (round.take(&[End::Next(goes_on)]), round.take(&[End::Next(!goes_on)]));
            round.extend(
                entered.map(|state| self.node(body, &state, is_tested)).unwrap_or_default(),
            );
            let again = round.take(&[OK, FAILURE, End::Continue]);
            for state in left.into_iter().chain(round.take(&[End::Break])) {
                ends.extend(Ends::with_status(&state, None, End::Next));
            }
            ends.extend(round);
            // Each round can only forget something, so this ends.
            let known = before.clone();
            again.inspect(|again| before.join(again));
            if before == known || !self.may_go_on() {
                self.has_waited |= !ends.has(OK);
                return ends;
            }
        }
    }

    fn for_each(
        &mut self,
        name: &str,
        words: Option<&[Node]>,
        body: &Node,
        state: &State,
        is_tested: bool,
    ) -> Ends {
        let items =
            words.map(|words| self.fields(words, state)).unwrap_or_else(|| vec![UNKNOWN.into()]);
        let mut state = state.clone();
        if items.len() > MOST_ITEMS
            || items.iter().any(|item| !is_known(item) || item.contains(['*', '?']))
        {
            state.set(name, UNKNOWN.into());
            return self.repeat(None, body, &state, is_tested);
        }
        let mut ends = Ends::with_status(&state, Some(true), End::Next);
        for item in items {
            let Some(mut state) = ends.take(&[OK, FAILURE, End::Continue]) else { break };
            state.set(name, item);
            ends.extend(self.node(body, &state, is_tested));
        }
        ends.take(&[End::Break, End::Continue]).into_iter().for_each(|state| ends.add(OK, state));
        ends
    }

    fn condition(&mut self, node: &Node, state: &State) -> Option<bool> {
        if !self.may_go_on() {
            return None;
        }
        self.depth += 1;
        let holds = match &node.kind {
            NodeKind::CondAnd { left, right } => {
                all([self.condition(left, state), self.condition(right, state)])
            }
            NodeKind::CondOr { left, right } => {
                any([self.condition(left, state), self.condition(right, state)])
            }
            NodeKind::CondNot { operand } => self.condition(operand, state).map(|holds| !holds),
            NodeKind::CondParen { inner } => self.condition(inner, state),
            NodeKind::UnaryTest { op, operand } => {
                test::holds(&[op, &self.term(operand, state)], true)
            }
            NodeKind::BinaryTest { op, left, right } => {
                test::holds(&[&self.term(left, state), op, &self.term(right, state)], true)
            }
            _ => None,
        };
        self.depth -= 1;
        holds
    }

    /// The parser leaves an operand of `[[` as text, so it is read again as the argument of a command.
    fn term(&mut self, node: &Node, state: &State) -> String {
        let NodeKind::CondTerm { value, .. } = &node.kind else { return UNKNOWN.into() };
        match self.parse(&format!(": {value}")).as_deref() {
            Some([Node { kind: NodeKind::Command { words, .. }, .. }]) if words.len() == 2 => {
                self.text(&words[1], state)
            }
            _ => UNKNOWN.into(),
        }
    }
}
