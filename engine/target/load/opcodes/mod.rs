//! Reads opcodes, their named sets and their named operands.

mod order;

pub use order::build;
use rustc_hash::FxHashMap;

use super::classes::register;
use super::schema::{File, OpcodeEntry};
use super::word::{Result, Text, Word};
use crate::target::opcodes::OpcodeTables;
use crate::target::store::{Lists, Names};
use crate::target::{Class, Opcode, OpcodeDesc, OpcodeFlags, OperandDesc, OperandKind, Tables, glob_matches};

pub const KINDS: [(&str, OperandKind); 5] = [
    ("reg", OperandKind::Register),
    ("imm", OperandKind::Immediate),
    ("mem", OperandKind::Memory),
    ("pcrel", OperandKind::PcRelative),
    ("any", OperandKind::Other),
];

struct Builder<'a> {
    target: &'a Tables,
    tables: OpcodeTables,
    /// The words of a bit set for each set name.
    sets: Vec<Vec<u64>>,
    layouts: FxHashMap<Vec<[u16; 2]>, u16>,
}

/// The opcodes of `target`, as the files of a release describe them. One that is there already keeps its sets and
/// the names of its operands.
pub fn redescribe(files: &[&File], target: &Tables) -> Result<OpcodeTables> {
    let mut builder = Builder::new(target, target.opcodes.clone());
    for entry in files.iter().flat_map(|file| &file.opcodes) {
        builder.declare(entry, true)?;
    }
    Ok(builder.finish())
}

/// The same opcodes, where each class of an operand is replaced by its entry in `classes`.
pub fn with_classes(opcodes: &OpcodeTables, classes: &[Class]) -> OpcodeTables {
    let mut tables = opcodes.clone();
    if classes.iter().enumerate().any(|(number, class)| class.index() != number) {
        tables.descs = Lists::default();
        for number in 0..opcodes.descs.len() {
            let mut desc: OpcodeDesc = opcodes.descs.decode(number);
            for class in desc.operands.iter_mut().filter_map(|operand| operand.class.as_mut()) {
                *class = classes[class.index()];
            }
            tables.descs.push_encoded(&desc);
        }
    }
    tables
}

impl<'a> Builder<'a> {
    fn new(target: &'a Tables, mut tables: OpcodeTables) -> Self {
        let earlier = std::mem::take(&mut tables.sets);
        let sets = (0..earlier.len()).map(|set| earlier.get(set).to_vec()).collect();
        // The first stands for no names at all.
        let layouts =
            (1..tables.layouts.len()).map(|it| (tables.layouts.get(it).to_vec(), it as u16)).collect();
        Self { target, tables, sets, layouts }
    }

    fn finish(mut self) -> OpcodeTables {
        self.sets.iter().for_each(|words| self.tables.sets.push(words));
        self.tables
    }

    /// Gives the generic opcodes their fixed numbers, and a cautious description until the tables give theirs.
    fn declare_generic(&mut self) {
        let open = OpcodeFlags::VARIADIC
            | OpcodeFlags::SIDE_EFFECTS
            | OpcodeFlags::MAY_LOAD
            | OpcodeFlags::MAY_STORE;
        for flags in [open, OpcodeFlags::VARIADIC | OpcodeFlags::META] {
            self.add_desc(&OpcodeDesc { flags, ..OpcodeDesc::default() });
        }
        self.tables.layouts.push(&[]);
        for (number, name) in Opcode::GENERIC_NAMES.iter().enumerate() {
            self.tables.names.add(name);
            self.tables.desc_of.to_mut().push(Opcode(number as u16).is_debug().into());
            self.tables.layout_of.to_mut().push(0);
        }
    }

    fn add_desc(&mut self, desc: &OpcodeDesc) {
        self.tables.descs.push_encoded(desc);
        self.tables.clobbers_early.to_mut().push(desc.operands.iter().any(|it| it.early_clobber).into());
    }

