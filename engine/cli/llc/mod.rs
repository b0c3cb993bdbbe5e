//! `ruleng llc`: compiles with the user's `llc`, and lets rule files take over at points of its pipeline.

mod arguments;
mod expressions;
mod release;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use clap::Args;
use rustc_hash::FxHashSet;

use super::input::Options;
use super::output::{Output, report};
use super::passes::{PassOptions, Stopped};
use super::temporary::{self, Temporary};
use super::{Outcome, Status};
use crate::diagnostic::{Diagnostic, Source};
use crate::driver::{self, Pipeline};
use crate::language::{Program, RuleFile, RunOptions};
use crate::mir::{Module, detect_target};
use crate::target::{Fact, Target};
use arguments::{Arguments, allocates_fast, may_drop_passes, override_flags};
use release::Release;

const EXAMPLES: &str = "\
Examples:
  ruleng llc --rules my-coalesce.rules -- -O2 in.ll -o out.s
  ruleng llc --rules phi-elimination --rules two-address -- -filetype=obj in.ll
  ruleng llc --rules peephole.rules --after localstackalloc -- in.ll -o -";

/// One of the first passes of every pipeline. By then the IR names the triple and the CPU that the flags ask for.
const EARLY_PASS: &str = "pre-isel-intrinsic-lowering";
/// Mends what `llc` prints but does not read.
const REPAIR: &str = "llc/repair";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Llc {
    /// A rule file or a shipped pass, to run in place of the LLVM pass that it `replaces`. Give several in llc's order
    #[arg(long, required = true)]
    rules: Vec<PathBuf>,
    /// Run them after this LLVM pass, and replace none
    #[arg(long, value_name = "PASS")]
    after: Option<String>,
    /// A further pass that mends the MIR before each hand-over to llc, ahead of llc/repair
    #[arg(long, value_name = "RULES")]
    repair: Vec<PathBuf>,
    /// The llc to run [default: llc-22 if there is one, else llc]
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// Keep the MIR of each stage in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
    /// The arguments for llc
    #[arg(last = true, value_name = "LLC_ARGS")]
    arguments: Vec<String>,
    #[command(flatten)]
    passes: PassOptions,
}

/// A compile that has got some way through the pipeline.
struct Compile {
    llc: PathBuf,
    flags: Vec<String>,
    folder: PathBuf,
    stages: usize,
    /// The folder and the files in it, unless they are to be kept.
    scratch: Vec<Temporary>,
    has_run_rules: bool,
    /// The code so far.
    file: PathBuf,
    /// The pass that ran last, or that rules stood in for, and the passes attached to it that are still to run.
    done: Option<(String, Vec<String>)>,
    /// Each list is a pass and those that the target attaches to it. `llc` can resume only after all of them.
    attached: Vec<Vec<String>>,
    release: Release,
}

impl Llc {
    pub fn run(self) -> Outcome {
        Ok(Stopped::status(self.compile()))
    }

