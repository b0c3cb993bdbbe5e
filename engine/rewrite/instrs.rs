//! Inserts, replaces and moves instructions.

use std::iter::successors;

use smallvec::SmallVec;

use super::clauses::{note_copy, pass_on_extras};
use super::locations::{forget_passed, forget_results};
use super::references::pass_on_references;
use crate::analysis::{Analysed, bundle};
use crate::mir::{BlockId, Cursor, Function, Instr, InstrFlags, InstrId};
use crate::target::{Opcode, OpcodeFlags};

type Inserted = SmallVec<[InstrId; 4]>;

/// A gap in the code, named by what is beside it, so that debug instructions cannot change which one is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Before(InstrId),
    /// After an instruction, or after the whole bundle that it starts.
    After(InstrId),
    Start(BlockId),
    End(BlockId),
}

impl Place {
    /// The instruction or block must still be in the function.
    pub fn cursor(self, function: &Function) -> Cursor {
        let block_of = |id| function.block_of(id).expect("a place is beside a standing instruction");
        match self {
            Self::Before(id) => Cursor { block: block_of(id), before: Some(id) },
            Self::After(id) => {
                let last = if function.is_bundled(id) { None } else { bundle(function, id).last() };
                let last = last.unwrap_or(id);
                // Debug instructions that end a bundle must not draw the place into it.
                let is_passed = |&it: &InstrId| {
                    function.is_bundled(it)
                        && function.next_code(last).is_none_or(|next| !function.is_bundled(next))
                };
                let mut later = successors(function.next(last), |&it| function.next(it));
                Cursor { block: block_of(id), before: later.find(|it| !is_passed(it)) }
            }
            Self::Start(block) => Cursor { block, before: function.all_instrs(block).next() },
            Self::End(block) => Cursor { block, before: None },
        }
    }

    pub(super) fn is_in_bundle(self, function: &Function) -> bool {
        self.cursor(function).before.is_some_and(|id| function.is_bundled(id))
    }
}

pub fn is_in_bundle(function: &Function, id: InstrId) -> bool {
    function.is_bundled(id) || bundle(function, id).nth(1).is_some()
}

/// A copy for another place. An instruction's debug number and its bundle are its own.
pub fn duplicate(instr: &Instr) -> Instr {
    Instr { debug_number: None, flags: instr.flags - InstrFlags::BUNDLED, ..instr.clone() }
}

pub fn insert(analysed: &mut Analysed, place: Place, code: impl Iterator<Item = Instr>) -> Inserted {
    let new = put(analysed.function_mut(), place, code);
    clear_of_debug(analysed, &new);
    new
}

pub(super) fn put(function: &mut Function, place: Place, code: impl Iterator<Item = Instr>) -> Inserted {
    let (cursor, bundled) = (place.cursor(function), place.is_in_bundle(function));
    let (location, offset) = match place {
        Place::Before(id) | Place::After(id) => (function.instr(id).location, function.instr(id).offset),
        Place::Start(block) | Place::End(block) => (None, function.block(block).offset),
    };
    let add = |mut instr: Instr| {
        instr.flags.set(InstrFlags::BUNDLED, bundled);
        // A copy of an instruction has its own offset, and keeps even the lack of a location.
        if instr.offset.is_none() {
            (instr.location, instr.offset) = (location, offset);
        }
        note_copy(function, &instr);
        function.insert(cursor, instr)
    };
    code.map(add).collect()
}

/// With no code, this erases.
pub fn replace(analysed: &mut Analysed, old: InstrId, code: impl Iterator<Item = Instr>) -> Inserted {
    let new = put(analysed.function_mut(), Place::Before(old), code);
    let function = analysed.function();
    let is_header = function.instr(old).opcode == Opcode::BUNDLE;
    let gone: SmallVec<[_; 1]> = if is_header { bundle(function, old).collect() } else { [old].into() };
    let mut strays: Vec<_> = if is_header { bundled_debug(function, old).collect() } else { Vec::new() };
    for id in gone {
        if analysed.function().may_have_debug() {
            forget_results(analysed, id, &new);
        }
        if analysed.function().instr(id).extras.is_some() {
            let target = analysed.target().clone();
            pass_on_extras(analysed.function_mut(), &target, id, &new);
        }
        pass_on_references(analysed, id, &new);
        let function = analysed.function_mut();
        // What followed in its bundle now follows the new code, if there is any.
        if new.is_empty() { take_out(function, id) } else { function.erase(id) }
    }
    strays.retain(|&id| analysed.function().block_of(id).is_some());
    unbundle(analysed.function_mut(), strays);
    clear_of_debug(analysed, &new);
    new
}

