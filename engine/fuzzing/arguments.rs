//! Makes up expressions of the rule language, of whatever type is wanted. Most name a part of the function.

use crate::checkers::generate::Random;
use crate::language::{Kind, Type};

/// The types that a pass keeps values of, which may then outlive what they name.
pub const KEPT: [Kind; 7] =
    [Kind::Instr, Kind::Operand, Kind::Block, Kind::Reg, Kind::Slot, Kind::Point, Kind::Place];

/// What the expressions call.
pub const HELPERS: &str = "
fn pick(items: [T], n: int) -> T? = if is_empty(items) { none } else { items[n % len(items)] }
fn some_of(items: [T], n: int, count: int) -> [T] = take(skip(items, n % (len(items) + 1)), count)
fn every_operand() -> [operand] = [op for i in instructions(), op in operands(i)]
fn register_operands() -> [operand] = [op for op in every_operand(), is_register(op)]
";

const TEXTS: &[&str] = &[
    "",
    " ",
    "x",
    "a b",
    "a\\nb",
    "é",
    "'",
    "\\\"",
    ";",
    ", 1",
    ")",
    "}",
    "a: b",
    "#",
    "/*",
    "...",
    "-1",
    "0",
    "16",
    "true",
    "false",
    "99999999999999999999",
    "%0",
    "%999",
    "%new",
    "$noreg",
    "%bb.0",
    "%bb.1",
    "%bb.999",
    "%stack.0",
    "%stack.999",
    "%jump-table.999",
    "@f",
    "&f",
    "!0",
    "!DIExpression()",
    "implicit %0",
    "undef %0",
    "%0(tied-def 9)",
    "def_cfa_offset 8",
    "(load (s32))",
    "(store (s32) into %stack.0)",
    "(load",
    "nsw",
    "frame-setup",
    "align",
    "landing-pad",
    "id",
    "size",
    "offset",
    "type",
    "spill-slot",
    "alignment",
    "name",
    "body",
    "registers",
    "stack",
    "stack.0.id",
    "liveins",
    "jumpTable",
    "callSites",
    "debugValueSubstitutions",
    "calleeSavedRegisters",
    "isSSA",
    "tracksRegLiveness",
    "frameInfo",
    "frameInfo.stackSize",
    "frameInfo.savePoint",
    "frameInfo.stackProtector",
    "machineFunctionInfo",
    "machineFunctionInfo.stackPtrOffsetReg",
    "a.b.0",
    "a..b",
];
const INTS: &[&str] = &["0", "1", "2", "3", "5", "-1", "64", "4294967296", "9223372036854775807"];
const FLOATS: &[&str] = &["0.0", "0.25", "0.5", "1.0", "2.0", "-1.0", "99999999999999999999.0"];
const OPCODES: &[&str] = &[
    "COPY",
    "PHI",
    "IMPLICIT_DEF",
    "KILL",
    "BUNDLE",
    "REG_SEQUENCE",
    "SUBREG_TO_REG",
    "INSERT_SUBREG",
    "INLINEASM",
    "CFI_INSTRUCTION",
    "EH_LABEL",
    "G_ADD",
    "DBG_VALUE",
    "DBG_VALUE_LIST",
    "DBG_INSTR_REF",
    "DBG_PHI",
];
const OPERAND_FLAGS: &[&str] =
    &["", "", "", "implicit ", "implicit-def ", "undef ", "early-clobber ", "renamable "];

pub struct Arguments<'r, 'b> {
    pub random: &'r mut Random<'b>,
    /// What must hold for the expressions so far to have a value. The first clause binds `focus`.
    pub clauses: Vec<String>,
    pub is_debug: bool,
}