    fn compile(&self) -> Result<(), Stopped> {
        let files = RuleFile::open_all(&self.rules)?;
        let Arguments { flags, input, output } = Arguments::parse(&self.arguments)?;
        let cannot_keep = |error| Diagnostic::error(format!("cannot write the stages: {error}"));
        let (folder, scratch) = match &self.keep {
            Some(folder) => (folder.clone(), Vec::new()),
            None => {
                let made = Temporary::new(|| Ok(((), tempfile::tempdir()?.keep())));
                let ((), folder) = made.map_err(cannot_keep)?;
                (folder.path().to_owned(), vec![folder])
            }
        };
        std::fs::create_dir_all(&folder).map_err(cannot_keep)?;
        let mut compile = Compile {
            llc: self.program(),
            flags,
            folder,
            stages: 0,
            scratch,
            has_run_rules: false,
            file: input,
            done: None,
            attached: Vec::new(),
            release: Release::default(),
        };
        if compile.file == *"-" {
            compile.file = compile.new_file("input");
            std::fs::File::create(&compile.file)
                .and_then(|mut copy| std::io::copy(&mut std::io::stdin(), &mut copy))
                .map_err(cannot_keep)?;
        }

        let target = match self.options.target()? {
            Some(target) => target,
            None => compile.target(driver::family(&files))?,
        };
        override_flags(&mut compile.flags, texts(target.fact("llc_cut_flags").as_ref()));
        let unoptimised = target.fact("attached_passes_at_o0").filter(|_| allocates_fast(&compile.flags));
        let attached = unoptimised.or_else(|| target.fact("attached_passes"));
        compile.attached =
            attached.iter().filter_map(Fact::as_list).flatten().map(|group| texts(Some(group))).collect();
        compile.release = Release::of(&compile.llc, &target);
        let older = target.fact("older_cut_flags").filter(|fact| compile.release.applies(fact));
        override_flags(&mut compile.flags, texts(older.as_ref().and_then(|fact| fact.get("flags"))));
        let offered = [("llc-flags".to_owned(), compile.flags.join(" "))];
        let mut pipeline = self.passes.pipeline(&files, target.clone(), RunOptions::default(), &offered)?;
        let mut passes = std::mem::take(&mut pipeline.passes);
        if self.after.is_none() {
            compile.leave_out_unscheduled(&mut passes);
        }
        let replaced =
            passes.iter().filter_map(|pass| pass.replaces.as_deref()).filter(|_| self.after.is_none());
        let repair = self.repairs(target, &replaced.collect::<Vec<_>>(), offered.into())?;
        if let Some(pass) = passes.iter().find(|pass| pass.replaces.is_none() && self.after.is_none()) {
            let error = Diagnostic::error(format!("{} does not say which LLVM pass it replaces", pass.name));
            return Err(error.help("add `replaces PASS` to its `pass`, or use `--after PASS`").into());
        }
        self.after.iter().try_for_each(|pass| compile.stop_after(pass))?;
        // The repair runs after each pass, and sees what that has seen.
        let mut said = FxHashSet::default();
        for pass in passes {
            pass.replaces
                .iter()
                .filter(|_| self.after.is_none())
                .try_for_each(|replaced| compile.stop_before(replaced))?;
            let result = compile.next_file(&pass.name);
            pipeline.passes = vec![pass];
            let module = Module::open(&compile.file)?;
            let applied = pipeline.apply(&module, self.options.jobs(), &|| ())?;
            // The user can do nothing about llc's own MIR, but it can keep `--verify` from working.
            let matters = |it: &&Diagnostic| {
                pipeline.options.verify || !it.message().starts_with(driver::INVALID_INPUT)
            };
            applied.messages.iter().filter(matters).for_each(report);
            said.extend(applied.messages.iter().map(|it| it.message().to_owned()));
            let module =
                Module::read(Source::new(result.to_string_lossy(), module.assemble(&applied.functions)))?;
            let repaired = repair.apply(&module, self.options.jobs(), &|| ())?;
            repaired.messages.iter().filter(|it| said.insert(it.message().to_owned())).for_each(report);
            Output::to(&result).write(&module.assemble(&repaired.functions))?;
            (compile.file, compile.has_run_rules) = (result, true);
        }
        let start = compile.resume()?;
        compile.llc(&start, &output)
    }

    fn repairs(
        &self,
        target: Arc<Target>,
        replaced: &[&str],
        offered: Vec<(String, String)>,
    ) -> Result<Pipeline, Stopped> {
        let files = RuleFile::open_all(&[&self.repair[..], &[REPAIR.into()]].concat())?;
        let settings = [("replaced-passes".to_owned(), replaced.join(" "))];
        let lenient = driver::Options { allow_unknown: true, offered, ..driver::Options::default() };
        Ok(Pipeline::new(&files, target, &settings, lenient)?)
    }

    fn program(&self) -> PathBuf {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let has_reference = || std::env::split_paths(&folders).any(|folder| folder.join("llc-22").is_file());
        self.llc.clone().unwrap_or_else(|| if has_reference() { "llc-22" } else { "llc" }.into())
    }
}

impl Compile {
    fn target(&mut self, family: Option<&str>) -> Result<Arc<Target>, Stopped> {
        let early = self.next_file("target");
        self.llc(&[format!("-stop-after={EARLY_PASS}")], &early)?;
        let module = Module::read(Source::new(self.file.to_string_lossy(), Module::open(&early)?.text()?))?;
        let (target, note) = detect_target(&module, family)?;
        note.iter().for_each(report);
        Ok(target)
    }

    /// `llc` would not stop before a pass that it does not run, and the rules would get its finished code.
    fn leave_out_unscheduled(&self, passes: &mut Vec<Program>) {
        if !may_drop_passes(&self.flags) {
            return;
        }
        let mut command = Command::new(&self.llc);
        command.args(&self.flags).args(["-debug-pass=Arguments", "-o", "-"]).arg(&self.file);
        let said = command.stdout(Stdio::null()).output().map_or(Vec::new(), |output| output.stderr);
        let said = String::from_utf8_lossy(&said);
        let lists = said.lines().filter_map(|line| line.strip_prefix("Pass Arguments:"));
        let scheduled: Vec<_> = lists.flat_map(|list| list.split(" -")).map(str::trim).collect();
        passes.retain(|pass| {
            let is_missing =
                |name: &&str| !scheduled.is_empty() && !scheduled.contains(&self.release.spell(name));
            let Some(missing) = pass.replaces.as_deref().filter(is_missing) else { return true };
            let message =
                format!("{} is not run, since llc does not run `{missing}` with these flags", pass.name);
            report(&Diagnostic::warning(message));
            false
        });
    }

