//! Tests of the shipped targets, of their facts and of users' target files.

mod facts;
mod head_start;
mod loading;
mod releases;
mod shipped;

use std::sync::Arc;

use super::Target;

fn shipped(name: &str) -> Arc<Target> {
    Target::shipped(name).unwrap()
}
