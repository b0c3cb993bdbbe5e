//! Makes up valid functions from a seed, as the input to property tests.
//!
//! A seed gives a program over mutable variables, built from the target's `samples`. Each [`Stage`] writes
//! that same program in its own way, so a later stage is a right rewrite of an earlier one.

mod program;
mod random;
mod references;
mod regions;
mod samples;
#[cfg(test)]
mod tests;
mod write;

use std::fmt::Write;

use crate::target::Target;
use program::Program;
pub use random::Random;
use samples::Samples;

const FUNCTIONS: usize = 3;

/// How far through code generation a function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// With PHIs, `REG_SEQUENCE` and `INSERT_SUBREG`; tied operands name different registers.
    Ssa,
    /// Virtual registers with many definitions and sub-register copies; tied operands name one register.
    OutOfSsa,
    /// Physical registers and spill slots, before frame lowering.
    Allocated,
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::Ssa, Self::OutOfSsa, Self::Allocated];
}

/// The text of a MIR file with a few functions. They are not meant to be run: loops need not end.
///
/// # Panics
/// If the target's fact `samples` is missing or malformed.
pub fn module(target: &Target, seed: u64, stage: Stage) -> String {
    let samples = Samples::new(target).unwrap_or_else(|error| panic!("{error}"));
    let mut random = Random::seeded(seed);
    let mut text = ir_module(&samples.triple, FUNCTIONS);
    for index in 0..FUNCTIONS {
        let program = Program::new(&samples, &mut random);
        text += &write::function(target, &samples, &program, stage, index);
    }
    text
}

/// The text of a MIR file with one function, which may also have what only one stage has: the target's structured
/// regions before allocation, and calls and a large or realigned frame after it. Its variable may be described by references.
///
/// # Panics
/// As [`module`] does.
pub fn varied_module(target: &Target, random: &mut Random, stage: Stage) -> String {
    let samples = Samples::new(target).unwrap_or_else(|error| panic!("{error}"));
    let mut program = match stage != Stage::Allocated && !samples.regions.is_empty() && random.one_in(2) {
        true => Program::structured(&samples, random),
        false => Program::new(&samples, random),
    };
    if stage == Stage::Allocated {
        program.add_frame(&samples, random);
    }
    let function = write::function(target, &samples, &program, stage, 0);
    ir_module(&samples.triple, 1)
        + &if random.one_in(2) { references::with_references(&function, random) } else { function }
}

/// The numbers of the metadata nodes for a function: its scope, its one variable and its one location.
fn metadata(function: usize) -> [usize; 3] {
    [0, 1, 2].map(|node| 5 + 3 * function + node)
}

fn ir_module(triple: &str, functions: usize) -> String {
    let mut text = format!("--- |\n  target triple = \"{triple}\"\n");
    for index in 0..functions {
        _ = writeln!(text, "  define void @f{index}() !dbg !{} {{ ret void }}", metadata(index)[0]);
    }
    text += "  !llvm.dbg.cu = !{!0}\n  !llvm.module.flags = !{!2}\n";
    text += "  !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)\n";
    text += "  !1 = !DIFile(filename: \"generated.c\", directory: \"\")\n";
    text += "  !2 = !{i32 2, !\"Debug Info Version\", i32 3}\n";
    text += "  !3 = !DISubroutineType(types: !{null})\n";
    text += "  !4 = !DIBasicType(name: \"int\", size: 32, encoding: DW_ATE_signed)\n";
    for index in 0..functions {
        let [scope, variable, location] = metadata(index);
        let fields = "file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0";
        _ = writeln!(text, "  !{scope} = distinct !DISubprogram(name: \"f{index}\", {fields})");
        _ = writeln!(text, "  !{variable} = !DILocalVariable(name: \"x\", scope: !{scope}, type: !4)");
        _ = writeln!(text, "  !{location} = !DILocation(line: 1, scope: !{scope})");
    }
    text + "...\n"
}
