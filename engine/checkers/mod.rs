//! Checks of a function that trust no pass.

pub mod equiv;
mod records;
mod verify;

pub use verify::verify;
