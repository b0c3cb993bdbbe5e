//! ruleng

mod cli;
mod diagnostic;
mod mir;
mod target;

#[doc(hidden)]
pub use cli::main;
