//! The highest debug instruction number that a function gives or refers to.

use std::collections::BinaryHeap;

use super::Analysed;
use crate::mir::{Change, Function, Instr, InstrId, OperandValue};
use crate::target::Opcode;

#[derive(Default)]
pub struct Numbers {
    /// The highest number in each instruction. An entry that no longer holds is dropped when it comes to the top.
    named: BinaryHeap<(u32, InstrId)>,
    /// How many substitutions have been seen, and the highest number in those.
    substituted: (usize, u32),
}

impl Numbers {
    fn new(function: &Function) -> Self {
        let mut numbers = Self::default();
        function
            .blocks()
            .flat_map(|block| function.all_instrs(block))
            .for_each(|id| numbers.add(function, id));
        numbers
    }

    pub fn update(&mut self, function: &Function, changes: &[Change]) {
        for change in changes {
            if let Change::Placed(id) | Change::Edited(id) = *change {
                self.add(function, id);
            }
        }
    }

    fn add(&mut self, function: &Function, id: InstrId) {
        self.named.extend(highest_in(function.instr(id)).map(|number| (number, id)));
    }

    fn highest(&mut self, function: &Function) -> u32 {
        let holds = |&(number, id): &(u32, InstrId)| {
            function.block_of(id).is_some() && highest_in(function.instr(id)) == Some(number)
        };
        while self.named.peek().is_some_and(|top| !holds(top)) {
            self.named.pop();
        }
        let (seen, highest) = self.substituted;
        let new = function.substitutions.iter().skip(seen).map(|it| it.from.0.max(it.to.0));
        self.substituted = (function.substitutions.len(), new.fold(highest, u32::max));
        self.named.peek().map_or(0, |top| top.0).max(self.substituted.1)
    }
}

fn highest_in(instr: &Instr) -> Option<u32> {
    let named = instr.operands.iter().enumerate().filter_map(|(index, operand)| match operand.value {
        OperandValue::InstrRef(number, _) => Some(number),
        OperandValue::Imm(number)
            if index < 2 && [Opcode::DBG_PHI, Opcode::DBG_INSTR_REF].contains(&instr.opcode) =>
        {
            number.0.try_into().ok()
        }
        _ => None,
    });
    named.chain(instr.debug_number).max()
}

impl Analysed {
    /// 0 if there is none.
    pub fn highest_debug_number(&mut self) -> u32 {
        self.catch_up();
        self.numbers.get_or_insert_with(|| Numbers::new(&self.function)).highest(&self.function)
    }
}
