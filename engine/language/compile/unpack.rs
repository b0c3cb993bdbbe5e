//! Reads all the fields that are wanted of a record at once, where the record gets its name.

use smallvec::SmallVec;

use super::super::program::Expr;
use super::super::syntax::ast::Span;
use super::builder::{Builder, Cell, Dest, Home, Role};
use super::{Action, Label, Register, UNPACKED};

/// A gap in the code just after a register has got a value that it keeps for as long as it is named.
pub struct Unpacking {
    record: Register,
    gap: Label,
    resume: Label,
    fields: SmallVec<[(u8, Register); 2]>,
}

impl Builder<'_> {
    /// From here on the register is only read.
    pub fn settle(&mut self, record: Register) {
        let resume = self.label();
        let gap = std::mem::replace(&mut self.here, resume);
        self.cell(record).role = Role::Kept;
        self.add_unpacking(record, gap, resume);
    }

    /// The register that holds a variable, or a field of one that needs no letting go of.
    pub fn unpacked(&mut self, expr: &Expr) -> Option<Register> {
        match *expr {
            Expr::Local(slot) => Some(self.scope.variables[slot]),
            Expr::Field(ref base, field, false) => {
                self.unpacked(base).and_then(|base| self.field_of(base, field))
            }
            _ => None,
        }
    }

    pub fn field_of(&mut self, record: Register, field: usize) -> Option<Register> {
        let (number, field) = (self.cell(record).unpacking? as usize, u8::try_from(field).ok()?);
        if let Some(known) = self.unpackings[number].fields.iter().find(|known| known.0 == field) {
            return Some(known.1);
        }
        let (register, gap) = (self.add_cell(Cell::new(Home::Own, Role::Kept)), self.label());
        self.unpackings[number].fields.push((field, register));
        let resume = std::mem::replace(&mut self.unpackings[number].resume, gap);
        self.add_unpacking(register, gap, resume);
        Some(register)
    }

    pub fn fill_gaps(&mut self) {
        for Unpacking { record, gap, resume, mut fields } in std::mem::take(&mut self.unpackings) {
            self.here = gap;
            fields.sort_unstable();
            for fields in fields.chunks(UNPACKED) {
                if let [(field, out)] = *fields {
                    self.emit(Action::Field(field.into()), &[record], Dest::to(out), Span::default());
                    continue;
                }
                let wanted = std::array::from_fn(|index| fields.get(index).map_or(0, |field| field.0));
                let inputs: Vec<_> = [record].into_iter().chain(fields.iter().map(|field| field.1)).collect();
                self.emit(Action::Unpack(wanted), &inputs, Dest::DROP, Span::default());
            }
            self.jump(resume);
        }
    }

    fn add_unpacking(&mut self, record: Register, gap: Label, resume: Label) {
        self.cell(record).unpacking = Some(self.unpackings.len() as u32);
        self.unpackings.push(Unpacking { record, gap, resume, fields: SmallVec::new() });
    }
}
