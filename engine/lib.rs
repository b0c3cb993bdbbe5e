//! ruleng

mod target;