/// `llc` allows no debug instruction after a terminator or before a PHI, and ordinary rules cannot see to that.
fn clear_of_debug(analysed: &mut Analysed, placed: &[InstrId]) {
    if !analysed.function().may_have_debug() {
        return;
    }
    let loose = |function: &Function, id: Option<InstrId>| {
        id.filter(|&id| function.instr(id).is_debug() && !function.is_bundled(id))
    };
    for &id in placed.iter().rev() {
        let (function, instr) = (analysed.function(), analysed.function().instr(id));
        if analysed.target().desc(instr.opcode).flags.contains(OpcodeFlags::TERMINATOR)
            && !instr.is_bundled()
            && loose(function, function.next(id)).is_some()
            && let Some(block) = function.block_of(id)
        {
            let to = function.next_code(id).map_or(Place::End(block), Place::Before);
            forget_passed(analysed, [id, id], to);
            let cursor = to.cursor(analysed.function());
            analysed.function_mut().move_instr(id, cursor);
        }
    }
    let function = analysed.function_mut();
    for &id in placed {
        while function.opcode(id).is_phi()
            && let Some(debug) = loose(function, function.previous(id))
        {
            function.move_instr(debug, Place::After(id).cursor(function));
        }
    }
}

/// The debug instructions of the bundle that an instruction starts.
fn bundled_debug(function: &Function, id: InstrId) -> impl Iterator<Item = InstrId> {
    let members =
        successors(function.next(id), |&it| function.next(it)).take_while(|&it| function.is_bundled(it));
    members.filter(|&it| function.instr(it).is_debug())
}

fn unbundle(function: &mut Function, ids: Vec<InstrId>) {
    ids.into_iter().for_each(|id| function.edit(id, |instr| instr.flags.remove(InstrFlags::BUNDLED)));
}

/// Erases one instruction. If that started a bundle, the next member does now.
pub(super) fn take_out(function: &mut Function, id: InstrId) {
    let mut head = Some(id).filter(|&id| !function.is_bundled(id));
    while let Some(next) = head.and_then(|id| function.next(id)).filter(|&it| function.is_bundled(it)) {
        function.edit(next, |instr| instr.flags.remove(InstrFlags::BUNDLED));
        head = Some(next).filter(|&next| function.instr(next).is_debug());
    }
    function.erase(id);
}

pub fn move_run(analysed: &mut Analysed, run: &[InstrId], to: Place) -> Result<(), String> {
    let (function, Some((&first, &last))) = (analysed.function(), run.first().zip(run.last())) else {
        return Ok(());
    };
    if run.iter().any(|&id| is_in_bundle(function, id)) || to.is_in_bundle(function) {
        return Err("a bundle cannot move, and nothing can move into or out of one".to_owned());
    }
    for pair in run.windows(2) {
        if function.next_code(pair[0]) != Some(pair[1]) {
            return Err("instructions that move together must follow one another".to_owned());
        } else if to == Place::After(pair[0]) || to == Place::Before(pair[1]) {
            return Err("instructions cannot move to a place among themselves".to_owned());
        }
    }
    if function.may_have_debug() {
        forget_passed(analysed, [first, last], to);
    }
    // Only now, since the place may have been before a `DBG_PHI` that is gone.
    let function = analysed.function_mut();
    let mut cursor = to.cursor(function);
    for &id in run {
        unbundle(function, bundled_debug(function, id).collect());
        function.move_instr(id, cursor);
        cursor.before = function.next(id);
    }
    clear_of_debug(analysed, run);
    Ok(())
}