    /// Gives the opcode that `like` names.
    fn declare(&mut self, entry: &OpcodeEntry, keeps_sets: bool) -> Result<Option<usize>> {
        let model = entry.like.as_ref().map(|name| self.opcode(name.word())).transpose()?;
        let desc = u16::try_from(self.tables.descs.len())
            .map_err(|_| entry.names.word().fault("too many opcode entries"))?;
        let description = self.describe(entry, model)?;
        self.add_desc(&description);
        entry.names.word().spend(self.tables.descs.get(desc.into()).len() + self.sets.len())?;
        let layout = match (&entry.operand_names, model) {
            (Some(names), _) => self.layout(names, desc, None)?,
            (None, Some(model)) if entry.outs.is_none() && entry.ins.is_none() => {
                self.tables.layout_of[model]
            }
            (None, _) => 0,
        };
        let sets: Vec<_> = match (&entry.sets, model) {
            (None, Some(model)) => (0..self.sets.len()).filter(|&set| has(&self.sets[set], model)).collect(),
            (sets, _) => {
                sets.iter().flat_map(Text::words).map(|name| self.set(name)).collect::<Result<_>>()?
            }
        };
        for name in entry.names.words() {
            let opcode = usize::from(name.find_or_declare(&mut self.tables.names, "opcode")?);
            if opcode == Opcode::UNKNOWN.index() {
                return Err(name.fault("`UNKNOWN` stands for the opcodes that a target lacks"));
            } else if opcode == self.tables.desc_of.len() {
                self.tables.desc_of.to_mut().push(desc);
                self.tables.layout_of.to_mut().push(layout);
            } else {
                self.tables.desc_of.to_mut()[opcode] = desc;
                if keeps_sets {
                    continue;
                }
                self.tables.layout_of.to_mut()[opcode] = layout;
                self.sets.iter_mut().for_each(|set| put(set, opcode, false));
            }
            name.spend(sets.len() + self.sets.len() / 16)?;
            sets.iter().for_each(|&set| put(&mut self.sets[set], opcode, true));
        }
        Ok(model)
    }

    fn describe(&self, entry: &OpcodeEntry, model: Option<usize>) -> Result<OpcodeDesc> {
        let mut desc: OpcodeDesc = model
            .map(|model| self.tables.descs.decode(self.tables.desc_of[model].into()))
            .unwrap_or_default();
        let mut ins = desc.operands.split_off(desc.defs);
        if let Some(outs) = &entry.outs {
            desc.operands = outs.words().map(|word| self.operand(word, 0)).collect::<Result<_>>()?;
            desc.defs = desc.operands.len();
        }
        if let Some(words) = &entry.ins {
            ins = words
                .words()
                .enumerate()
                .map(|(at, word)| self.operand(word, desc.defs + at))
                .collect::<Result<_>>()?;
        } else if ins.iter().any(|operand| operand.tied_to.is_some_and(|def| usize::from(def) >= desc.defs)) {
            return Err(entry
                .names
                .word()
                .fault("an operand is tied to a definition that `outs` takes away"));
        }
        desc.operands.append(&mut ins);
        for (names, list) in
            [(&entry.writes, &mut desc.implicit_defs), (&entry.reads, &mut desc.implicit_uses)]
        {
            if let Some(names) = names {
                *list = names
                    .words()
                    .map(|name| register(name, &self.target.registers.names))
                    .collect::<Result<_>>()?;
            }
        }
        if let Some(flags) = &entry.flags {
            desc.flags = flags.words().map(flag).collect::<Result<_>>()?;
        }
        Ok(desc)
    }

    /// Reads `KIND`, `CLASS` or `KIND:CLASS`, then `=N` for a tie to one of the `earlier` operands, then `!`.
    fn operand(&self, word: Word, earlier: usize) -> Result<OperandDesc> {
        let plain = word.piece(word.text.strip_suffix('!').unwrap_or(word.text));
        let (body, tied_to) = match plain.split_once("=") {
            Some((body, tie)) => {
                let def = u8::try_from(tie.number()?).ok().filter(|&def| usize::from(def) < earlier);
                (
                    body,
                    Some(def.ok_or_else(|| {
                        tie.fault("only a use can be tied, and only to an earlier operand")
                    })?),
                )
            }
            None => (plain, None),
        };
        let kind = |word: Word| KINDS.iter().find(|(name, _)| *name == word.text).map(|&(_, kind)| kind);
        let class = |word: Word| word.find(&self.target.classes.names, "class").map(Some);
        let (kind, class) = match (body.split_once(":"), kind(body)) {
            (Some((first, second)), _) => (
                kind(first).ok_or_else(|| first.unknown("operand kind", KINDS.iter().map(|kind| kind.0)))?,
                class(second)?,
            ),
            (None, Some(kind)) => (kind, None),
            (None, None) => (OperandKind::Register, class(body)?),
        };
        Ok(OperandDesc { kind, class, tied_to, early_clobber: plain.text.len() < word.text.len() })
    }

