//! What a target file has entries on, and so which tables it can change.

use super::schema::{File, OlderEntries};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Topics: u8 {
        /// Other files, and what the target is called and chosen by.
        const OUTLINE = 1;
        const REGISTERS = 1 << 1;
        const CLASSES = 1 << 2;
        /// Their sets and named operands too.
        const OPCODES = 1 << 3;
        /// Masks and banks too.
        const CONVENTIONS = 1 << 4;
        const OLDER = 1 << 5;
        const FACTS = 1 << 6;
        /// Sets and named operands, which also reach the opcodes of later files.
        const SELECTIONS = 1 << 7;
    }
}

impl Topics {
    pub(super) fn of(file: &File) -> Self {
        // Each field is named, so that a new one cannot be forgotten. The last four are read from a file that is known.
        #[rustfmt::skip]
        let File {
            extends, include, family, architectures, cpus, near_cpus, llc_flags, releases,
            subregs, registers, classes, opcodes, opcode_sets, named_operands,
            masks, banks, reserved, unreserved, reserved_properties, reserving_feature, unreserving_features,
            frame_pointer, base_pointer, stack_alignment, stack_alignment_flag, constants, callee_saved, tracks_lanes,
            retired, older, facts, more_facts, fewer_facts,
            version: _, name: _, default: _, reshaped: _,
        } = file;
        let outline = extends.is_some()
            || family.is_some()
            || include.len() + releases.0.len() > 0
            || [architectures, cpus, near_cpus, llc_flags].iter().any(|it| it.is_some());
        let conventions = [banks, reserved, unreserved, constants, retired].iter().any(|it| !it.is_empty())
            || [masks, unreserving_features, callee_saved].iter().any(|it| !it.0.is_empty())
            || [reserving_feature, stack_alignment_flag].iter().any(|it| it.is_some())
            || [frame_pointer, base_pointer].iter().any(|it| it.is_some())
            || !reserved_properties.is_empty()
            || stack_alignment.is_some()
            || tracks_lanes.is_some();
        let selections = opcode_sets.0.len() + named_operands.len() > 0;
        let topics = [
            (Self::OUTLINE, outline),
            (Self::REGISTERS, subregs.len() + registers.len() > 0),
            (Self::CLASSES, !classes.is_empty()),
            (Self::OPCODES, !opcodes.is_empty() || selections),
            (Self::SELECTIONS, selections),
            (Self::CONVENTIONS, conventions),
            (Self::OLDER, has_entries(older)),
            (Self::FACTS, facts.0.len() + more_facts.0.len() + fewer_facts.0.len() > 0),
        ];
        topics.into_iter().filter_map(|(topic, is_met)| is_met.then_some(topic)).collect()
    }
}

fn has_entries(OlderEntries { opcodes, classes, registers, subregs, masks }: &OlderEntries) -> bool {
    !opcodes.is_empty() || [classes, registers, subregs, masks].iter().any(|it| !it.is_empty())
}
