//! The rule language: its syntax, its checker, its compiler and its evaluator. It knows no pass and no target.

mod builtins;
mod check;
mod compile;
#[cfg(not(embedded))]
pub mod embed;
mod eval;
mod facts;
mod files;
mod lint;
mod precompiled;
mod program;
mod syntax;
#[cfg(test)]
pub mod tests;
mod types;
mod value;

use crate::limits::{EXPRESSION_PARTS, RULE_NESTING};
pub use check::check;
pub use eval::{Change, Ending, Failure, RuleStats, Run, RunOptions, Runner, Times, point_at};
pub use files::{Files, RuleFile, shipped_fact_fields, shipped_rules};
pub use lint::lint;
pub use precompiled::load;
pub use program::{Program, Routine};
#[cfg(any(test, feature = "internals"))]
pub use {
    builtins::{Builtin, Effect, all as builtins},
    types::{Kind, Type},
};

/// Runs what recurses over a syntax tree, with stack for the deepest that the limits allow.
fn with_stack_for_trees<T>(work: impl FnOnce() -> T) -> T {
    const BYTES_PER_LEVEL: usize = if cfg!(debug_assertions) { 48 << 10 } else { 12 << 10 };
    let bytes = BYTES_PER_LEVEL * (RULE_NESTING.get() + EXPRESSION_PARTS.get()).max(100);
    crate::stack::with_stack_of(bytes, work)
}
