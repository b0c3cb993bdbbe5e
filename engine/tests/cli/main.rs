//! Tests of the binary.

mod analyses;
mod apply;
mod folder;
mod print;
mod snapshots;
