//! The targets that the build embedded in the binary.

use std::sync::Arc;

use super::{Target, TargetInfo};

impl Target {
    /// The shipped target of this name.
    pub fn shipped(_name: &str) -> Option<Arc<Target>> {
        None
    }

    /// What is known of each shipped target without loading it.
    pub fn shipped_infos() -> &'static [TargetInfo] {
        &[]
    }
}