    /// Interns operand names, given in order with `_` for an operand that has none.
    fn layout(&mut self, names: &Text, desc: u16, opcode: Option<usize>) -> Result<u16> {
        names.word().spend(names.len() + self.tables.descs.get(desc.into()).len())?;
        let operands = self.tables.descs.decode::<OpcodeDesc>(desc.into()).operands.len();
        let mut layout = Vec::new();
        for (index, name) in names.words().enumerate().filter(|(_, name)| name.text != "_") {
            if index >= operands {
                let owner = opcode.map_or("the opcode", |opcode| self.tables.names.get(opcode));
                return Err(
                    name.fault(format!("this names operand {index}, but {owner} has only {operands}"))
                );
            }
            layout.push([name.find_or_declare(&mut self.tables.operand_names, "operand")?, index as u16]);
        }
        let next = u16::try_from(self.tables.layouts.len())
            .map_err(|_| names.word().fault("too many lists of operand names"))?;
        Ok(*self.layouts.entry(layout).or_insert_with_key(|layout| {
            self.tables.layouts.push(layout);
            next
        }))
    }

    fn set(&mut self, name: Word) -> Result<usize> {
        let set = name.find_or_declare(&mut self.tables.set_names, "opcode set")?;
        if usize::from(set) == self.sets.len() {
            // A bit for each opcode that there can be.
            name.spend(Names::LIMIT / 16)?;
            self.sets.push(Vec::new());
        }
        Ok(set.into())
    }

    /// Adds each name, pattern or `@SET` to `members`, or takes it away if it starts with `-`.
    fn select(&self, items: &[Text], mut members: Vec<u64>) -> Result<Vec<u64>> {
        for item in items {
            let unwanted = item.word().strip_prefix('-');
            let (word, all) = (unwanted.unwrap_or(item.word()), 1..self.tables.names.len());
            let opcodes: Vec<_> = if let Some(name) = word.strip_prefix('@') {
                let set = &self.sets[usize::from(name.find::<u16>(&self.tables.set_names, "opcode set")?)];
                word.spend(all.len())?;
                members_of(set).collect()
            } else if word.text.contains(['*', '?']) {
                word.spend(all.len() + self.tables.names.bytes().saturating_mul(word.text.len()) / 256)?;
                let names = &self.tables.names;
                let literal = word.text.split(['*', '?']).max_by_key(|piece| piece.len()).unwrap_or_default();
                let matches =
                    |opcode: &usize| all.contains(opcode) && glob_matches(word.text, names.get(*opcode));
                let matches: Vec<_> = names.that_may_hold(literal).filter(matches).collect();
                if matches.is_empty() {
                    return Err(word.fault(format!("no opcode matches `{}`", word.text)));
                }
                matches
            } else {
                vec![self.opcode(word)?]
            };
            opcodes.into_iter().for_each(|opcode| put(&mut members, opcode, unwanted.is_none()));
        }
        Ok(members)
    }

    fn opcode(&self, name: Word) -> Result<usize> {
        name.find(&self.tables.names, "opcode").map(Opcode::index)
    }
}

fn flag(word: Word) -> Result<OpcodeFlags> {
    OpcodeFlags::from_name(&word.text.to_ascii_uppercase()).ok_or_else(|| {
        let names: Vec<_> =
            OpcodeFlags::all().iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect();
        word.unknown("flag", names.iter().map(String::as_str))
    })
}

fn has(set: &[u64], number: usize) -> bool {
    set.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 != 0)
}

fn members_of(set: &[u64]) -> impl Iterator<Item = usize> {
    let words = set.iter().enumerate().filter(|(_, word)| **word != 0);
    words.flat_map(|(at, _)| 64 * at..64 * (at + 1)).filter(|&number| has(set, number))
}

fn put(set: &mut Vec<u64>, number: usize, is_member: bool) {
    if has(set, number) != is_member {
        set.resize(set.len().max(number / 64 + 1), 0);
        set[number / 64] ^= 1 << (number % 64);
    }
}
