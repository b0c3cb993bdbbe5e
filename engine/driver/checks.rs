//! The checks of one function after each pass: `--verify`, `--validate` and `--check-debug`.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Pipeline;
use super::blame::Blame;
use crate::analysis::Analysed;
use crate::checkers::equiv::{Checker, Reason, Verdict};
use crate::checkers::{Scope, errors};
use crate::diagnostic::{Diagnostic, Severity, Source};
use crate::language::{Failure, Program, Run, RunOptions, point_at};
use crate::mir::{Function, InstrId, function_text, instr_text, is_debug_clause};
use crate::target::PhysReg;

/// How the warning about a fault of the input starts.
pub const INVALID_INPUT: &str = "the input is not valid";

pub struct Checks<'a> {
    pipeline: &'a Pipeline,
    source: Arc<Source>,
    checker: Option<&'a Checker<'a>>,
    /// The implicit operands that the input lacks, as some of `llc`'s does. None if it has other errors, since a
    /// fault after a pass then says nothing about the pass.
    omitted: Option<FxHashSet<PhysReg>>,
}

impl<'a> Checks<'a> {
    /// Verifies the input. Its first fault is only a warning, since hand-written tests often have some.
    pub fn start(
        pipeline: &'a Pipeline,
        checker: Option<&'a Checker<'a>>,
        code: &mut Analysed,
        messages: &mut Vec<Diagnostic>,
    ) -> Self {
        let source = code.function().source.clone();
        let scope = if pipeline.options.verify { Scope::All } else { Scope::Essentials };
        let errors = errors(code, scope);
        let (omitted, fault) = (errors.only_omissions(), errors.first_error(code, &source));
        let fault = fault.filter(|_| !(pipeline.options.allow_omissions && omitted.is_some()));
        let checks = Self { pipeline, source, checker, omitted };
        let warning = |fault: Diagnostic| fault.recast(Severity::Warning, INVALID_INPUT);
        messages.extend(fault.map(|fault| warning(fault).help("`ruleng verify` lists every fault")));
        checks
    }

    pub fn need_original(&self) -> bool {
        self.pipeline.options.validate || self.pipeline.options.check_debug
    }

    /// Gives a note if the values could be neither proved nor refuted.
    pub fn after(
        &self,
        pass: &Program,
        before: Option<&Function>,
        code: &mut Analysed,
        run: &Run,
    ) -> Result<Option<Diagnostic>, Failure> {
        if self.pipeline.options.verify {
            self.verify(pass, code)?;
        }
        let Some(before) = before else { return Ok(None) };
        if self.pipeline.options.check_debug {
            self.check_debug(pass, before, code.function())?;
        }
        self.checker.map_or(Ok(None), |checker| self.validate(checker, pass, before, code.function(), run))
    }

    fn verify(&self, pass: &Program, code: &mut Analysed) -> Result<(), Failure> {
        if let Some(omitted) = &self.omitted
            && let Some(fault) = errors(code, Scope::All).excusing(omitted).first_error(code, &self.source)
        {
            return Err(Failure::of_pass(fault.recast(Severity::Error, &format!("after {}", pass.name))));
        }
        code.compare_with_fresh().map_err(|difference| {
            let message = format!(
                "after {}, an analysis of `{}` is stale: {difference}",
                pass.name,
                code.function().name
            );
            Failure::of_pass(Diagnostic::error(message).help("this is a fault of ruleng, not of the pass"))
        })
    }

    fn validate(
        &self,
        checker: &Checker,
        pass: &Program,
        before: &Function,
        after: &Function,
        run: &Run,
    ) -> Result<Option<Diagnostic>, Failure> {
        match checker.compare(before, after) {
            Verdict::Same => Ok(None),
            Verdict::Unknown(reason) => {
                let message =
                    format!("`{}` could not be validated after {}: {}", before.name, pass.name, reason.text);
                Ok(Some(self.explain(Diagnostic::note(message), &reason, before, after)))
            }
            Verdict::Differs(reason) => {
                let message =
                    format!("{} changed what `{}` computes: {}", pass.name, before.name, reason.text);
                let error = self.explain(Diagnostic::error(message), &reason, before, after);
                let error = error.help(
                    "opcodes are not interpreted, so a rewrite that is right by algebra is reported too",
                );
                let blame = Blame { pipeline: self.pipeline, checker, pass, before, after, run };
                Err(Failure::of_pass(blame.add_to(error)))
            }
        }
    }

    fn explain(
        &self,
        mut diagnostic: Diagnostic,
        reason: &Reason,
        before: &Function,
        after: &Function,
    ) -> Diagnostic {
        if let Some(offset) = reason.before.and_then(|id| before.instr(id).offset) {
            diagnostic = point_at(diagnostic, &self.source, offset, "it shows here");
        }
        let rewritten = reason.after.map(|id| instr_text(after, &self.pipeline.target, id));
        rewritten
            .into_iter()
            .fold(diagnostic, |diagnostic, text| diagnostic.help(format!("the output has `{text}`")))
    }

    fn check_debug(&self, pass: &Program, before: &Function, after: &Function) -> Result<(), Failure> {
        let options =
            RunOptions { timed: false, trace: false, explain: None, ..self.pipeline.options.run.clone() };
        let (plain, _) = self.pipeline.rerun(pass, without_debug(before.clone()), options)?;
        let [with, without] = [after.clone(), plain]
            .map(|function| function_text(&without_debug(function), &self.pipeline.target));
        let Some((with, without)) = with.lines().zip(without.lines()).find(|(with, without)| with != without)
        else {
            return Ok(());
        };
        let error = Diagnostic::error(format!(
            "debug information changes what {} makes of `{}`",
            pass.name, before.name
        ))
        .help(format!("with it:    {}", with.trim()))
        .help(format!("without it: {}", without.trim()));
        Err(Failure::of_pass(point_at(error, &self.source, before.offset, "")))
    }
}

pub fn without_debug(mut function: Function) -> Function {
    let all: Vec<InstrId> = function.blocks().flat_map(|block| function.all_instrs(block)).collect();
    for id in all {
        let mut extras = function.instr(id).extras.clone();
        extras
            .iter_mut()
            .for_each(|it| it.clauses.retain(|&clause| !is_debug_clause(function.texts.get(clause))));
        extras.take_if(|it| **it == Default::default());
        match function.instr(id).is_debug() {
            true => function.erase(id),
            false => function
                .edit(id, |instr| (instr.location, instr.debug_number, instr.extras) = (None, None, extras)),
        }
    }
    function.substitutions.clear();
    function
}
