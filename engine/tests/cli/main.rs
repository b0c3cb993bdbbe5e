//! Tests of the binary.

mod analyses;
mod apply;
mod bisecting;
mod equiv;
mod folder;
mod imports;
mod in_place;
mod library;
mod manual;
mod mishaps;
mod older;
mod print;
mod repair;
mod rule_limits;
mod saved;
mod snapshots;
mod streams;
mod target_files;
mod target_limits;
mod target_slips;
mod testing;
