//! The checker: resolves names against the imports and the target, checks types and effects, and builds the
//! [`Program`]. It reports the faults of every definition, not only of the first.

mod call;
mod clause;
mod declare;
mod doubts;
mod expr;
mod fact;
mod operator;
mod pattern;
mod recursion;
mod scope;
mod spellings;
mod stmt;
mod template;

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::builtins::Builtin;
use super::files::{Files, RuleFile};
use super::program::{
    Body, Clause, Code, Definition, Expr, Global, Header, OpcodePattern, Program, Routine, Trees,
};
use super::syntax::ast::{self, GlobalKind, RoutineKind, Span};
use super::types::{Kind, Signature, Type};
use super::value::{Frozen, Value};
use crate::diagnostic::Diagnostic;
use crate::limits::EXPRESSIONS;
use crate::target::Target;
use declare::Declarations;
use scope::{Reads, Scope};

const ERRORS_SHOWN: usize = 100;

type Checked<T> = Result<T, Diagnostic>;
type Typed = (Expr, Type);

/// Checks a rule file against a target. `settings` override the `param`s that they name.
pub fn check(
    root: &RuleFile,
    target: &Target,
    settings: &[(String, String)],
) -> Result<Program, Vec<Diagnostic>> {
    let files = Files::gather(root, &target.info().family).map_err(|error| vec![error])?;
    check_files(&files, target, settings)
}

pub(super) fn check_files(
    files: &Files,
    target: &Target,
    settings: &[(String, String)],
) -> Result<Program, Vec<Diagnostic>> {
    let mut checker = Checker {
        target,
        files,
        declared: Declarations::default(),
        builtins: FxHashMap::with_capacity_and_hasher(100, Default::default()),
        scope: Scope::default(),
        size: 0,
        roots: Vec::new(),
        choices: Vec::new(),
        errors: Vec::new(),
        doubts: Vec::new(),
    };
    checker.check_family().map_err(|error| vec![error])?;
    super::with_stack_for_trees(|| {
        checker.declare_all();
        let program = checker.errors.is_empty().then(|| checker.program(settings));
        program.filter(|_| checker.errors.is_empty()).ok_or(checker.errors)
    })
}

struct Checker<'a> {
    target: &'a Target,
    files: &'a Files<'a>,
    declared: Declarations<'a>,
    /// The signatures of the built-ins that have been looked up so far, by the first of each name.
    builtins: FxHashMap<*const Builtin, Vec<call::Candidate>>,
    /// The definition that is being checked.
    scope: Scope,
    /// Counts the expressions that have been checked.
    size: usize,
    roots: Vec<usize>,
    choices: Vec<Vec<(usize, Span)>>,
    errors: Vec<Diagnostic>,
    doubts: Vec<Diagnostic>,
}

