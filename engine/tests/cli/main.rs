//! Tests of the binary.

mod analyses;
mod apply;
mod equiv;
mod folder;
mod in_place;
mod manual;
mod mishaps;
mod print;
mod snapshots;
mod streams;
mod testing;