impl Arguments<'_, '_> {
    pub fn of(&mut self, ty: &Type) -> String {
        if KEPT.contains(&ty.kind) && self.random.one_in(8) {
            return self.one_of(&format!("kept_{ty}"));
        }
        match ty.kind {
            Kind::Bool => self.word(&["true", "false"]),
            Kind::Int => self.word(INTS),
            Kind::Float => self.word(FLOATS),
            Kind::Text => format!("\"{}\"", self.word(TEXTS)),
            Kind::Lanes if self.random.one_in(2) => format!("lanes({})", self.word(INTS)),
            Kind::Lanes => format!("lanes({})", self.kind(Kind::SubReg)),
            Kind::Opcode if self.random.one_in(2) => self.word(OPCODES),
            Kind::Opcode => format!("opcode({})", self.kind(Kind::Instr)),
            Kind::Class => self.one_of("[c for r in registers(), some c = class(r)]"),
            Kind::SubReg if self.random.one_in(2) => "whole".to_owned(),
            Kind::SubReg => self.one_of_any(&["subregs()", "[subreg(op) for op in register_operands()]"]),
            Kind::Reg if self.stays_near() => {
                self.one_of("[reg(op) for op in operands(focus), is_register(op)]")
            }
            Kind::Instr if self.stays_near() => {
                self.one_of("[focus, focus, next(focus) ?? focus, previous(focus) ?? focus]")
            }
            Kind::Block if self.stays_near() => self.one_of("[block(focus)] + successors(block(focus))"),
            Kind::Reg => self.one_of_any(&["registers()", "[reg(op) for op in register_operands()]"]),
            Kind::Instr if self.is_debug && self.random.one_in(2) => self.one_of("debug_instructions()"),
            Kind::Instr => self.one_of("instructions()"),
            Kind::Operand if self.random.one_in(8) => format!("operand({})", self.any()),
            Kind::Operand => {
                let instr = self.kind(Kind::Instr);
                self.one_of(&format!("operands({instr})"))
            }
            Kind::Block => self.one_of("blocks()"),
            Kind::Slot => self.one_of("slots()"),
            Kind::Point => self.beside(["read_point", "write_point"], ["start_point", "end_point"]),
            Kind::Place => self.beside(["before", "after"], ["start", "end"]),
            Kind::Optional if self.random.one_in(4) => "none".to_owned(),
            Kind::Optional => self.of(&ty.parts[0]),
            Kind::List => self.list(&ty.parts[0]),
            Kind::Tuple => format!("({})", self.each(&ty.parts)),
            Kind::Map => format!("[{}: {}]", self.of(&ty.parts[0]), self.of(&ty.parts[1])),
            _ => self.any(),
        }
    }

    pub fn each(&mut self, types: &[Type]) -> String {
        types.iter().map(|ty| self.of(ty)).collect::<Vec<_>>().join(", ")
    }

    /// Most arguments are round one instruction, `focus`, as they are in a real rule.
    fn stays_near(&mut self) -> bool {
        !self.random.one_in(3)
    }

    fn kind(&mut self, kind: Kind) -> String {
        self.of(&kind.into())
    }

    /// For a type variable, or the place of an operand.
    fn any(&mut self) -> String {
        let kinds = [
            Kind::Reg,
            Kind::Reg,
            Kind::Operand,
            Kind::Int,
            Kind::Text,
            Kind::Block,
            Kind::Slot,
            Kind::SubReg,
        ];
        let kind = self.random.pick(&kinds).clone();
        self.kind(kind)
    }

    fn list(&mut self, item: &Type) -> String {
        let (start, count) = (self.random.below(256), 1 + self.random.below(3));
        match item.kind {
            Kind::Draft => self.code(),
            Kind::Instr if self.random.one_in(2) => format!("some_of(instructions(), {start}, {count})"),
            Kind::Block if self.random.one_in(2) => "[entry()] + reverse(skip(blocks(), 1))".to_owned(),
            Kind::Operand if self.random.one_in(2) => {
                format!("some_of(occurrences({}), {start}, {count})", self.one_of("registers()"))
            }
            _ if self.random.one_in(8) => "[]".to_owned(),
            _ => format!("[{}]", self.each(&vec![item.clone(); count])),
        }
    }

    fn code(&mut self) -> String {
        if self.random.one_in(3) {
            return format!("copy({})", self.kind(Kind::Instr));
        }
        let results: Vec<_> = (0..self.random.below(3)).map(|_| self.operand(Self::register)).collect();
        let mut others: Vec<_> = (0..self.random.below(4)).map(|_| self.operand(Self::any)).collect();
        if self.random.one_in(4) {
            others.push(format!("?(operands({}))...", self.kind(Kind::Instr)));
        }
        let memory = self.random.one_in(8).then(|| format!(" :: ?({})", self.kind(Kind::Text)));
        let head = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
        format!("`{head}?({}) {}{}`", self.kind(Kind::Opcode), others.join(", "), memory.unwrap_or_default())
    }

    fn register(&mut self) -> String {
        self.kind(Kind::Reg)
    }

    fn operand(&mut self, value: fn(&mut Self) -> String) -> String {
        match self.random.below(6) {
            0 => format!("{}?({})", self.word(OPERAND_FLAGS), self.register()),
            1 => format!("?({}).?({})", self.register(), self.kind(Kind::SubReg)),
            _ => format!("?({})", value(self)),
        }
    }

    fn beside(&mut self, of_instr: [&str; 2], of_block: [&str; 2]) -> String {
        let (names, kind) =
            if self.random.one_in(3) { (of_block, Kind::Block) } else { (of_instr, Kind::Instr) };
        format!("{}({})", self.word(&names), self.kind(kind))
    }

    fn word(&mut self, words: &[&str]) -> String {
        (*self.random.pick(words)).to_owned()
    }

    fn one_of_any(&mut self, lists: &[&str]) -> String {
        let list = self.word(lists);
        self.one_of(&list)
    }

    /// Small numbers are likelier, so that calls often meet at one item.
    fn one_of(&mut self, list: &str) -> String {
        let (name, bound) = (format!("a{}", self.clauses.len()), *self.random.pick(&[4, 256]));
        self.clauses.push(format!("some {name} = pick({list}, {})", self.random.below(bound)));
        name
    }
}
