//! Checks of a function that trust no pass.

mod verify;

pub use verify::verify;
