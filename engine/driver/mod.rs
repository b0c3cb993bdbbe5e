//! Runs passes over the functions of a module, with the checks that were asked for.

mod blame;
mod case_lines;
mod checks;
pub mod nearby;
mod stats;
mod targets;
#[cfg(test)]
mod tests;
mod trace;

use std::sync::Arc;

use crate::analysis::{Analysed, Spare};
use crate::checkers::equiv::Checker;
use crate::diagnostic::Diagnostic;
use crate::language::{self, Failure, Program, RuleFile, Run, RunOptions, Runner};
use crate::mir::{Function, Jobs, Module, Worker, for_each_function_with};
use crate::target::Target;
pub use case_lines::CaseLines;
use checks::Checks;
pub use checks::INVALID_INPUT;
#[cfg(any(test, feature = "internals"))]
pub use checks::without_debug;
pub use stats::Stats;
pub use targets::{choose_target, family, find_target, split_release};
pub use trace::Step;

/// A pass may have failed for giving warnings without end.
const MESSAGES_BEFORE_FAILURE: usize = 20;

/// Passes, checked against one target, in the order in which they run.
pub struct Pipeline {
    pub passes: Vec<Program>,
    pub target: Arc<Target>,
    pub options: Options,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub run: RunOptions,
    /// Treat an opcode that the target lacks as one with side effects, not as an error.
    pub allow_unknown: bool,
    /// Do not warn of input that only lacks implicit operands, as some that `llc` writes does.
    pub allow_omissions: bool,
    /// After each pass, run the verifier, and compare every analysis with one made from scratch.
    pub verify: bool,
    /// After each pass, check that the function computes the same values as before it.
    pub validate: bool,
    /// Run each pass without debug information too, and compare the code.
    pub check_debug: bool,
    /// Values for those passes that have parameters of these names. A setting comes first.
    pub offered: Vec<(String, String)>,
    /// Run on these functions only. If empty, run on all.
    pub functions: Vec<String>,
}

/// The output of a run that succeeded, for a module or for one function.
#[derive(Default)]
pub struct Applied {
    pub mir: String,
    /// Warnings and notes.
    pub messages: Vec<Diagnostic>,
    pub stats: Stats,
    /// Empty unless a trace was asked for.
    pub trace: Vec<Step>,
}

impl Applied {
    /// Adds what came later in the file.
    pub fn absorb(&mut self, later: Self) {
        self.mir += &later.mir;
        self.messages.extend(later.messages);
        self.stats.absorb(later.stats);
        self.trace.extend(later.trace);
    }
}

/// Looks at the finished function of this index, on the thread that worked on it.
pub type Look<'a, T> = dyn Fn(usize, &mut Analysed, &Applied) -> Result<T, Diagnostic> + Sync + 'a;

/// What the work on one function leaves for the next on the same thread.
struct Tools<'p> {
    /// One for each pass, with what it has compiled.
    runners: Vec<Runner<'p>>,
    database: Option<Spare>,
}

impl Pipeline {
    /// `settings` are the `NAME=VALUE` pairs for the passes' parameters.
    pub fn new(
        files: &[RuleFile],
        target: Arc<Target>,
        settings: &[(String, String)],
        options: Options,
    ) -> Result<Self, Vec<Diagnostic>> {
        let all_settings = [&options.offered[..], settings].concat();
        let passes = files
            .iter()
            .map(|file| language::load(file, &target, &all_settings, &options.run))
            .collect::<Result<Vec<_>, _>>()?;
        if let Some(library) = passes.iter().find(|program| program.is_library) {
            let error = Diagnostic::error("this file has no `pass`").at(&library.sources[0], 0..0);
            return Err(vec![error.help("it can only be imported")]);
        }
        let parameters: Vec<_> =
            passes.iter().flat_map(|pass| &pass.parameters).map(|name| name.replace('_', "-")).collect();
        if let Some((name, _)) =
            settings.iter().find(|(name, _)| !parameters.contains(&name.replace('_', "-")))
        {
            let error = Diagnostic::error(format!("no pass has a parameter `{name}`"));
            return Err(vec![error.suggest(name, parameters.iter().map(String::as_str))]);
        }
        let rules = || {
            passes
                .iter()
                .flat_map(|pass| &pass.routines)
                .filter(|it| it.is_rule())
                .map(|rule| rule.name.as_str())
        };
        if let Some(name) = options.run.explain.as_ref().filter(|name| rules().all(|rule| rule != *name)) {
            return Err(vec![
                Diagnostic::error(format!("no pass has a rule `{name}`")).suggest(name, rules()),
            ]);
        }
        Ok(Self { passes, target, options })
    }

