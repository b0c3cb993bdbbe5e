//! Checks of a function that trust no pass.

pub mod equiv;
#[cfg(any(test, feature = "internals"))]
pub mod generate;
mod records;
mod verify;

pub use verify::verify;
