//! The public API. Whatever is here is promised for good, so it stays small.

use std::path::PathBuf;

use crate::diagnostic::{Diagnostic, Source};
use crate::driver::{self, Options, Pipeline};
use crate::language::RuleFile;
use crate::mir::Module;
use crate::stack::with_stack_of;

/// Enough for all that does not make room for itself.
const STACK_BYTES: usize = 4 << 20;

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
/// let output = passes.apply("f.mir", mir).map_err(|mut messages| messages.remove(0))?;
/// assert!(!output.mir.contains("MOV32ri"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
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

    /// Names a shipped target or a target file. Otherwise the input must show its target, as for the command. A file
    /// that its `# TARGET:` line names is looked for beside `name`, and above it.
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

    /// Keeps an opcode that the target lacks, as an instruction with side effects. Otherwise it is an error.
    #[must_use]
    pub fn allow_unknown(self) -> Self {
        Self { options: Options { allow_unknown: true, ..self.options }, ..self }
    }

    /// After each pass, verifies the code, checks that it kept its values, and that debug information made no difference.
    /// Where the check of values cannot decide, the output has a note.
    #[must_use]
    pub fn checked(self) -> Self {
        Self { options: Options { verify: true, validate: true, check_debug: true, ..self.options }, ..self }
    }

    /// Runs the passes on the text of a MIR file, which messages call `name`. It uses one thread, whose stack may be small,
    /// and reads the rule and target files anew.
    ///
    /// The limits on size and work are the command's defaults, and messages name its flags. None bounds the memory that a
    /// rule file takes in all. While it parses a rule file of yours it sets `pest`'s call limit, which holds for the whole
    /// process, and then clears that. A `pest` parser of yours that starts on another thread meanwhile may fail with "call limit reached".
    ///
    /// # Errors
    /// If a rule file, the target or the input is faulty, a pass refuses the input, or a check fails. The list starts with
    /// at least one error, and ends with the warnings and notes that may explain it. Each is a [`std::error::Error`].
    pub fn apply(&self, name: &str, mir: &str) -> Result<Output, Vec<Diagnostic>> {
        let mut messages = Vec::new();
        match with_stack_of(STACK_BYTES, || self.run(name, mir, &mut messages)) {
            Ok(mir) => Ok(Output { mir, messages }),
            Err(errors) => Err([errors, messages].concat()),
        }
    }

    fn run(&self, name: &str, mir: &str, messages: &mut Vec<Diagnostic>) -> Result<String, Vec<Diagnostic>> {
        let single = |error| vec![error];
        let files = RuleFile::open_all(&self.rules).map_err(single)?;
        let module = Module::read(Source::new(name, mir.trim_start_matches('\u{feff}'))).map_err(single)?;
        messages.extend(module.warning_if_empty());
        let named = self.target.as_deref().map(driver::find_target).transpose().map_err(single)?;
        let mut keep = |note| messages.push(note);
        let target = driver::choose_target(&module, name.as_ref(), named, driver::family(&files), &mut keep);
        let pipeline = Pipeline::new(&files, target.map_err(single)?, &self.settings, self.options.clone())?;
        let applied = pipeline
            .apply(&module, 1)
            .map_err(|failure| [vec![failure.diagnostic], failure.messages].concat())?;
        messages.extend(applied.messages);
        Ok(applied.mir)
    }
}
