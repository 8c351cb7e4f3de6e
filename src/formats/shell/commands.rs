//! Simple commands: assignments, builtins, functions, and the programs that run other commands.

use std::rc::Rc;

use rable::{Node, NodeKind};

use super::run::{FAILURE, OK, Run};
use super::state::{End, Ends, FAILED, State, UNKNOWN, is_known};
use super::{probes, syntax, test};

/// Programs that run their arguments, after their own flags.
const WRAPPERS: [&str; 7] = ["exec", "env", "nohup", "tini", "dumb-init", "busybox", "command"];

pub(super) fn is_shell(program: &str) -> bool {
    matches!(program, "sh" | "bash" | "ash" | "dash")
}

impl Run<'_> {
    pub(super) fn simple(
        &mut self,
        assignments: &[Node],
        words: &[Node],
        redirects: &[Node],
        state: &State,
        is_tested: bool,
    ) -> Ends {
        let (mut after, mut status) = (state.clone(), Some(true));
        for word in assignments.iter().chain(words) {
            if let NodeKind::Word { value, .. } = &word.kind
                && value.contains("$((")
            {
                after = forgetting(value, &after);
            }
        }
        for assignment in assignments {
            let text = self.text(assignment, &after);
            assign(&text, &mut after);
            status = self.status_of_substitution(assignment, state).unwrap_or(status);
        }
        let mut is_passed_on = false;
        for redirect in redirects {
            let NodeKind::Redirect { target, .. } = &redirect.kind else { continue };
            let target = [self.text(target, state)];
            is_passed_on |=
                target[0].contains(char::is_alphabetic) && !target[0].starts_with("/dev/");
            if target[0].starts_with("/dev/tcp/") {
                self.record(&target, true);
                if self.answer_to(&target).is_some() {
                    return Ends::with_status(state, Some(false), End::Next);
                }
                status = None;
            }
        }
        let command = self.fields(words, state);
        if command.is_empty() {
            return Ends::with_status(&after, status, End::Next);
        }
        if is_passed_on {
            self.record(&command, true);
        }
        let mut ends = self.command(&command, &after, is_tested);
        if !redirects.is_empty() {
            ends.add(FAILURE, after);
        }
        ends
    }

    /// An assignment has the status of the command that it takes its value from, if there is one.
    fn status_of_substitution(&mut self, word: &Node, state: &State) -> Option<Option<bool>> {
        let NodeKind::Word { parts, value, .. } = &word.kind else { return None };
        let last = parts.iter().rev().find_map(|part| match &part.kind {
            NodeKind::CommandSubstitution { command, .. } => Some(command),
            _ => None,
        });
        match last {
            Some(command) => {
                Some((!self.node(command, state, true).of_subshell(state).has(OK)).then_some(false))
            }
            None => value.contains('`').then_some(None),
        }
    }

    pub(super) fn command(&mut self, command: &[String], state: &State, is_tested: bool) -> Ends {
        let status = |status| Ends::with_status(state, status, End::Next);
        let (Some((first, arguments)), true) = (command.split_first(), self.may_go_on()) else {
            return status(None);
        };
        self.depth += 1;
        let ends = match self.functions.get(first).cloned() {
            Some(body) => self.call(&body, arguments, state, is_tested),
            None => self
                .builtin(first, arguments, state)
                .unwrap_or_else(|| self.external(command, state)),
        };
        self.depth -= 1;
        ends
    }

    fn call(
        &mut self,
        body: &Node,
        arguments: &[String],
        outside: &State,
        is_tested: bool,
    ) -> Ends {
        let mut inside = outside.clone();
        inside.set_arguments(arguments);
        let returned = |(end, mut state): (End, State)| {
            state.set_arguments(&Vec::from_iter(
                (1..=9).map(|position| outside.get(&position.to_string())),
            ));
            (if let End::Return(ok) = end { End::Next(ok) } else { end }, state)
        };
        self.node(body, &inside, is_tested).into_iter().map(returned).collect()
    }

    fn builtin(&mut self, name: &str, arguments: &[String], state: &State) -> Option<Ends> {
        let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
        let given_status = || match words.first() {
            Some(code) if code.starts_with(FAILED) => Some(false),
            Some(code) => code.parse::<u8>().ok().map(|code| code == 0),
            None => state.status,
        };
        let mut after = state.clone();
        let status = match name {
            "true" | ":" => Some(true),
            "false" => Some(false),
            "exit" => return Some(Ends::with_status(state, given_status(), End::Exit)),
            "return" => return Some(Ends::with_status(state, given_status(), End::Return)),
            "break" | "continue" => {
                self.is_unsure |= !words.is_empty();
                return Some(Ends::from_iter([(
                    if name == "break" { End::Break } else { End::Continue },
                    after,
                )]));
            }
            "test" => test::holds(&words, false),
            "[" => test::holds(words.strip_suffix(&["]"])?, false),
            "set" => {
                set_options(&words, &mut after);
                Some(true)
            }
            "export" | "local" | "readonly" | "declare" => {
                words.iter().for_each(|word| assign(word, &mut after));
                Some(true)
            }
            "read" | "unset" | "let" | "getopts" | "mapfile" => {
                after = forgetting(&words.join(" "), state);
                None
            }
            "shift" => {
                after.set_arguments(&vec![UNKNOWN.into(); 9]);
                None
            }
            "trap" | "eval" | "alias" => {
                self.is_unsure |= name == "alias"
                    || words.iter().any(|word| word.contains("exit") || !is_known(word));
                after = if name == "eval" { forgetting(&words.join(" "), state) } else { after };
                None
            }
            _ => return None,
        };
        Some(Ends::with_status(&after, status, End::Next))
    }

    fn external(&mut self, command: &[String], state: &State) -> Ends {
        let (program, arguments) = (probes::program(&command[0]), &command[1..]);
        let after_flags = |takes_value: &[&str]| {
            let is_own = |at: &usize| {
                arguments[*at].starts_with('-')
                    || arguments[*at].contains('=')
                    || at
                        .checked_sub(1)
                        .is_some_and(|flag| takes_value.contains(&&*arguments[flag]))
            };
            &arguments[(0..arguments.len()).take_while(is_own).count()..]
        };
        if is_shell(program) {
            return self.shell(arguments, state);
        }
        if program == "timeout" {
            let rest = after_flags(&["-s", "-k"]);
            let mut ends =
                self.command(rest.get(1..).unwrap_or_default(), state, false).of_subshell(state);
            ends.add(FAILURE, state.clone());
            self.is_unsure |= arguments.iter().any(|word| word == "--preserve-status");
            return ends;
        }
        if WRAPPERS.contains(&program)
            && !arguments.iter().any(|word| word == "-v" && program == "command")
        {
            let wrapped = after_flags(&[]);
            let ends = self.command(wrapped, state, false).of_subshell(state);
            let replaced =
                |(end, state)| (if let End::Next(ok) = end { End::Exit(ok) } else { end }, state);
            return if program == "exec" && !wrapped.is_empty() {
                ends.into_iter().map(replaced).collect()
            } else {
                ends
            };
        }
        let is_sourced = matches!(program, "." | "source");
        let file = if is_sourced {
            arguments.first()
        } else {
            command.first().filter(|_| !probes::is_known(program))
        };
        match file.and_then(|file| (self.mounted)(file)) {
            Some(script) if is_sourced => return self.script(&script, state),
            Some(script) if is_for_a_shell(&script) => {
                let line = script
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .strip_prefix("#!")
                    .unwrap_or_default();
                let flags =
                    line.split_whitespace().filter(|word| word.starts_with('-')).map(str::to_owned);
                return self.shell(&Vec::from_iter(flags.chain(command.iter().cloned())), state);
            }
            _ => {}
        }
        self.record(command, false);
        Ends::with_status(
            state,
            self.answer_to(command).and_then(|answer| answer.status),
            End::Next,
        )
    }

    /// `sh -c SCRIPT NAME ARGUMENTS` or `sh FILE ARGUMENTS`.
    fn shell(&mut self, arguments: &[String], outside: &State) -> Ends {
        let is_flag = |at: &usize| {
            let follows_o =
                at.checked_sub(1).is_some_and(|flag| is_short_flag(&arguments[flag], 'o'));
            (arguments[*at].starts_with(['-', '+'])
                && !arguments[*at].contains(char::is_whitespace))
                || follows_o
        };
        let (flags, operands) =
            arguments.split_at((0..arguments.len()).take_while(is_flag).count());
        let mut inside = outside.clone();
        (inside.exits_on_failure, inside.fails_pipelines) = (false, false);
        set_options(&Vec::from_iter(flags.iter().map(String::as_str)), &mut inside);
        let (script, own) = match operands {
            [script, rest @ ..] if flags.iter().any(|flag| is_short_flag(flag, 'c')) => {
                (Some(script.clone()), rest.get(1..).unwrap_or_default())
            }
            [file, ..] if probes::is_known(probes::program(file)) => {
                return self.command(operands, outside, false);
            }
            [file, rest @ ..] => ((self.mounted)(file), rest),
            [] => (None, operands),
        };
        let Some(script) = script else {
            self.record(operands, false);
            return Ends::with_status(outside, None, End::Next);
        };
        inside.set_arguments(own);
        self.script(&script, &inside).of_subshell(outside)
    }

    fn script(&mut self, script: &str, state: &State) -> Ends {
        let Some(nodes) = self.parse(script) else {
            let commands =
                script.split(['\n', ';', '|']).filter(|line| !line.trim_start().starts_with('#'));
            commands.for_each(|line| {
                self.record(&Vec::from_iter(line.split_whitespace().map(str::to_owned)), false)
            });
            return Ends::with_status(state, None, End::Next);
        };
        let mut ends = Ends::with_status(state, Some(true), End::Next);
        for node in nodes.iter() {
            let Some(state) = ends.take(&[OK, FAILURE]) else { break };
            ends.extend(self.node(node, &state, false));
        }
        ends
    }

    pub(super) fn parse(&mut self, script: &str) -> Option<Rc<[Node]>> {
        if !self.parsed.contains_key(script) {
            self.steps += script.len() / 16;
            // The parser knows no mark for what is unknown, and a variable that nobody sets is one.
            let nodes = self
                .may_go_on()
                .then(|| syntax::parse(&script.replace(UNKNOWN, "${_unknown}")))
                .flatten();
            self.parsed.insert(script.to_owned(), nodes.map(Rc::from));
        }
        self.parsed.get(script)?.clone()
    }
}