    /// Runs the pipeline up to a pass, and takes that one as done.
    fn stop_before(&mut self, pass: &str) -> Result<(), Stopped> {
        let waiting = self.done.clone().map_or(Vec::new(), |(_, waiting)| waiting);
        match waiting.iter().position(|it| it == pass) {
            Some(index) => self.run_passes(&waiting[..index])?,
            None => {
                let flags =
                    [self.resume()?, vec![format!("-stop-before={}", self.release.spell(pass))]].concat();
                self.advance(&flags, &format!("before-{pass}"))?;
            }
        }
        self.done = Some(self.position(pass));
        Ok(())
    }

    fn stop_after(&mut self, pass: &str) -> Result<(), Stopped> {
        self.advance(&[format!("-stop-after={}", self.release.spell(pass))], &format!("after-{pass}"))?;
        // Stopping after a pass runs those that are attached to it too.
        let (anchor, waiting) = self.position(pass);
        self.done = Some(if anchor == pass { (anchor, Vec::new()) } else { (anchor, waiting) });
        Ok(())
    }

    fn position(&self, pass: &str) -> (String, Vec<String>) {
        let found =
            self.attached.iter().find_map(|group| Some((group, group.iter().position(|it| it == pass)?)));
        found.map_or((pass.to_owned(), Vec::new()), |(group, index)| {
            (group[0].clone(), group[index + 1..].to_vec())
        })
    }

    /// Runs the attached passes that are left, and gives the flags with which `llc` goes on from there.
    fn resume(&mut self) -> Result<Vec<String>, Stopped> {
        let Some((anchor, waiting)) = self.done.take() else { return Ok(Vec::new()) };
        self.run_passes(&waiting)?;
        Ok(vec![format!("-start-after={}", self.release.spell(&anchor))])
    }

    fn run_passes(&mut self, passes: &[String]) -> Result<(), Stopped> {
        let known: Vec<_> = passes.iter().filter_map(|pass| self.release.find(pass)).collect();
        let Some(last) = known.last() else { return Ok(()) };
        self.advance(&[format!("-run-pass={}", known.join(","))], &format!("after-{last}"))
    }

    fn advance(&mut self, flags: &[String], name: &str) -> Result<(), Stopped> {
        let result = self.next_file(name);
        self.llc(flags, &result)?;
        self.file = result;
        Ok(())
    }

    fn next_file(&mut self, name: &str) -> PathBuf {
        self.stages += 1;
        self.new_file(&format!("{:02}-{name}.mir", self.stages))
    }

    fn new_file(&mut self, name: &str) -> PathBuf {
        let path = self.folder.join(name);
        if !self.scratch.is_empty() {
            self.scratch.extend(Temporary::new(|| Ok(((), path.clone()))).map(|((), file)| file));
        }
        path
    }

    /// `llc` itself would empty an existing output first, and remove it on failure.
    fn llc(&mut self, flags: &[String], output: &Path) -> Result<(), Stopped> {
        if self.file.extension().is_some_and(|it| it == "mir")
            && let Some(text) = expressions::numbered(&Module::open(&self.file)?.text()?)
        {
            self.file = self.new_file(&format!("{:02}-numbered.mir", self.stages));
            Output::to(&self.file).write(&text)?;
        }
        Output::to(output).delegate(&self.folder, |output| self.run_llc(flags, output))
    }

    fn run_llc(&self, flags: &[String], output: &Path) -> Result<(), Stopped> {
        let mut command = Command::new(&self.llc);
        let ran = temporary::run(command.args(&self.flags).args(flags).arg(&self.file).arg("-o").arg(output));
        let name = self.llc.display();
        match ran {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => {
                let error = Diagnostic::error(format!("{name} failed with {} ({status})", flags.join(" ")));
                let error = match self.has_run_rules {
                    true => error
                        .help("`--verify` finds invalid output of a rule file, and `--keep DIR` keeps the MIR of each stage")
                        .help("passes must be given in llc's order"),
                    false => error.help("no rule file had run yet: check the input, the arguments and the name of the pass"),
                };
                Err(Stopped { status: Status::Failed, errors: vec![error] })
            }
            Err(error) => Err(Diagnostic::error(format!("cannot run {name}: {error}"))
                .help("name it with `--llc`")
                .into()),
        }
    }
}

fn texts(list: Option<&Fact>) -> Vec<String> {
    list.and_then(Fact::as_list).into_iter().flatten().filter_map(Fact::as_text).map(str::to_owned).collect()
}
