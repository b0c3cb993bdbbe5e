//! What a target says about cutting into `llc`. `docs/target-facts.md` explains the facts.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::checkers::Reader;
use crate::diagnostic::Diagnostic;
use crate::target::Target;

/// Each list is a pass and those that the target attaches to it. `llc` can resume only after all of them.
pub type Attached = Vec<Vec<String>>;

pub struct Facts {
    pub flags: Vec<String>,
    pub older_flags: Option<OlderFlags>,
    pub older_ir_cut: Option<OlderIrCut>,
    pub attached: Attached,
    pub attached_at_o0: Option<Attached>,
    pub older_passes: BTreeMap<String, OlderPass>,
    pub phis_as_copies: Vec<String>,
}

#[derive(Deserialize)]
pub struct OlderFlags {
    pub until: u32,
    pub flags: Vec<String>,
}

#[derive(Deserialize)]
pub struct OlderIrCut {
    pub until: u32,
    pub after: String,
}

#[derive(Deserialize)]
pub struct OlderPass {
    pub until: u32,
    /// None if those releases lack the pass.
    pub name: Option<String>,
}

impl Facts {
    pub fn of(target: &Target) -> Result<Self, Diagnostic> {
        let reader = |fact| Reader { target, fact };
        Ok(Self {
            flags: reader("llc_cut_flags").decode()?,
            older_flags: reader("older_cut_flags").decode()?,
            older_ir_cut: reader("older_ir_cut").decode()?,
            attached: reader("attached_passes").decode()?,
            attached_at_o0: reader("attached_passes_at_o0").decode()?,
            older_passes: reader("older_passes").decode()?,
            phis_as_copies: reader("phis_as_copies").decode()?,
        })
    }
}