    /// Holds the whole result in memory.
    pub fn apply(&self, module: &Module, jobs: impl Into<Jobs>) -> Result<Applied, Failure> {
        self.apply_taking(module, jobs.into(), &mut |_| Ok(()))
    }

    /// The same, but `take` sees each function's result first, and may remove parts of it.
    pub fn apply_taking(
        &self,
        module: &Module,
        jobs: Jobs,
        take: &mut (dyn FnMut(&mut Applied) -> Result<(), Diagnostic> + Send),
    ) -> Result<Applied, Failure> {
        let mut all = Applied { mir: module.print_ir().collect(), ..Applied::default() };
        self.stream(module, jobs, &|_, _, _| Ok(()), &mut |mut applied, ()| {
            take(&mut applied)?;
            all.absorb(applied);
            Ok(())
        })?;
        Ok(all)
    }

    /// Gives `sink` the result for each function and what `look` saw in it, in the order of the file, up to the first that fails.
    pub fn stream<T: Send>(
        &self,
        module: &Module,
        jobs: Jobs,
        look: &Look<T>,
        sink: &mut (dyn FnMut(Applied, T) -> Result<(), Diagnostic> + Send),
    ) -> Result<(), Failure> {
        for name in &self.options.functions {
            module.require_function(name).map_err(Failure::of_input)?;
        }
        let checker = self
            .options
            .validate
            .then(|| Checker::new(&self.target))
            .transpose()
            .map_err(Failure::of_input)?;
        let checker = checker.as_ref();
        let new_worker = || -> Worker<_, _> {
            let runners = self.passes.iter().map(|pass| Runner::new(pass, self.options.run.clone()));
            let mut tools = Tools { runners: runners.collect(), database: None };
            Box::new(move |index| {
                let (applied, mut code) = self.apply_to(&mut tools, module, index, checker)?;
                let seen = look(index, &mut code, &applied).map_err(Failure::of_input)?;
                tools.database = code.into_spare();
                Ok((applied, seen))
            })
        };
        for_each_function_with(module, 0..module.function_count(), jobs, new_worker, |(applied, seen)| {
            sink(applied, seen).map_err(Failure::of_input)
        })
    }

    fn apply_to(
        &self,
        tools: &mut Tools,
        module: &Module,
        index: usize,
        checker: Option<&Checker>,
    ) -> Result<(Applied, Analysed), Failure> {
        let Applied { mut messages, mut stats, mut trace, .. } = Applied::default();
        let function = self.read(module, index, &mut messages).map_err(Failure::of_input)?;
        let is_wanted = self.options.functions.is_empty() || self.options.functions.contains(&function.name);
        let source = function.source.clone();
        let mut code = Analysed::new(function, self.target.clone()).with_spare(tools.database.take());
        if is_wanted && code.function().entry().is_some() {
            let checks = Checks::start(self, checker, &mut code, &mut messages);
            for (number, pass) in self.passes.iter().enumerate() {
                let before = checks.need_original().then(|| code.function().clone());
                let runner = &mut tools.runners[number];
                let mut run = runner.run(&mut code, &source);
                let done = run.as_mut().unwrap_or(&mut runner.unfinished);
                trace.extend(Step::all(
                    std::mem::take(&mut done.trace),
                    pass,
                    &code.function().name,
                    &source,
                ));
                messages.append(&mut done.messages);
                stats.add(number, &done.rules, done.times);
                let explained = |failure| Failure {
                    rules: stats.by_pass().to_vec(),
                    trace: trace.iter().map(Step::to_string).collect(),
                    messages: messages[messages.len().saturating_sub(MESSAGES_BEFORE_FAILURE)..].to_vec(),
                    ..failure
                };
                let run = run.map_err(explained)?;
                let note = checks.after(pass, before.as_ref(), &mut code, &run).map_err(explained)?;
                messages.extend(note);
            }
        }
        let mut mir = String::new();
        module.print_function(code.function(), &self.target, &mut mir);
        Ok((Applied { mir, messages, stats, trace }, code))
    }

    /// Runs a pass apart from the real run, for a check.
    fn rerun(
        &self,
        pass: &Program,
        function: Function,
        options: RunOptions,
    ) -> Result<(Function, Run), Failure> {
        let source = function.source.clone();
        let mut code = Analysed::new(function, self.target.clone());
        let run = Runner::new(pass, options).run(&mut code, &source)?;
        Ok((code.into_function(), run))
    }

    fn read(
        &self,
        module: &Module,
        index: usize,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Function, Diagnostic> {
        let function = module.function(index, &self.target, warnings)?;
        match function.unknown_opcodes().first() {
            Some(unknown) if !self.options.allow_unknown => Err(unknown
                .diagnostic(Diagnostic::error, &self.target)
                .help("`--allow-unknown` keeps it, as an instruction with side effects")),
            _ => Ok(function),
        }
    }
}
