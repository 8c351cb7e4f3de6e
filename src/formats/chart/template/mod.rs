//! Runs Helm's templates far enough to tell what they look up and what comes of it.
//!
//! What cannot be worked out becomes a mark in the output, never a guess. A failure is noted and the run goes on.

mod calls;
mod collections;
mod context;
mod encodings;
mod library;
mod logic;
mod patterns;
mod standalone;
#[cfg(test)]
mod tests;
mod text;
mod value;
mod versions;

use gotmpl::parse::{BranchNode, CommandNode, Expr, ListNode, Node, Number, PipeNode, SmolStr};

use library::Library;
use value::{Heap, Value};

pub(crate) use context::Templates;
pub(crate) use library::looks_up;
pub use standalone::Template;
pub(crate) use value::{DOUBT, GENERATED, LIVE, MARKS, UNKNOWN};

/// Blocks, parentheses and includes within each other. A module's stack is small.
const DEEPEST_NESTING: usize = 120;
const MOST_EVENTS: usize = 512;

/// The arguments of a lookup. They may hold marks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Query {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    /// Empty for a list.
    pub name: String,
}

/// Where a lookup or a failure took place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    /// The template that Helm was rendering.
    pub rendering: String,
    /// The template that holds the action, and its line.
    pub template: String,
    pub line: u64,
    /// No unknown condition stands before it.
    pub is_certain: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    /// The text of each rendered template.
    pub outputs: Vec<(String, String)>,
    pub lookups: Vec<(Query, Site)>,
    pub failures: Vec<Site>,
    /// The budget ran out, so nothing here can be relied on.
    pub is_cut_short: bool,
}

impl Run {
    /// The bytes of output. Reading each as YAML costs about a step.
    pub fn size(&self) -> usize {
        self.outputs.iter().map(|(_, text)| text.len()).sum()
    }

    pub fn fails_at(&self, site: &Site) -> bool {
        let place = |site: &Site| (site.rendering.clone(), site.template.clone(), site.line);
        self.failures
            .iter()
            .any(|own| (own.is_certain || !site.is_certain) && place(own) == place(site))
    }
}

/// What each lookup finds. Marks in it stand for what they do in text.
pub(crate) type Cluster<'a> = &'a dyn Fn(&Query) -> serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

struct Variable {
    name: SmolStr,
    value: Value,
    /// How many unknown conditions stood around its declaration.
    doubts: usize,
}

struct Machine<'a> {
    library: &'a Library<'a>,
    cluster: Cluster<'a>,
    heap: Heap,
    run: Run,
    variables: Vec<Variable>,
    /// Functions that take nothing, and give these values.
    constants: Vec<(&'a str, Value)>,
    /// The file that is being rendered, and the file and line of the current action.
    rendering: usize,
    place: (usize, usize),
    /// The lines of text that `tpl` runs are no lines of a file.
    is_in_text: bool,
    doubts: usize,
    depth: usize,
}

impl<'a> Machine<'a> {
    fn new(library: &'a Library<'a>, cluster: Cluster<'a>, heap: Heap) -> Self {
        let (run, variables, constants, rendering, place) = Default::default();
        let (is_in_text, doubts, depth) = Default::default();
        Self {
            library,
            cluster,
            heap,
            run,
            variables,
            constants,
            rendering,
            place,
            is_in_text,
            doubts,
            depth,
        }
    }

    /// Runs a template with variables of its own.
    fn template(&mut self, body: &ListNode, dot: &Value) -> String {
        let root = Variable { name: "$".into(), value: dot.clone(), doubts: self.doubts };
        let outer = std::mem::replace(&mut self.variables, vec![root]);
        let mut output = String::new();
        self.list(body, dot, &mut output);
        self.variables = outer;
        output
    }

    fn descend(&mut self) -> Option<()> {
        if self.depth == DEEPEST_NESTING {
            self.heap.budget = 0;
        }
        self.heap.spend(1)?;
        self.depth += 1;
        Some(())
    }

    fn list(&mut self, list: &ListNode, dot: &Value, output: &mut String) -> Flow {
        let Some(()) = self.descend() else { return Flow::Break };
        let declared = self.variables.len();
        let flow = list
            .nodes
            .iter()
            .map(|node| self.node(node, dot, output))
            .find(|flow| *flow != Flow::Next);
        self.variables.truncate(declared);
        self.depth -= 1;
        flow.unwrap_or(Flow::Next)
    }

