//! Tests of the binary.

mod analyses;
mod apply;
mod equiv;
mod folder;
mod print;
mod snapshots;
