//! Writes machine functions as `llc` writes them, in the spelling of the file that they came from.

mod block;
mod header;
mod instr;
mod ir;
mod operand;
mod tracker;

pub use ir::ir_module;
pub use tracker::Tracker;

use super::dialect::Dialect;
use super::{Function, InstrId, Operand, Reg, push_number};
use crate::target::Target;

/// Appends a function's YAML document.
pub fn function(function: &Function, target: &Target, out: &mut String) {
    let mut printer = Printer::new(function, target, out);
    printer.survey();
    printer.out.push_str("---\n");
    printer.header();
    printer.out.push_str("body:             |\n");
    printer.body();
    printer.out.push_str("...\n");
}

/// One instruction, without indentation or line end. Only its definitions show their classes.
pub fn instr_text(function: &Function, target: &Target, id: InstrId) -> String {
    text(function, target, |printer| printer.instr(function.instr(id)))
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
    let mut out = String::new();
    print(&mut Printer::new(function, target, &mut out));
    out
}

struct Printer<'a> {
    function: &'a Function,
    target: &'a Target,
    dialect: &'a Dialect,
    out: &'a mut String,
    /// For each virtual register. Empty when only a part of the function is printed.
    usage: Vec<Usage>,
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
    fn new(function: &'a Function, target: &'a Target, out: &'a mut String) -> Self {
        let dialect = &function.written.dialect;
        Self {
            function,
            target,
            dialect,
            out,
            usage: Vec::new(),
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
            let assigned = instr::assigned(instr);
            for (index, operand) in instr.registers() {
                if let Reg::Virt(reg) = operand.reg {
                    self.usage[reg.index()] |= match operand.is_def() {
                        true if index < assigned => Usage::MENTIONED | Usage::DEFINED | Usage::ASSIGNED,
                        true => Usage::MENTIONED | Usage::DEFINED,
                        false => Usage::MENTIONED,
                    };
                }
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    #[inline(always)]
    fn number(&mut self, number: u32) {
        push_number(self.out, number);
    }

    fn hexadecimal(&mut self, number: u64, width: u32, digits: &[u8; 16]) {
        self.push("0x");
        for place in (0..width).rev() {
            self.out.push(char::from(digits[(number >> (4 * place)) as usize & 15] & 0x7f));
        }
    }
}

/// The function's whole YAML document.
pub fn function_text(printed: &Function, target: &Target) -> String {
    let mut text = String::new();
    function(printed, target, &mut text);
    text
}
