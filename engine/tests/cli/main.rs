//! Tests of the binary.

mod apply;
mod folder;
mod snapshots;
