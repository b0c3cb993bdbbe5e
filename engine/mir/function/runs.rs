//! Keeps the ends of each run of debug instructions, so that a step from code to code takes constant time
//! however many of them stand between.

use std::iter::successors;

use super::Function;
use crate::mir::InstrId;

#[derive(Clone, Debug, Default)]
pub struct Runs {
    /// For each debug instruction, an index into `ends`.
    run_of: Vec<u32>,
    /// The first and the last instruction of each run.
    ends: Vec<[InstrId; 2]>,
}

impl Runs {
    fn of(&self, id: InstrId) -> usize {
        self.run_of[id.index()] as usize
    }

    fn set(&mut self, id: InstrId, run: usize) {
        if self.run_of.len() <= id.index() {
            self.run_of.resize(id.index() + 1, 0);
        }
        self.run_of[id.index()] = run as u32;
    }
}

const BACK: usize = 0;
const ON: usize = 1;

impl Function {
    /// The first code at or after an instruction of a block.
    #[inline]
    pub(super) fn code_from(&self, id: Option<InstrId>) -> Option<InstrId> {
        self.debug(id).map_or(id, |id| self.next(self.runs.ends[self.runs.of(id)][ON]))
    }

    /// The last code at or before one.
    #[inline]
    pub(super) fn code_up_to(&self, id: Option<InstrId>) -> Option<InstrId> {
        self.debug(id).map_or(id, |id| self.previous(self.runs.ends[self.runs.of(id)][BACK]))
    }

    /// An instruction has just been linked.
    pub(super) fn enter_run(&mut self, id: InstrId) {
        match (self.opcode(id).is_debug(), self.debug_neighbours(id)) {
            (true, [Some(previous), Some(_)]) => self.runs.set(id, self.runs.of(previous)),
            (true, [Some(previous), None]) => self.extend_run(self.runs.of(previous), ON, id),
            (true, [None, Some(next)]) => self.extend_run(self.runs.of(next), BACK, id),
            (true, [None, None]) => {
                self.runs.set(id, self.runs.ends.len());
                self.runs.ends.push([id; 2]);
            }
            (false, [Some(previous), Some(next)]) => {
                let (sides, old, new) = ([previous, next], self.runs.of(next), self.runs.ends.len());
                let way = self.shorter_way(sides);
                self.runs.ends.push([sides[way]; 2]);
                self.runs.ends[old][way] = sides[1 - way];
                self.move_to_run(new, way, sides[way]);
            }
            (false, _) => {}
        }
    }

    /// An instruction is about to be unlinked.
    #[inline]
    pub(super) fn leave_run(&mut self, id: InstrId) {
        if self.runs.ends.is_empty() {
            return;
        }
        match (self.opcode(id).is_debug(), self.debug_neighbours(id)) {
            (true, [Some(previous), None]) => self.extend_run(self.runs.of(id), ON, previous),
            (true, [None, Some(next)]) => self.extend_run(self.runs.of(id), BACK, next),
            (false, [Some(previous), Some(next)]) => {
                let (sides, way) = ([previous, next], self.shorter_way([previous, next]));
                self.move_to_run(self.runs.of(sides[1 - way]), way, sides[way]);
            }
            _ => {}
        }
    }

    /// Only the shorter part of a run that is cut or joined is visited.
    fn shorter_way(&self, sides: [InstrId; 2]) -> usize {
        let [mut back, mut on] = [BACK, ON].map(|way| self.walk(sides[way], way));
        while back.next().is_some() {
            if on.next().is_none() {
                return ON;
            }
        }
        BACK
    }

    fn move_to_run(&mut self, run: usize, way: usize, from: InstrId) {
        let mut at = Some(from);
        while let Some(id) = at {
            self.extend_run(run, way, id);
            at = self.debug_neighbours(id)[way];
        }
    }

    fn extend_run(&mut self, run: usize, way: usize, end: InstrId) {
        self.runs.set(end, run);
        self.runs.ends[run][way] = end;
    }

    fn walk(&self, from: InstrId, way: usize) -> impl Iterator<Item = InstrId> {
        successors(Some(from), move |&id| self.debug_neighbours(id)[way])
    }

    fn debug_neighbours(&self, id: InstrId) -> [Option<InstrId>; 2] {
        [self.previous(id), self.next(id)].map(|id| self.debug(id))
    }

    #[inline]
    fn debug(&self, id: Option<InstrId>) -> Option<InstrId> {
        id.filter(|&id| self.opcode(id).is_debug())
    }
}