fn is_for_a_shell(script: &str) -> bool {
    let interpreter = script.lines().next().and_then(|line| line.strip_prefix("#!"));
    interpreter
        .is_none_or(|line| line.split_whitespace().any(|word| is_shell(probes::program(word))))
}

fn is_short_flag(word: &str, letter: char) -> bool {
    word.starts_with(['-', '+']) && !word.starts_with("--") && word.contains(letter)
}

fn set_options(words: &[&str], state: &mut State) {
    for (position, word) in
        words.iter().enumerate().filter(|(_, word)| word.starts_with(['-', '+']))
    {
        let (is_on, long) =
            (word.starts_with('-'), words.get(position + 1).filter(|_| is_short_flag(word, 'o')));
        if is_short_flag(word, 'e') || long == Some(&"errexit") {
            state.exits_on_failure = is_on;
        }
        if long == Some(&"pipefail") {
            state.fails_pipelines = is_on;
        }
        if *word == "--" {
            state.set_arguments(&vec![UNKNOWN.into(); 9]);
        }
    }
}

fn assign(text: &str, state: &mut State) {
    match text.split_once('=') {
        Some((name, value)) if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => {
            state.set(name, value.into())
        }
        Some((name, _)) => *state = forgetting(name, state),
        None => {}
    }
}

/// Any name in this text may have been given another value.
pub(super) fn forgetting(text: &str, state: &State) -> State {
    let mut state = state.clone();
    let names = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    names
        .filter(|name| name.starts_with(|c: char| !c.is_ascii_digit()))
        .for_each(|name| state.set(name, UNKNOWN.into()));
    state
}
