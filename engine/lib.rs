//! ruleng

mod diagnostic;
mod mir;
mod target;
