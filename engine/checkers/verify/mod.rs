//! The machine verifier. It gathers every fault that it finds.
//!
//! - Operands agree with their opcode in number, kind, class and ties (`operands`).
//! - The function's properties are true, and SSA form and PHIs are well made (`ssa`).
//! - PHIs come first and terminators last, and the terminators agree with the successors (`blocks`).
//! - Memory operands, inline assembly and debug instructions are well made (`extras`).
//! - Whatever is read has been defined, and is not marked `killed` or `dead` (`virtuals`, `physicals`).
//!
//! What `llc`'s verifier refuses is an error. What it lets pass, though it is wrong, is a warning.

mod blocks;
mod extras;
mod live;
mod operands;
mod physicals;
mod report;
mod ssa;
#[cfg(test)]
mod tests;
mod virtuals;

use crate::analysis::{Analysed, Listing};
use crate::diagnostic::{Diagnostic, Source};
use report::Report;

/// The faults of a function, in the order of its code. `source` is the text that it was read from.
pub fn verify(analysed: &mut Analysed, source: &Source) -> Vec<Diagnostic> {
    faults(analysed, Scope::All, true).diagnostics(analysed, source)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// What passes and analyses rely on, which leaves out `extras`.
    Essentials,
    All,
}

/// It may lack warnings.
pub fn errors(analysed: &mut Analysed, scope: Scope) -> Report {
    faults(analysed, scope, false)
}

fn faults(analysed: &mut Analysed, scope: Scope, wants_warnings: bool) -> Report {
    let mut found = Report::default();
    let report = &mut found;
    operands::check(analysed.function(), analysed.target(), report);
    if scope == Scope::All {
        extras::check(analysed.function(), analysed.target(), report);
    }
    let listing = &Listing::of(analysed.function(), analysed.target());
    ssa::check(analysed, listing, report);
    blocks::check(analysed.function(), analysed.target(), listing, report);
    if analysed.function().holds("tracksRegLiveness") {
        virtuals::check(analysed, listing, wants_warnings, report);
        physicals::check(analysed, listing, report);
    }
    // `llc` checks nothing in what GlobalISel has given up on, since it will start again.
    if wants_warnings && analysed.function().holds("failedISel") {
        report.soften();
    }
    found
}