impl Checker<'_> {
    fn check_family(&self) -> Checked<()> {
        let (root, info) = (self.files.get(0), self.target.info());
        if let Some(second) = root.syntax().passes.get(1) {
            return Err(self.error(second.name.span, "a file holds one pass"));
        }
        match root.families() {
            families @ [first, ..] if families.iter().all(|family| *family.text != info.family) => {
                let message =
                    format!("this pass is not for {}, whose family is `{}`", info.name, info.family);
                Err(self.error(first.span, message))
            }
            _ => Ok(()),
        }
    }

    fn program(&mut self, settings: &[(String, String)]) -> Program {
        let (mut routines, definitions, reads): (Vec<_>, Vec<_>, Vec<_>) =
            (0..self.declared.routines.len()).map(|index| self.routine(index)).collect();
        let pass = self.files.get(0).syntax().passes.first();
        let strategy = pass.map(|pass| self.strategy(pass));
        self.roots.append(&mut self.scope.reads.calls);
        let reads = scope::close_over_calls(reads);
        for ((routine, definition), reads) in routines.iter().zip(&definitions).zip(&reads) {
            if definition.cached && reads.state {
                self.errors.push(self.error(routine.span, "a cached function cannot read state"));
            }
        }
        let strategic = self.roots.len();
        let (mut globals, mut initials): (Vec<_>, Vec<_>) =
            (0..self.declared.globals.len()).map(|index| self.global(index, settings, &reads)).collect();
        self.load_facts(&mut globals, &mut initials);
        for index in recursion::recurring(&definitions, &self.roots[strategic..]) {
            routines[index].may_recur = true;
        }
        let parameters = self.declared.globals.iter().filter(|global| global.kind == GlobalKind::Param);
        let header = Header {
            name: pass.map_or(&*self.files.get(0).source.name, |pass| &pass.name.text).to_owned(),
            replaces: pass.and_then(|pass| Some(first_run_bare(&pass.replaces.as_ref()?.text))),
            is_library: pass.is_none(),
            parameters: parameters.map(|global| global.syntax.name.text.to_string()).collect(),
            schema: std::mem::take(&mut self.declared.schema),
            routines,
            globals,
        };
        let (roots, choices) = (std::mem::take(&mut self.roots), std::mem::take(&mut self.choices));
        let unused = self.declared.globals.iter().filter(|global| !global.used);
        let unnamed = unused.map(|global| global.syntax.name.clone()).collect();
        let strategy = strategy.unwrap_or_default();
        let doubts = std::mem::take(&mut self.doubts);
        let trees = Trees { definitions, initials, strategy, roots, choices, unnamed, doubts };
        Program {
            sources: self.files.sources(),
            doubts: self.files.doubtful_copies().collect(),
            header,
            code: Code::Trees(trees),
        }
    }

    fn routine(&mut self, index: usize) -> (Routine, Definition, Reads) {
        let declared = self.declared.routines[index].clone();
        let (syntax, kind) = (declared.implementation, declared.syntax.kind);
        let debug = syntax.is("debug");
        self.scope = Scope::new(syntax.name.span.file, debug);
        let Signature { parameters, result } = &*declared.signature;
        for (name, ty) in declared.parameter_names.iter().zip(parameters) {
            self.scope.bind(name, ty.clone());
        }
        let mut outline = Vec::new();
        let code = syntax.code.as_ref().map(|code| code.unpack());
        let conditions = code.as_ref().map_or(&[][..], |code| &code.conditions).iter().map(|clause| {
            outline.push((clause.span(), self.scope.locals.len()));
            self.clause(clause)
        });
        let conditions = all(conditions);
        let named = self.scope.locals.iter().filter(|_| !outline.is_empty());
        let variables = named.map(|local| local.name.clone()).collect();
        let checked = conditions.and_then(|conditions| {
            let Some(ast::Code { body, .. }) = code.as_deref() else {
                let message = format!("nothing overrides this hook for {}", self.target.info().name);
                return Err(self.error(syntax.name.span, message));
            };
            let result = if kind == RoutineKind::Rule { Kind::Nothing.into() } else { result.clone() };
            (self.scope.may_act, self.scope.result) = (kind != RoutineKind::Fn, Some(result.clone()));
            let body =
                if result.kind == Kind::Nothing { self.effect(body)?.0 } else { self.expect(body, &result)? };
            Ok((conditions, body))
        });
        let (conditions, expr) = self.recover(checked).unwrap_or_default();
        self.doubt_unused_captures(0);
        let opcodes = match conditions.first() {
            Some(Clause::Match(Expr::Local(0), patterns, _)) if !parameters.is_empty() => {
                match &patterns[0].opcode {
                    OpcodePattern::Among(test) => Some(test.clone()),
                    OpcodePattern::Dynamic(_) => None,
                }
            }
            _ => None,
        };
        let (name, span, cached) = (syntax.name.text.to_string(), syntax.name.span, syntax.is("cached"));
        let body = Body { slots: self.scope.slots, expr };
        let reads = std::mem::take(&mut self.scope.reads);
        let calls = reads.calls.clone();
        let bulky_parameters = parameters.iter().map(|ty| self.is_bulky(ty)).collect();
        let is_guarded = kind == RoutineKind::Rule && parameters.first().is_some_and(may_be_removed);
        let size = self.scope.size;
        let routine = Routine { name, span, kind, debug, may_recur: false, opcodes };
        (
            routine,
            Definition {
                cached,
                bulky_parameters,
                is_guarded,
                size,
                conditions,
                outline,
                variables,
                calls,
                body,
            },
            reads,
        )
    }

    /// An `ensure` is written first, as a part of the pass's contract, and checked last.
    fn strategy(&mut self, pass: &ast::Pass) -> Body {
        self.scope = Scope::new(0, false);
        self.scope.may_act = true;
        let (mut steps, mut promises) = (Vec::new(), Vec::new());
        for statement in &pass.body {
            let checked = match statement {
                ast::Stmt::Demand { span, at_end, violation, message } => {
                    self.demand(*span, violation, message, !at_end)
                }
                other => self.statement(other).map(|(step, _)| step),
            };
            match (statement, self.recover(checked)) {
                // After a faulty `let`, every use of its name would be an error too.
                (ast::Stmt::Bind { .. }, None) => break,
                (ast::Stmt::Demand { at_end: true, .. }, step) => promises.extend(step),
                (_, step) => steps.extend(step),
            }
        }
        steps.append(&mut promises);
        Body { slots: self.scope.slots, expr: Expr::Block(steps) }
    }

    fn global(&mut self, index: usize, settings: &[(String, String)], reads: &[Reads]) -> (Global, Body) {
        let global = self.declared.globals[index].clone();
        let (name, is_state) = (&global.syntax.name, global.is_state());
        self.scope = Scope::new(name.span.file, global.kind == GlobalKind::DebugState);
        let checked = match (&global.syntax.default, Value::empty(&global.ty)) {
            (Some(value), _) => self.expect(value, &global.ty),
            (None, Some(empty)) if is_state => Ok(Expr::of(empty)),
            (None, _) if global.kind == GlobalKind::Fact => Ok(Expr::Nothing),
            (None, _) => Err(self.error(name.span, format!("`{}` needs a value", name.text))),
        };
        let expr = self.recover(checked).unwrap_or_default();
        let reads = self.scope.reads.with_calls(reads);
        self.roots.extend(&reads.calls);
        if reads.state || (reads.code && !is_state) {
            let what = if reads.state { "state" } else { "the function" };
            self.errors
                .push(self.error(name.span, format!("the value of `{}` cannot depend on {what}", name.text)));
        }
        let value = OnceLock::new();
        let setting = settings.iter().rfind(|(key, _)| key.replace('-', "_") == *name.text);
        if let (GlobalKind::Param, Some((_, text))) = (global.kind, setting) {
            let set = self.setting(name, text, &global.ty);
            self.recover(set).map(|set| value.set(Frozen::new(set)));
        }
        let checked = Global { is_state, is_bulky: self.is_bulky(&global.ty), value, deferred: None };
        (checked, Body { slots: self.scope.slots, expr })
    }

    /// Notes an error and goes on.
    fn recover<T>(&mut self, checked: Checked<T>) -> Option<T> {
        let error = match checked {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        // Past the limit on expressions, every one is refused alike.
        let is_repeated = self.errors.last().is_some_and(|last| last.message() == error.message());
        if !self.has_given_up() && (!is_repeated || self.size <= EXPRESSIONS.get()) {
            self.errors.push(error);
            self.errors.extend(self.has_given_up().then(|| Diagnostic::note("there may be more errors")));
        }
        None
    }

    /// Advice on an error can take a look at every name.
    fn has_given_up(&self) -> bool {
        self.errors.len() >= ERRORS_SHOWN
    }

    fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(&self.files.get(span.file).source, span.range())
    }

    fn mismatch(&self, span: Span, wanted: impl std::fmt::Display, found: &Type) -> Diagnostic {
        let error = self.error(span, format!("expected {wanted}, but this is {found}"));
        advise_on_types(error, [found])
    }
}

