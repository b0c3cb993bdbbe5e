//! Tests of the language through whole rule files, on X86-64.

mod compiled;
mod doubts;
mod edits;
mod errors;
mod exported;
mod facts;
mod following;
mod intervals;
mod manual;
mod origins;
mod precompiled;
mod spelt;
mod values;

use super::{RuleFile, Run, RunOptions, Runner, check, shipped_rules};
use crate::analysis::Analysed;
use crate::diagnostic::{Diagnostic, Source};
use crate::mir::testing;
use crate::target::Target;

/// Visits each shipped pass, by name, with each shipped target that it serves.
pub fn for_each_shipped_pass(mut visit: impl FnMut(&str, &RuleFile, &Target)) {
    for (name, _) in shipped_rules() {
        let file = RuleFile::open(name.as_ref()).unwrap_or_else(|error| panic!("{error}"));
        let serves = |family: &str| !file.syntax().passes.is_empty() && file.serves(family);
        for info in Target::shipped_infos().iter().filter(|info| serves(&info.family)) {
            visit(name, &file, &Target::shipped(&info.name).unwrap());
        }
    }
}

/// Runs a rule file, given without its first line, and gives the body that results.
fn apply(rules: &str, mir: &str) -> Result<(String, Run), Diagnostic> {
    analysed_after(rules, mir).map(|(code, run)| (testing::body(code.function(), code.target()), run))
}

fn analysed_after(rules: &str, mir: &str) -> Result<(Analysed, Run), Diagnostic> {
    let (target, function) = testing::function("x86-64", mir);
    let file = RuleFile::parse("test.rules", &format!("language 1\n{rules}"))?;
    let program = check(&file, &target, &[]).map_err(|mut errors| errors.remove(0))?;
    let options = RunOptions { steps: 100_000, ..RunOptions::default() };
    let mut code = Analysed::new(function, target.clone());
    let run = Runner::new(&program, options)
        .run(&mut code, &Source::new("test.mir", mir))
        .map_err(|it| it.diagnostic)?;
    Ok((code, run))
}

/// A loop, with a branch round one of its blocks.
const LOOP: &str = "
bb.0:
  liveins: $edi
  %0:gr32 = COPY $edi
  %1:gr32 = MOV32ri 7
bb.1:
  successors: %bb.3(0x20000000), %bb.2(0x60000000)
  TEST32rr %0, %0, implicit-def $eflags
  JCC_1 %bb.3, 4, implicit $eflags
bb.2:
  %1:gr32 = ADD32rr %1, %0, implicit-def $eflags
bb.3:
  %0:gr32 = DEC32r %0, implicit-def $eflags
  JCC_1 %bb.1, 5, implicit $eflags
bb.4:
  $eax = COPY %1
  RET64 implicit $eax
";
