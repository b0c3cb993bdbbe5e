//! ruleng
