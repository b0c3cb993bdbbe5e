//! Reads the YAML around a function's body.

use std::num::IntErrorKind;
use std::ops::Range;
use std::sync::Arc;

use super::Parser;
use super::listed::{CLASS, Item};
use crate::diagnostic::Diagnostic;
use crate::limits::REGISTER_NUMBER;
use crate::mir::dialect::find_register;
use crate::mir::fault::{Fault, Parsed};
use crate::mir::frame::BLOCK_KEYS;
use crate::mir::setting::{Repeats, Setting};
use crate::mir::written::{CALL_LISTS, FIELDS, KEYS};
use crate::mir::yaml::{self, Node, Value};
use crate::mir::{
    BlockId, InstrId, JumpTable, Operand, Property, Reg, Slot, StackObject, Substitution, VReg, VRegInfo,
};
use crate::target::OpcodeFlags;

const UNKNOWN_KEYS_SHOWN: usize = 20;
pub(super) const REGISTER_LISTS: [&str; 2] = ["liveins", "calleeSavedRegisters"];

impl Parser<'_> {
    /// Reads what the body may refer to, and returns warnings.
    pub(super) fn header(&mut self, root: &Node, source: &str, repeats: &Repeats) -> Parsed<Vec<Fault>> {
        let (entries, mut warnings) = (root.entries()?, Vec::new());
        self.function.settings.reserve(entries.len());
        for (index, entry) in entries.iter().enumerate() {
            let (key, node) = (&*entry.key, &entry.node);
            if let Value::Repeated(setting) = node.value {
                self.function.settings.push(setting.clone());
                continue;
            }
            let mut lines = None;
            match key {
                "registers" => node.items()?.iter().try_for_each(|item| self.listed_register(item))?,
                "fixedStack" | "stack" => self.stack_objects(node, key == "fixedStack")?,
                "debugValueSubstitutions" => self.substitutions(node)?,
                _ if REGISTER_LISTS.contains(&key) => self.check_registers(key, node)?,
                "jumpTable" => self.jump_tables(node)?,
                _ if KEYS.contains(&key) => lines = lines_to_share(root, index, source),
                _ if warnings.len() == UNKNOWN_KEYS_SHOWN => {}
                _ => {
                    let diagnostic = Diagnostic::warning(format!("unknown key `{key}`")).suggest(key, KEYS);
                    warnings.push(Fault { diagnostic, span: entry.key_span() });
                }
            }
            if let Some(field) = FIELDS.iter().find(|&&field| field == key) {
                self.function.written.keys.push(field);
                continue;
            }
            let setting = match key {
                "jumpTable" => Setting::new(key, node.to_map_without(&["entries"])),
                _ => Setting::new(key, self.with_todays_sigils(node.to_property(key))),
            };
            self.function.settings.push(match lines {
                Some(lines) => repeats.share(lines, setting),
                None => Arc::new(setting),
            });
        }
        Ok(warnings)
    }

    /// Checks and attaches what refers to the body.
    pub(super) fn block_references(&mut self, root: &Node) -> Parsed<()> {
        let tables = root.get("jumpTable").and_then(|node| node.get("entries"));
        let points = BLOCK_KEYS.map(|key| root.get("frameInfo")?.get(key));
        points.into_iter().chain([tables]).flatten().try_for_each(|node| self.check_blocks(node))?;
        for list in CALL_LISTS {
            if let Some(node) = root.get(list) {
                self.call_entries(list, node.items()?)?;
            }
        }
        self.function.written.vreg_count = self.function.vregs().len();
        Ok(())
    }

    pub(super) fn listed_registers(&mut self, source: &str, items: &[Item]) -> Parsed<()> {
        self.function.reserve_registers(items.len());
        self.numbered.reserve(items.len());
        self.function.written.registers.reserve(items.len());
        for item in items {
            match item {
                Item::Plain { id, id_at, class, preferred } => {
                    let class = class.start as usize..class.end as usize;
                    let name = &source[class.clone()];
                    match self.target.class(name) {
                        known @ Some(_)
                            if *id as usize == self.numbered.len()
                                && *id as usize <= REGISTER_NUMBER.get() =>
                        {
                            self.add_listed(VRegInfo { class: known, ..VRegInfo::default() }, *id_at);
                        }
                        _ => {
                            let reg =
                                self.list_register(VReg(*id), *id_at as usize..class.start - CLASS.len())?;
                            self.declare(reg, name, class)?;
                        }
                    }
                    if !preferred.is_empty() {
                        let name = self
                            .function
                            .texts
                            .intern(&source[preferred.start as usize..preferred.end as usize]);
                        self.function.vreg_mut(VReg(*id)).preferred = Some(name);
                    }
                    self.function.written.lists_preferred = true;
                    self.function.written.lists_flags = true;
                }
                Item::Other(range) => {
                    self.listed_register(&yaml::parse(source, range.start as usize..range.end as usize)?)?
                }
            }
        }
        Ok(())
    }

    fn list_register(&mut self, reg: VReg, span: Range<usize>) -> Parsed<VReg> {
        let limit = REGISTER_NUMBER.get();
        if reg.index() > limit {
            let message = format!("register numbers have a limit of {limit}");
            return Err(Fault::new(message, span).help(REGISTER_NUMBER.advice()));
        }
        if self.mention(reg, span.start).is_declared {
            return Err(Fault::new(format!("`%{}` is listed twice", reg.index()), span));
        }
        self.function.written.registers.push(reg);
        Ok(reg)
    }

    fn listed_register(&mut self, item: &Node) -> Parsed<()> {
        let (id, class) = (item.required("id")?, item.required("class")?);
        let number = match id.scalar()?.parse::<u32>() {
            Ok(number) => number,
            Err(error) if *error.kind() == IntErrorKind::PosOverflow => u32::MAX,
            Err(_) => return Err(id.fault("expected a register number")),
        };
        let reg = self.list_register(VReg(number), id.span.clone())?;
        self.declare(reg, class.scalar()?, class.span.clone())?;
        for entry in item.entries()? {
            match &*entry.key {
                "id" | "class" => {}
                "preferred-register" => {
                    self.function.written.lists_preferred = true;
                    if !entry.node.scalar()?.is_empty() {
                        let name = self.with_todays_sigils(entry.node.to_property(""));
                        self.function.vreg_mut(reg).preferred =
                            name.as_str().map(|it| self.function.texts.intern(it));
                    }
                }
                "flags" => {
                    self.function.written.lists_flags = true;
                    for flag in entry.node.items()? {
                        let flag = self.function.texts.intern(flag.scalar()?);
                        self.function.vreg_mut(reg).flags.push(flag);
                    }
                }
                key => {
                    return Err(Fault::new(format!("a register has no key `{key}`"), entry.key_span())
                        .suggest(key, ["preferred-register", "flags"]));
                }
            }
        }
        Ok(())
    }

    fn stack_objects(&mut self, list: &Node, fixed: bool) -> Parsed<()> {
        for item in list.items()? {
            let id = item.required("id")?;
            let slot = Slot { fixed, id: id.number()? };
            let fields = self.with_todays_sigils(item.to_map_without(&["id"]));
            if self.function.stack.insert(slot, StackObject { fields }).is_some() {
                return Err(id.fault(format!("stack object {} is listed twice", slot.id)));
            }
            self.function.written.slots.push(slot);
        }
        Ok(())
    }

    fn substitutions(&mut self, list: &Node) -> Parsed<()> {
        for item in list.items()? {
            let number = |key| item.required(key)?.number();
            self.function.written.omits_subreg = item.get("subreg").is_none();
            self.function.substitutions.push(Substitution {
                from: (number("srcinst")?, number("srcop")?),
                to: (number("dstinst")?, number("dstop")?),
                subreg: item.get("subreg").map_or(Ok(0), Node::number)?,
            });
        }
        Ok(())
    }

    fn jump_tables(&mut self, node: &Node) -> Parsed<()> {
        for item in node.get("entries").map_or(Ok(&[][..]), Node::items)? {
            let block = |node: &Node| {
                BlockId::parse(node.scalar()?).ok_or_else(|| node.fault("expected a block, such as `%bb.1`"))
            };
            let blocks = item
                .get("blocks")
                .map_or(Ok(&[][..]), Node::items)?
                .iter()
                .map(block)
                .collect::<Parsed<_>>()?;
            self.function.jump_tables.push(JumpTable { id: item.required("id")?.number()?, blocks });
        }
        Ok(())
    }

    /// Moves the entries of a list such as `callSites` to their instructions.
    ///
    /// `llc` reads `bb` as a position in the layout but writes a block's number, so a list that makes no
    /// sense in the first way is read in the second.
    fn call_entries(&mut self, list: &'static str, items: &[Node]) -> Parsed<()> {
        if items.is_empty() {
            return Ok(());
        }
        let function = &*self.function;
        let layout: Vec<_> = function.blocks().collect();
        let mut instrs = vec![Vec::new(); function.block_limit()];
        layout.iter().for_each(|&block| instrs[block.index()].extend(function.all_instrs(block)));
        let find_all = |by_position: bool| {
            let find = |item: &Node| {
                let (block, offset) =
                    (item.required("bb")?.number()? as usize, item.required("offset")?.number()?);
                let block = if by_position { layout.get(block).map(|it| it.index()) } else { Some(block) };
                let id = block.and_then(|block| instrs.get(block)?.get(offset as usize).copied());
                id.ok_or_else(|| item.fault(format!("this entry of `{list}` addresses no instruction")))
            };
            items.iter().map(find).collect::<Parsed<Vec<InstrId>>>()
        };
        let is_call =
            |&id: &InstrId| self.target.desc(function.instr(id).opcode).flags.contains(OpcodeFlags::CALL);
        let fit = |calls: &[InstrId]| {
            calls.iter().zip(items).all(|(id, item)| is_call(id) && self.reads_arguments(*id, item))
        };
        let calls = match (find_all(true), find_all(false)) {
            (Ok(one), Ok(other)) if one != other && !fit(&one) && fit(&other) => other,
            (Ok(calls), _) if calls.iter().all(is_call) => calls,
            (_, Ok(calls)) if calls.iter().all(is_call) => calls,
            (by_position, by_number) => by_position.or(by_number)?,
        };
        for (id, item) in calls.into_iter().zip(items) {
            let entry = (list, item.to_map_without(&["bb", "offset"]));
            self.function.edit(id, |instr| instr.extras.get_or_insert_default().entries.push(entry));
        }
        Ok(())
    }

    /// Whether a call names each register that an entry of `callSites` lists for it.
    fn reads_arguments(&self, call: InstrId, entry: &Node) -> bool {
        let arguments = entry.get("fwdArgRegs").and_then(|it| it.items().ok()).unwrap_or_default();
        let names = arguments.iter().filter_map(|it| it.get("reg")?.scalar().ok());
        let mut registers =
            names.filter_map(|it| find_register(self.target, it.trim_start_matches(['$', '%'])));
        let operands = &self.function.instr(call).operands;
        registers.all(|reg| operands.iter().filter_map(Operand::as_reg).any(|it| it.reg == Reg::Phys(reg)))
    }

    fn check_blocks(&self, node: &Node) -> Parsed<()> {
        match &node.value {
            Value::Scalar(text) => {
                BlockId::parse(text).map_or(Ok(()), |id| self.check_block(id, node.span.clone()))
            }
            Value::List(items) => items.iter().try_for_each(|item| self.check_blocks(item)),
            Value::Map(entries) => entries.iter().try_for_each(|entry| self.check_blocks(&entry.node)),
            Value::Null | Value::Literal(_) | Value::Repeated(_) => Ok(()),
        }
    }

    /// For one of [`REGISTER_LISTS`].
    pub(super) fn check_registers(&mut self, key: &str, list: &Node) -> Parsed<()> {
        for item in list.items()? {
            let node = if key == "liveins" { item.required("reg")? } else { item };
            self.physical(node.scalar()?.trim_start_matches(['$', '%']), node.span.clone())?;
        }
        Ok(())
    }

    /// Passes see `$name` in the YAML of any file.
    fn with_todays_sigils(&self, mut property: Property) -> Property {
        if self.dialect.percent {
            property.each_scalar(&mut |text| {
                if text.strip_prefix('%').is_some_and(|name| find_register(self.target, name).is_some()) {
                    text.replace_range(..1, "$");
                }
            });
        }
        property
    }
}

/// The lines of an entry, if they would mean the same in any function. A `%`, which may be escaped, names a block or,
/// in an old file, a register.
fn lines_to_share<'a>(root: &Node, index: usize, source: &'a str) -> Option<&'a str> {
    let entries = root.entries().ok()?;
    let is_in_braces = root.span.start < entries[0].start;
    let lines = &source[entries[index].start..entries.get(index + 1)?.start];
    let names_nothing = || memchr::memchr2(b'%', b'\\', lines.as_bytes()).is_none();
    (!is_in_braces && lines.ends_with('\n') && names_nothing()).then_some(lines)
}
