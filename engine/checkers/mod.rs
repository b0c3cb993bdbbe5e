//! Checks of a function that trust no pass.

mod doubts;
pub mod equiv;
#[cfg(any(test, feature = "internals"))]
pub mod generate;
mod records;
mod target;
mod verify;

pub use doubts::doubtful_records;
pub use records::Reader;
pub use target::{check_target, misspelt_facts, misspelt_fields};
pub use verify::{Scope, errors, verify};