    fn node(&mut self, node: &Node, dot: &Value, output: &mut String) -> Flow {
        let declared = self.variables.len();
        let flow = match node {
            Node::Text(text) => return self.write(&text.text, output),
            Node::Action(action) => {
                let value = self.pipeline(&action.pipe, dot);
                if !action.pipe.decl.is_empty() || value.is_nil() {
                    return Flow::Next;
                }
                let text = self.heap.print(&value);
                return self.write(&text, output);
            }
            Node::Template(call) => {
                let argument =
                    call.pipe.as_ref().map_or(Value::Nil, |pipe| self.pipeline(pipe, dot));
                let text = self.include(&call.name, &argument);
                self.write(&text, output)
            }
            Node::List(list) => self.list(list, dot, output),
            Node::If(branch) | Node::With(branch) => {
                let value = self.pipeline(&branch.pipe, dot);
                let inner = if matches!(node, Node::With(_)) { &value } else { dot };
                match (self.heap.truth(&value), &branch.else_body) {
                    (Some(true), _) => self.list(&branch.body, inner, output),
                    (Some(false), Some(otherwise)) => self.list(otherwise, dot, output),
                    (Some(false), None) => Flow::Next,
                    (None, _) => self.either(branch, inner, dot, output),
                }
            }
            Node::Range(branch) => self.range(branch, dot, output),
            Node::Define(_) => Flow::Next,
            Node::Break(_) => Flow::Break,
            Node::Continue(_) => Flow::Continue,
        };
        self.variables.truncate(declared);
        flow
    }

    fn write(&mut self, text: &str, output: &mut String) -> Flow {
        let Some(()) = self.heap.spend_bytes(text.len()) else { return Flow::Break };
        output.push_str(text);
        Flow::Next
    }

    /// Runs both sides of a condition that cannot be known, and writes one of them with its lines marked.
    fn either(
        &mut self,
        branch: &BranchNode,
        inner: &Value,
        dot: &Value,
        output: &mut String,
    ) -> Flow {
        let (mut taken, mut other) = (String::new(), String::new());
        self.doubts += 1;
        self.list(&branch.body, inner, &mut taken);
        if let Some(otherwise) = &branch.else_body {
            self.list(otherwise, dot, &mut other);
        }
        self.doubts -= 1;
        if taken == other {
            return self.write(&taken, output);
        }
        let shown = if taken.trim().is_empty() { other } else { taken };
        let is_content = |line: &str| {
            !line.trim().is_empty() && !line.starts_with("---") && !line.ends_with(DOUBT)
        };
        let mark =
            |line: &str| if is_content(line) { format!("{line}{DOUBT}") } else { line.to_owned() };
        self.write(&shown.split('\n').map(mark).collect::<Vec<_>>().join("\n"), output)
    }

    fn range(&mut self, branch: &BranchNode, dot: &Value, output: &mut String) -> Flow {
        let subject = self.commands(&branch.pipe, dot);
        let Some(rounds) = collections::rounds(&mut self.heap, &subject) else {
            self.bind(&branch.pipe, &[Value::UNKNOWN, Value::UNKNOWN]);
            return self.either(branch, &Value::UNKNOWN, dot, output);
        };
        if let Some(otherwise) = &branch.else_body
            && rounds.is_empty()
        {
            return self.list(otherwise, dot, output);
        }
        let declared = self.variables.len();
        for round in rounds {
            self.variables.truncate(declared);
            self.bind(&branch.pipe, &round);
            if self.list(&branch.body, &round[1], output) == Flow::Break {
                break;
            }
        }
        Flow::Next
    }

    /// Gives the pipeline's variables the last of `values`.
    fn bind(&mut self, pipe: &PipeNode, values: &[Value]) {
        for (name, value) in pipe.decl.iter().rev().zip(values.iter().rev()) {
            let doubts = self.doubts;
            if doubts > 0 {
                self.heap.spend_on(value);
            }
            match pipe.is_assign.then(|| self.variable(name)).flatten() {
                Some(known) if known.doubts < doubts && known.value != *value => {
                    known.value = value.doubted()
                }
                Some(known) => known.value = value.clone(),
                None => self.variables.push(Variable {
                    name: name.clone(),
                    value: value.clone(),
                    doubts,
                }),
            }
        }
    }

    fn variable(&mut self, name: &str) -> Option<&mut Variable> {
        self.heap
            .spend(self.variables.len() / 32)
            .and(self.heap.spend_on_name(name, self.variables.len()))?;
        self.variables.iter_mut().rfind(|variable| variable.name == name)
    }

    fn pipeline(&mut self, pipe: &PipeNode, dot: &Value) -> Value {
        let value = self.commands(pipe, dot);
        self.bind(pipe, std::slice::from_ref(&value));
        value
    }

