//! Runs passes over the functions of a module, with the checks that were asked for.

use std::sync::Arc;

use crate::analysis::Analysed;
use crate::diagnostic::Diagnostic;
use crate::language::{self, Failure, Limits, Program, RuleFile, Run};
use crate::mir::{Function, Module, map_functions};
use crate::target::Target;

/// Passes, checked against one target, in the order in which they run.
pub struct Pipeline {
    pub passes: Vec<Program>,
    pub target: Arc<Target>,
    pub options: Options,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub limits: Limits,
    /// Treat an opcode that the target lacks as one with side effects, not as an error.
    pub allow_unknown: bool,
}

/// The output of a run that succeeded.
pub struct Applied {
    pub mir: String,
    pub warnings: Vec<Diagnostic>,
}

impl Pipeline {
    /// `settings` are the `NAME=VALUE` pairs for the passes' parameters.
    pub fn new(
        files: &[RuleFile],
        target: Arc<Target>,
        settings: &[(String, String)],
        options: Options,
    ) -> Result<Self, Vec<Diagnostic>> {
        let passes = files
            .iter()
            .map(|file| language::check(file, &target, settings))
            .collect::<Result<Vec<_>, _>>()?;
        if let Some(library) = passes.iter().find(|program| program.strategy.is_none()) {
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
        Ok(Self { passes, target, options })
    }

    /// Of several failures, that of the first function in the file is given.
    pub fn apply(&self, module: &Module, jobs: usize) -> Result<Applied, Failure> {
        let results = map_functions(module, jobs, || (), |(), index| self.apply_to(module, index));
        let (texts, warnings): (Vec<_>, Vec<_>) = results.into_iter().collect::<Result<_, _>>()?;
        Ok(Applied { mir: module.assemble(texts), warnings: warnings.into_iter().flatten().collect() })
    }

    fn apply_to(&self, module: &Module, index: usize) -> Result<(String, Vec<Diagnostic>), Failure> {
        let mut warnings = Vec::new();
        let function = self
            .read(module, index, &mut warnings)
            .map_err(|diagnostic| Failure { diagnostic, of_input: true })?;
        let mut code = Analysed::new(function, self.target.clone());
        if code.function().entry().is_some() {
            for pass in &self.passes {
                let Run { warnings: more, .. } =
                    language::run(pass, &mut code, module.source(), self.options.limits)?;
                warnings.extend(more);
            }
        }
        let mut text = String::new();
        module.print_function(code.function(), &self.target, &mut text);
        Ok((text, warnings))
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
                .diagnostic(Diagnostic::error, module.source(), &self.target)
                .help("`--allow-unknown` keeps it, as an instruction with side effects")),
            _ => Ok(function),
        }
    }
}
