//! Reads the pieces of MIR that a pass spells out, so that it cannot write what could not be read.

use super::Parser;
use super::header::REGISTER_LISTS;
use crate::mir::dialect::Dialect;
use crate::mir::fault::Parsed;
use crate::mir::property::split_path;
use crate::mir::written::FIELDS;
use crate::mir::{BlockId, Function, Instr, Memory, Operand, Property, Text, yaml};
use crate::target::{Opcode, Target};

impl Function {
    /// Makes any operand but a register from today's spelling of it.
    pub fn intern_operand(&mut self, text: &str, target: &Target) -> Result<Operand, String> {
        self.read_whole(text, "operand", target, |parser| parser.lone_operand())
    }

    /// Each text is one memory operand or more.
    pub fn intern_memory<'t>(
        &mut self,
        texts: impl Iterator<Item = &'t str>,
        target: &Target,
    ) -> Result<Memory, String> {
        let mut holder = Instr::new(Opcode::UNKNOWN, []);
        for text in texts {
            self.read_whole(text, "memory operand", target, |parser| parser.memory_operands(&mut holder))?;
        }
        Ok(holder.memory)
    }

    pub fn intern_location(&mut self, text: &str, target: &Target) -> Result<Text, String> {
        self.read_whole(text, "source location", target, |parser| parser.location())
    }

    /// What may stand in the brackets after a block's label.
    pub fn intern_attributes(&mut self, text: &str, target: &Target) -> Result<Vec<Text>, String> {
        self.read_whole(text, "attribute of a block", target, |parser| parser.block_attributes())
    }

    /// Like [`Function::set_property`], for any path and value. After an error the function is of no further use.
    pub fn set_any_property(&mut self, path: &str, value: Property, target: &Target) -> Result<(), String> {
        let key = split_path(path).0;
        let no_property = |name| Err(format!("`{name}` is no property, but a part of the function itself"));
        let is_missing = |text: &str| BlockId::parse(text).is_some_and(|block| !self.has_block(block));
        if FIELDS.contains(&key) {
            return no_property(key);
        }
        if key == "frameInfo"
            && let Some(name) = value.find_scalar(&is_missing)
        {
            return Err(format!("there is no block {name}"));
        }
        self.set_property(path, value)?;
        match key {
            "jumpTable" if self.property("jumpTable.entries").is_some() => no_property("jumpTable.entries"),
            _ if REGISTER_LISTS.contains(&key) => self.check_register_list(key, target),
            _ => Ok(()),
        }
    }

    /// Prints the list, and has the reader check it.
    fn check_register_list(&mut self, key: &str, target: &Target) -> Result<(), String> {
        let list = self.property(key).expect("it has just been set");
        let (mut text, dialect) = (String::new(), Dialect::default());
        yaml::print_entry(&mut text, 0, key, list);
        let mut parser = Parser::new(self, target, &dialect);
        let checked = yaml::parse(&text, 0..text.len())
            .and_then(|root| parser.check_registers(key, root.required(key)?));
        checked.map_err(|fault| format!("in `{key}`: {}", fault.diagnostic.message()))
    }

    fn read_whole<T>(
        &mut self,
        text: &str,
        what: &str,
        target: &Target,
        read: impl FnOnce(&mut Parser) -> Parsed<T>,
    ) -> Result<T, String> {
        let dialect = Dialect::default();
        let mut parser = Parser::new(self, target, &dialect);
        parser.text = text.trim();
        let whole = read(&mut parser).and_then(|found| {
            parser.skip_blanks();
            if parser.at < parser.text.len() {
                Err(parser.expected(&format!("the end of the {what}")))
            } else {
                Ok(found)
            }
        });
        whole.map_err(|fault| format!("`{text}` is no {what}: {}", fault.diagnostic.message()))
    }
}