/// Gathers results in a vector with no room to spare, where `collect` would leave room for at least four.
#[inline]
fn all<T>(results: impl Iterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    let mut found = Vec::with_capacity(results.size_hint().0);
    for result in results {
        found.push(result?);
    }
    Ok(found)
}

/// Adds the usual ways out when a value of one of these types does not fit.
fn advise_on_types<'t>(error: Diagnostic, types: impl IntoIterator<Item = &'t Type>) -> Diagnostic {
    let advice = types.into_iter().find_map(|ty| match ty.kind {
        Kind::Optional => Some(format!("this {ty} may be missing: use `some x = ...`, `?? default` or `!`")),
        Kind::Operand => Some(
            "for what an operand holds, use `reg(x)` or `int(x)`, or match `?x:reg` or `?x:int`".to_owned(),
        ),
        _ => None,
    });
    advice.into_iter().fold(error, Diagnostic::help)
}

fn may_be_removed(ty: &Type) -> bool {
    match ty.kind {
        Kind::Optional => ty.parts.iter().any(may_be_removed),
        _ => matches!(ty.kind, Kind::Instr | Kind::Block | Kind::Variable(_)),
    }
}

/// `NAME,0` is the first run of an LLVM pass, as `NAME` is, and must compare equal to it.
fn first_run_bare(pass: &str) -> String {
    pass.split_once(',').filter(|(_, run)| run.parse() == Ok(0)).map_or(pass, |(name, _)| name).to_owned()
}
