//! Checks of a function that trust no pass.

pub mod equiv;
#[cfg(any(test, feature = "internals"))]
pub mod generate;
mod records;
mod target;
mod verify;

pub use records::Reader;
pub use target::{check_target, misspelt_fields};
pub use verify::{Scope, errors, verify};
