//! Computing a constant. It is chance which function asks for one first, so that has limits and a cache of its own.

use std::mem::{replace, take};

use super::Machine;
use super::cache::Cache;
use super::call::too_deep;
use crate::diagnostic::Diagnostic;
use crate::limits::CALL_DEPTH;

/// What the code that has asked for a constant gets back afterwards.
pub struct Asker {
    steps_left: u64,
    most_frames: usize,
    cache: Cache,
}

impl Machine<'_> {
    #[cold]
    pub(super) fn start_constant(&mut self) -> Result<(), Diagnostic> {
        // Then one of them needs itself.
        if self.askers.len() > self.program.globals.len() {
            return Err(too_deep());
        }
        self.askers.push(Asker {
            steps_left: take(&mut self.fuel) + replace(&mut self.steps_left, self.options.steps),
            most_frames: replace(&mut self.most_frames, self.frames.len().saturating_add(CALL_DEPTH.get())),
            cache: take(&mut self.cache),
        });
        Ok(())
    }

    #[cold]
    pub(super) fn end_constant(&mut self) {
        let Asker { steps_left, most_frames, cache } = self.askers.pop().expect("it has been started");
        (self.fuel, self.steps_left, self.most_frames, self.cache) = (0, steps_left, most_frames, cache);
    }
}
