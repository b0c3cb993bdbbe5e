//! The public API. Whatever is here is promised for good, so it stays small.

use std::path::PathBuf;

use crate::diagnostic::{Diagnostic, Source};
use crate::driver::{self, Options, Pipeline};
use crate::language::RuleFile;
use crate::mir::{Module, detect_target, for_release};

/// Passes to run on MIR, as `ruleng apply` does.
///
/// ```
/// let mir = "
/// name: f
/// tracksRegLiveness: true
/// body: |
///   bb.0:
///     %0:gr32 = MOV32ri 1
///     RET64
/// ";
/// let passes = ruleng::Passes::new(["examples/dead-code"]).target("x86-64").checked();
/// let output = passes.apply("f.mir", mir).unwrap();
/// assert!(!output.mir.contains("MOV32ri"));
/// ```
#[derive(Clone, Debug)]
pub struct Passes {
    rules: Vec<PathBuf>,
    target: Option<String>,
    settings: Vec<(String, String)>,
    options: Options,
}

/// What [`Passes::apply`] gives when it succeeds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// The rewritten MIR.
    pub mir: String,
    /// Warnings and notes.
    pub messages: Vec<Diagnostic>,
}

impl Passes {
    /// Takes rule files, or names of shipped passes, in the order in which they are to run.
    pub fn new(rules: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let rules = rules.into_iter().map(Into::into).collect();
        Self { rules, target: None, settings: Vec::new(), options: Options::default() }
    }

    /// Names a shipped target or a target file. Otherwise the input must show its target.
    #[must_use]
    pub fn target(self, name: impl Into<String>) -> Self {
        Self { target: Some(name.into()), ..self }
    }

    /// Gives a `param` of the passes a value.
    #[must_use]
    pub fn set(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.push((name.into(), value.into()));
        self
    }

    /// After each pass, verifies the code, checks that it kept its values, and that debug information made no difference.
    #[must_use]
    pub fn checked(self) -> Self {
        Self { options: Options { verify: true, validate: true, check_debug: true, ..self.options }, ..self }
    }

    /// Runs the passes on the text of a MIR file, which messages call `name`. It uses one thread.
    ///
    /// # Errors
    /// If a rule file, the target or the input is faulty, a pass refuses the input, or a check fails.
    pub fn apply(&self, name: &str, mir: &str) -> Result<Output, Vec<Diagnostic>> {
        let single = |error| vec![error];
        let files = RuleFile::open_all(&self.rules).map_err(single)?;
        let module = Module::read(Source::new(name, mir.trim_start_matches('\u{feff}'))).map_err(single)?;
        let found = match &self.target {
            Some(name) => {
                driver::find_target(name).and_then(|it| for_release(&module, it)).map(|it| (it, None))
            }
            None => detect_target(&module, driver::family(&files)),
        };
        let (target, note) = found.map_err(single)?;
        let pipeline = Pipeline::new(&files, target, &self.settings, self.options.clone())?;
        let applied = pipeline.apply(&module, 1, &|| ()).map_err(|failure| vec![failure.diagnostic])?;
        Ok(Output {
            mir: module.assemble(&applied.functions),
            messages: note.into_iter().chain(applied.messages).collect(),
        })
    }
}
