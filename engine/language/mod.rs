//! The rule language: its syntax, its checker, its compiler and its evaluator. It knows no pass and no target.

mod builtins;
mod check;
mod compile;
mod eval;
mod facts;
mod files;
mod lint;
mod program;
mod syntax;
#[cfg(test)]
mod tests;
mod types;
mod value;

pub use check::check;
pub use eval::{Change, Failure, RuleStats, Run, RunOptions, Runner, Times, point_at};
pub use files::{RuleFile, shipped_rules};
pub use lint::lint;
pub use program::{Program, Routine};