    fn commands(&mut self, pipe: &PipeNode, dot: &Value) -> Value {
        let Some(()) = self.descend() else { return Value::UNKNOWN };
        let mut piped = None;
        for command in &pipe.commands {
            let value = self.command(command, dot, piped);
            piped = Some(if value.is_nil() { Value::Nil } else { value });
        }
        self.depth -= 1;
        piped.unwrap_or(Value::Nil)
    }

    fn command(&mut self, command: &CommandNode, dot: &Value, piped: Option<Value>) -> Value {
        let Some((head, rest)) = command.args.split_first() else { return Value::UNKNOWN };
        self.move_to(command);
        let function = match head {
            Expr::Identifier(_, name) if name == "and" || name == "or" => {
                return self.junction(name == "or", rest, dot, piped);
            }
            Expr::Identifier(_, name) => name,
            _ if rest.is_empty() && piped.is_none() => return self.operand(head, dot),
            // Of the methods, only that of `.Capabilities.APIVersions` is known.
            Expr::Field(_, path) | Expr::Variable(_, _, path) | Expr::Chain(_, _, path) => {
                match path.last() {
                    Some(method) if method == "Has" => method,
                    _ => return Value::UNKNOWN,
                }
            }
            _ => return Value::UNKNOWN,
        };
        let mut arguments: Vec<Value> =
            rest.iter().map(|argument| self.operand(argument, dot)).collect();
        arguments.extend(piped);
        self.move_to(command);
        self.call(function, &arguments)
    }

    fn move_to(&mut self, command: &CommandNode) {
        if !self.is_in_text {
            self.place.1 = command.pos.line;
        }
    }

    /// `and` and `or`, which stop at the first operand that is `decisive`.
    fn junction(
        &mut self,
        decisive: bool,
        operands: &[Expr],
        dot: &Value,
        piped: Option<Value>,
    ) -> Value {
        let (doubts, mut last) = (self.doubts, Value::Nil);
        for operand in operands.iter().map(Some).chain(piped.as_ref().map(|_| None)) {
            last = operand
                .map(|operand| self.operand(operand, dot))
                .or(piped.clone())
                .unwrap_or(Value::Nil);
            match self.heap.truth(&last) {
                Some(truth) if truth == decisive => break,
                Some(_) => {}
                None => self.doubts = doubts + 1,
            }
        }
        match std::mem::replace(&mut self.doubts, doubts) > doubts {
            false => last,
            // Whatever the unknown operand is, `and` is false.
            true if !decisive && self.heap.truth(&last) == Some(false) => last,
            true => Value::UNKNOWN,
        }
    }

    fn operand(&mut self, operand: &Expr, dot: &Value) -> Value {
        let Some(()) = self.heap.spend(1) else { return Value::UNKNOWN };
        let (start, path) = match operand {
            Expr::Dot(_) => return dot.clone(),
            Expr::Nil(_) => return Value::Nil,
            Expr::Bool(_, flag) => return Value::Bool(*flag),
            Expr::String(_, text) => return self.heap.text(text),
            Expr::Number(_, Number::Int(number)) => return Value::Number(*number as f64),
            Expr::Number(_, Number::Uint(number)) => return Value::Number(*number as f64),
            Expr::Number(_, Number::Float(number)) => return Value::Number(*number),
            Expr::Identifier(_, function) => return self.call(function, &[]),
            Expr::Pipe(_, pipe) => return self.pipeline(pipe, dot),
            Expr::Field(_, path) => (dot.clone(), path),
            Expr::Variable(_, name, path) => {
                (self.variable(name).map_or(Value::UNKNOWN, |it| it.value.clone()), path)
            }
            Expr::Chain(_, start, path) => (self.operand(start, dot), path),
        };
        self.heap.spend(path.len());
        path.iter().fold(start, |value, key| match value {
            _ if self.heap.spend_on_name(key, 1).is_none() => Value::UNKNOWN,
            Value::Nil => Value::Nil,
            Value::Absent => self.fail(),
            Value::Map(_) if key == "AsMap" => value,
            _ => self.heap.get(&value, key),
        })
    }

    fn site(&self) -> Site {
        let name = |file: usize| self.library.files[file].name.clone();
        let (rendering, template) = (name(self.rendering), name(self.place.0));
        Site { rendering, template, line: self.place.1 as u64, is_certain: self.doubts == 0 }
    }

    fn fail(&mut self) -> Value {
        if self.run.failures.len() < MOST_EVENTS {
            self.run.failures.push(self.site());
        }
        Value::UNKNOWN
    }
}
