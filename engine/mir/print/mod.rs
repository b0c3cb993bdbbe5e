//! Writes machine functions as `llc` writes them, in the spelling of the file that they came from.

mod block;
mod header;
mod instr;
mod operand;
mod tracker;

pub use tracker::Tracker;

use super::dialect::Dialect;
use super::{Function, Instr, InstrId, Operand, Reg, RegOperand, push_number};
use crate::target::Target;

/// Appends a function's YAML document.
pub fn function(function: &Function, target: &Target, out: &mut String) {
    let mut printer = Printer::new(function, target, std::mem::take(out));
    printer.survey();
    printer.out.push_str("---\n");
    printer.header();
    printer.out.push_str("body:             |\n");
    printer.body();
    printer.out.push_str("...\n");
    *out = printer.out;
}

/// One instruction, without indentation or line end. Only its definitions show their classes.
pub fn instr_text(function: &Function, target: &Target, id: InstrId) -> String {
    text(function, target, |printer| printer.instr(function.instr(id)))
}

/// The same without its source location and its number, which `-g` would change.
pub fn code_text(function: &Function, target: &Target, id: InstrId) -> String {
    let instr = Instr { location: None, debug_number: None, ..function.instr(id).clone() };
    text(function, target, |printer| printer.instr(&instr))
}

/// A register's name with its sigil.
pub fn reg_text(function: &Function, target: &Target, reg: Reg) -> String {
    text(function, target, |printer| printer.register_name(reg))
}

/// An operand as it stands after the opcode.
pub fn operand_text(function: &Function, target: &Target, operand: &Operand) -> String {
    text(function, target, |printer| printer.operand(operand, operand::Role::default()))
}

fn text(function: &Function, target: &Target, print: impl FnOnce(&mut Printer)) -> String {
    let mut printer = Printer::new(function, target, String::new());
    print(&mut printer);
    printer.out
}

struct Printer<'a> {
    function: &'a Function,
    target: &'a Target,
    dialect: &'a Dialect,
    out: String,
    /// For each virtual register. Empty when only a part of the function is printed.
    usage: Vec<Usage>,
    /// Without this, only [`Usage::LISTED`] is known of a register that is not assigned.
    has_full_usage: bool,
    /// Do any instructions carry entries of the YAML's lists?
    has_entries: bool,
    has_lost_slots: bool,
    /// The spelling is today's, and no register has a name or a type. Only [`Printer::survey`] finds that out.
    is_plain: bool,
}

bitflags::bitflags! {
    /// Where a virtual register appears.
    #[derive(Clone, Copy, Default)]
    struct Usage: u8 {
        const MENTIONED = 1;
        const DEFINED = 1 << 1;
        /// Defined before an `=`, where its class is shown.
        const ASSIGNED = 1 << 2;
        const LISTED = 1 << 3;
    }
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function, target: &'a Target, out: String) -> Self {
        let dialect = &function.written.dialect;
        Self {
            function,
            target,
            dialect,
            out,
            usage: Vec::new(),
            has_full_usage: false,
            has_entries: false,
            has_lost_slots: false,
            is_plain: false,
        }
    }

    fn survey(&mut self) {
        let function = self.function;
        let mut known = function.written.slots.iter().chain(&function.removed_slots);
        self.has_lost_slots = known.any(|slot| !function.stack.contains_key(slot));
        self.is_plain = self.dialect.version.is_none()
            && !self.dialect.debug_use
            && function.written.forms.is_empty()
            && function.written.class_names.is_empty()
            && function.vregs().map(|reg| function.vreg(reg)).all(|it| it.name.or(it.generic_type).is_none());
        self.usage = vec![Usage::empty(); function.vregs().len()];
        for instr in function.every_instr() {
            self.has_entries |= instr.extras.is_some();
            for operand in instr.operands.iter().take_while(|operand| instr::is_assigned(operand)) {
                if let Some(&RegOperand { reg: Reg::Virt(reg), .. }) = operand.as_reg() {
                    self.usage[reg.index()] = Usage::ASSIGNED | Usage::DEFINED | Usage::MENTIONED;
                }
            }
        }
    }

    /// Completes `usage` for the registers that are not assigned. Few functions need that.
    fn survey_operands(&mut self) {
        let function = self.function;
        if self.usage.is_empty() || std::mem::replace(&mut self.has_full_usage, true) {
            return;
        }
        for (_, operand) in function.every_instr().flat_map(Instr::registers) {
            if let Reg::Virt(reg) = operand.reg {
                let defined = if operand.is_def() { Usage::DEFINED } else { Usage::empty() };
                self.usage[reg.index()] |= Usage::MENTIONED | defined;
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    #[inline(always)]
    fn number(&mut self, number: u32) {
        push_number(&mut self.out, number);
    }

    #[inline(always)]
    fn hexadecimal(&mut self, number: u64, width: u32, digits: &[u8; 16]) {
        self.push("0x");
        let all: [u8; 16] = std::array::from_fn(|place| digits[(number >> (60 - 4 * place)) as usize & 15]);
        self.push(&super::as_text(&all).unwrap_or_default()[16 - width as usize..]);
    }
}

/// The function's whole YAML document.
pub fn function_text(printed: &Function, target: &Target) -> String {
    let mut text = String::new();
    function(printed, target, &mut text);
    text
}
