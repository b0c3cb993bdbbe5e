//! Notices that a file without a final `...` was cut short, where its last lines show it.

use super::Parser;
use crate::diagnostic::Diagnostic;
use crate::mir::Instr;
use crate::mir::fault::{Fault, Parsed};
use crate::mir::yaml::Node;
use crate::target::{Opcode, OpcodeFlags};

impl Parser<'_> {
    /// A last line with no line end must hold a whole instruction.
    pub(super) fn check_last_line(&self, source: &str) -> Parsed<()> {
        let end = source.trim_end().len();
        if self.function.entry().is_none() {
            return Err(Fault::new("the body has no blocks", end..end));
        }
        let is_in_last_line =
            |instr: &&Instr| instr.offset.is_some_and(|it| !source[it as usize..].contains('\n'));
        let Some(instr) = self.last_instr().filter(is_in_last_line) else { return Ok(()) };
        let desc = self.target.desc(instr.opcode);
        let implicit = match desc.flags.contains(OpcodeFlags::CALL) {
            true => 0,
            false => desc.implicit_defs.len() + desc.implicit_uses.len(),
        };
        let lacks_operands =
            self.dialect.version.is_none() && instr.operands.len() < desc.operands.len() + implicit;
        match lacks_operands || instr.opcode == Opcode::UNKNOWN {
            true => Err(Fault::new("the last instruction is not complete", end..end)),
            false => Ok(()),
        }
    }

    /// In a function that `llc` wrote, control runs off the end only after a call that does not return, or
    /// in a block that is unreachable.
    pub(super) fn doubt_ending(&self, root: &Node, source: &str) -> Option<Fault> {
        root.get("exposesReturnsTwice")?;
        let stops = OpcodeFlags::TERMINATOR | OpcodeFlags::CALL | OpcodeFlags::TRAP | OpcodeFlags::BARRIER;
        let mut code = self.function.code(self.function.last_block()?).map(|id| self.function.instr(id));
        let end = source.trim_end().len();
        (!code.any(|instr| self.target.desc(instr.opcode).flags.intersects(stops))).then(|| Fault {
            diagnostic: Diagnostic::warning(
                "the file may be cut short: it has no final `...`, and its last block does not end",
            ),
            span: end..end,
        })
    }

    fn last_instr(&self) -> Option<&Instr> {
        self.function.all_instrs(self.function.last_block()?).last().map(|id| self.function.instr(id))
    }
}
