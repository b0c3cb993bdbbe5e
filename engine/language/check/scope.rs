//! What is known inside one definition: its variables, what it may do and what it reads.

use std::fmt::Display;

use rustc_hash::FxHashMap;

use super::super::syntax::ast::Word;
use super::super::types::Type;
use super::{Checked, Checker, Span};

/// Up to this many variables are searched one by one.
const FEW: usize = 32;

#[derive(Default)]
pub struct Scope {
    pub file: usize,
    /// The variables in scope. A variable's index is its slot.
    pub locals: Vec<Local>,
    /// The slot of the innermost variable of each name, among those past the first [`FEW`].
    by_name: FxHashMap<String, usize>,
    /// The most slots that were ever in use.
    pub slots: usize,
    /// Whether edits, rules, actions and changes of state are allowed here.
    pub may_act: bool,
    pub debug: bool,
    /// What `return` must give, where it is allowed.
    pub result: Option<Type>,
    pub in_loop: bool,
    /// How many variables there were when the latest line of a pattern began.
    pub before_line: usize,
    /// Counts what was seen that changes something, to tell a useless statement.
    pub effects: usize,
    /// Counts the expressions.
    pub size: usize,
    pub reads: Reads,
}

pub struct Local {
    pub name: Word,
    pub ty: Type,
    pub mutable: bool,
    pub used: bool,
    /// Where a generator bound it. If it were unused, a misspelt test of membership would pass for a generator.
    pub drawn_at: Option<Span>,
    /// Where a pattern bound it, and how many variables there were before that line.
    pub captured: Option<(Span, usize)>,
    /// What `by_name` had for this name before.
    hidden: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Reads {
    pub code: bool,
    pub state: bool,
    pub calls: Vec<usize>,
}

impl Scope {
    pub fn new(file: usize, debug: bool) -> Self {
        Self { file, debug, ..Self::default() }
    }

    pub fn bind(&mut self, name: &Word, ty: Type) -> usize {
        let slot = self.locals.len();
        let hidden = (slot >= FEW).then(|| self.by_name.insert(name.to_string(), slot)).flatten();
        self.locals.push(Local {
            name: name.clone(),
            ty,
            mutable: false,
            used: false,
            drawn_at: None,
            captured: None,
            hidden,
        });
        self.slots = self.slots.max(slot + 1);
        slot
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let early = || self.locals[..self.locals.len().min(FEW)].iter().rposition(|local| local.name == name);
        self.by_name.get(name).copied().or_else(early).filter(|_| name != "_")
    }

    /// Ends the variables from a slot on.
    fn end(&mut self, first: usize) {
        for local in self.locals.iter().skip(first.max(FEW)).rev() {
            match local.hidden {
                Some(slot) => self.by_name.insert(local.name.to_string(), slot),
                None => self.by_name.remove(local.name.as_str()),
            };
        }
        self.locals.truncate(first);
    }
}

impl Reads {
    /// Adds what the routines that it calls read.
    pub fn with_calls(&self, routines: &[Self]) -> Self {
        let callees = || self.calls.iter().map(|&callee| &routines[callee]);
        Self {
            code: self.code || callees().any(|callee| callee.code),
            state: self.state || callees().any(|callee| callee.state),
            calls: self.calls.clone(),
        }
    }
}

pub fn close_over_calls(mut routines: Vec<Reads>) -> Vec<Reads> {
    let mut callers = vec![Vec::new(); routines.len()];
    for (caller, reads) in routines.iter().enumerate() {
        reads.calls.iter().for_each(|&callee| callers[callee].push(caller));
    }
    let mut pending: Vec<_> = (0..routines.len()).collect();
    while let Some(callee) = pending.pop() {
        let Reads { code, state, .. } = routines[callee];
        for &caller in &callers[callee] {
            let reads = &mut routines[caller];
            if code && !reads.code || state && !reads.state {
                (reads.code, reads.state) = (reads.code || code, reads.state || state);
                pending.push(caller);
            }
        }
    }
    routines
}

impl Checker<'_> {
    /// Checks something whose variables end with it.
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let (outer, errors) = (self.scope.locals.len(), self.errors.len());
        let checked = check(self);
        let ended = self.end_scope(outer, checked.is_ok() && self.errors.len() == errors);
        ended.and(checked)
    }

    /// Ends the variables from a slot on. If all else is well, a generator's variable must have been used.
    fn end_scope(&mut self, first: usize, is_faultless: bool) -> Checked<()> {
        self.doubt_unused_captures(first);
        let (outer, ended) = self.scope.locals.split_at(first);
        let unused = ended.iter().filter(|local| is_faultless && !local.used && !local.name.starts_with('_'));
        let fault =
            unused.filter_map(|local| Some((local.drawn_at?, &local.name))).next().map(|(span, name)| {
                self.error(span, format!("`{name}` is a new variable here, and nothing uses it"))
                    .suggest(name, outer.iter().map(|local| local.name.as_str()))
                    .help("write `_` if that is meant")
            });
        self.scope.end(first);
        fault.map_or(Ok(()), Err)
    }

    /// Notes that something here edits the function or the pass's state.
    pub(super) fn act(&mut self, span: Span, what: impl Display) -> Checked<()> {
        self.scope.effects += 1;
        if self.scope.may_act {
            return Ok(());
        }
        Err(self
            .error(span, format!("{what}, which is not allowed in a function or a condition"))
            .help("only an action, a pass and the `do` of a rule may change anything"))
    }
}
