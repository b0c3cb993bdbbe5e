//! Short cuts through the commonest operands, as `llc` spells them. They never fail: what they do not know for
//! sure, they leave untouched for the full reader.

use std::ops::Range;

use super::Parser;
use crate::mir::{BlockId, Immediate, Instr, LiveIn, Operand, OperandValue, Reg, RegFlags, VReg};
use crate::target::{LaneMask, Opcode, PhysReg, SubReg, is_same};

/// How far a short cut looks ahead. Within so many bytes it needs no check for the end of the text.
const SIGHT: usize = 128;

const TAILS: usize = 32;
const OPERANDS_AHEAD: usize = 4;

/// The implicit operands that some opcodes had last, as text and as read.
#[derive(Default)]
pub(super) struct Tails<'a> {
    latest: Vec<(&'a str, Range<usize>)>,
    operands: Vec<Operand>,
}

/// A place in the bytes that are in sight.
#[derive(Clone, Copy)]
pub(super) struct Sight<'a> {
    /// With room to load a word at any place.
    bytes: &'a [u8; SIGHT + 8],
    pub at: usize,
}

impl<'a> Parser<'a> {
    /// Takes a register with the ` = ` after it.
    #[inline(always)]
    pub(super) fn quick_definition(&mut self, instr: &mut Instr) -> Option<()> {
        let mut sight = Sight::new(self.text.as_bytes(), self.at)?;
        let flags = RegFlags::DEF | sight.flags();
        let operand = self.quick_register(&mut sight, flags)?;
        sight.eat(b" = ").then(|| {
            instr.operands.push(operand);
            self.at += sight.at;
            self.skip_blanks();
        })
    }

    /// Takes the live-ins that are whole registers, each with the `, ` after it. The last one is left.
    pub(super) fn quick_live_ins(&mut self, block: BlockId) {
        while let Some(mut sight) = Sight::new(self.text.as_bytes(), self.at)
            && !self.dialect.percent
            && sight.eat(b"$")
            && let Some(reg) = self.word(&mut sight).and_then(|name| self.target.register(name))
            && sight.eat(b", ")
            && sight.peek() == b'$'
        {
            self.function.live_ins_mut(block).push(LiveIn { reg, lanes: LaneMask::ALL });
            self.at += sight.at;
        }
    }

    /// Takes an opcode that the target has, with no flags before it.
    #[inline(always)]
    pub(super) fn quick_opcode(&mut self) -> Option<(Opcode, &'a str)> {
        let mut sight = Sight::new(self.text.as_bytes(), self.at)?;
        if !sight.peek().is_ascii_uppercase() {
            return None;
        }
        let name = self.word(&mut sight)?;
        let opcode = self.target.opcode(name).filter(|_| matches!(sight.peek(), b' ' | b'\n'))?;
        self.at += sight.at;
        self.skip_blanks();
        Some((opcode, name))
    }

    /// Takes operands, and says whether it took the last one. If not, it stops before a whole operand.
    #[inline(always)]
    pub(super) fn quick_operands(&mut self, instr: &mut Instr) -> bool {
        let (mut tail, mut follows_implicit) =
            (None, instr.operands.last().is_some_and(Operand::is_implicit));
        while let Some(mut sight) = Sight::new(self.text.as_bytes(), self.at) {
            if sight.peek() == b'i' && tail.is_none() {
                if self.repeat_tail(instr) {
                    return true;
                }
                tail = Some((self.at, instr.operands.len()));
            }
            let Some(operand) = self.quick_operand(&mut sight) else { break };
            let mut rest = sight;
            let goes_on =
                rest.eat(b", ") && matches!(rest.peek(), b'!' | b'$'..=b'-' | b'0'..=b'9' | b'@'..=b'z');
            if !goes_on && sight.peek() != b'\n' && !{ sight }.eat(b" ::") {
                break;
            }
            self.is_regular &= !follows_implicit | operand.is_implicit();
            follows_implicit = operand.is_implicit();
            if instr.operands.len() == instr.operands.capacity() {
                make_room(instr, OPERANDS_AHEAD);
            }
            instr.operands.push(operand);
            if !goes_on {
                self.at += sight.at;
                if let Some((start, first)) = tail.filter(|_| self.is_regular) {
                    self.keep_tail(instr, start, first);
                }
                return true;
            }
            self.at += rest.at;
        }
        false
    }

    /// Takes the implicit operands if they are those that this opcode had last time.
    #[inline(always)]
    fn repeat_tail(&mut self, instr: &mut Instr) -> bool {
        let Some((text, operands)) = self.tails.latest.get(instr.opcode.index() % TAILS) else {
            return false;
        };
        let rest = self.text.as_bytes()[self.at..].strip_prefix(text.as_bytes());
        let repeats = !text.is_empty() && matches!(rest, Some([b'\n', ..] | [b' ', b':', b':', ..]));
        if repeats {
            if instr.operands.len() + operands.len() > instr.operands.capacity() {
                make_room(instr, operands.len());
            }
            self.tails.operands[operands.clone()].iter().for_each(|&operand| instr.operands.push(operand));
            self.at += text.len();
        }
        repeats
    }

    /// Notes the operands from `first` on, whose text starts at `start`.
    fn keep_tail(&mut self, instr: &Instr, start: usize, first: usize) {
        let Tails { latest, operands } = &mut self.tails;
        if latest.is_empty() {
            latest.resize(TAILS, Default::default());
            operands.reserve(TAILS);
        }
        let count = operands.len();
        operands.extend_from_slice(&instr.operands[first..]);
        latest[instr.opcode.index() % TAILS] = (&self.text[start..self.at], count..operands.len());
    }

    #[inline(always)]
    fn quick_operand(&mut self, sight: &mut Sight) -> Option<Operand> {
        if sight.peek().is_ascii_digit() {
            return Some(Operand::new(OperandValue::Imm(Immediate(sight.number()?.into()))));
        }
        if sight.eat(b"-") {
            return Some(Operand::new(OperandValue::Imm(Immediate(-i64::from(sight.number()?)))));
        }
        let flags = sight.flags();
        self.quick_register(sight, flags)
    }

    /// A virtual register must have its class already, so that there is nothing to note of it.
    #[inline(always)]
    fn quick_register(&self, sight: &mut Sight, flags: RegFlags) -> Option<Operand> {
        if sight.eat(b"%") {
            let reg = VReg(sight.number()?);
            self.numbered.get(reg.index()).filter(|mention| mention.is_declared)?;
            let sub = if sight.eat(b".") { self.target.subreg(self.word(sight)?)? } else { SubReg::NONE };
            let class = || self.function.vreg(reg).class.map(|class| self.target.class_name(class));
            if sight.eat(b":") && !is_same(self.word(sight)?.as_bytes(), class()?.as_bytes()) {
                return None;
            }
            return Some(Operand::register(Reg::Virt(reg), sub, flags));
        }
        if !sight.eat(b"$") || self.dialect.percent {
            return None;
        }
        // The caller looks at what follows.
        let reg =
            if sight.eat(b"noreg") { PhysReg::NONE } else { self.target.register(self.word(sight)?)? };
        Some(Operand::register(Reg::Phys(reg), SubReg::NONE, flags))
    }

    #[inline(always)]
    fn word(&self, sight: &mut Sight) -> Option<&'a str> {
        let start = sight.at;
        sight.skip_word()?;
        self.text.get(self.at + start..self.at + sight.at)
    }
}

impl<'a> Sight<'a> {
    /// The most that is taken between two checks of [`SIGHT`].
    const STEP: usize = 32;

    #[inline(always)]
    pub fn new(text: &'a [u8], start: usize) -> Option<Self> {
        Some(Self { bytes: text.get(start..)?.first_chunk()?, at: 0 })
    }

    #[inline(always)]
    fn word(self) -> u64 {
        let at = self.at % SIGHT;
        u64::from_le_bytes(self.bytes[at..at + 8].try_into().expect("eight bytes"))
    }

    #[inline(always)]
    fn peek(self) -> u8 {
        self.bytes[self.at % SIGHT]
    }

    #[inline(always)]
    pub fn eat<const N: usize>(&mut self, text: &[u8; N]) -> bool {
        let found = self.bytes[self.at % SIGHT..].starts_with(text);
        self.at += if found { N } else { 0 };
        found
    }

    #[inline(always)]
    fn flags(&mut self) -> RegFlags {
        let mut flags = RegFlags::empty();
        while self.peek() >= b'a' && self.at < Self::STEP {
            flags |= match self.peek() {
                b'k' if self.eat(b"killed ") => RegFlags::KILLED,
                b'i' if self.eat(b"implicit ") => RegFlags::IMPLICIT,
                b'i' if self.eat(b"implicit-def ") => RegFlags::IMPLICIT | RegFlags::DEF,
                b'd' if self.eat(b"dead ") => RegFlags::DEAD,
                b'r' if self.eat(b"renamable ") => RegFlags::RENAMABLE,
                b'u' if self.eat(b"undef ") => RegFlags::UNDEF,
                _ => break,
            };
        }
        flags
    }

    /// Up to seven digits.
    #[inline(always)]
    pub fn number(&mut self) -> Option<u32> {
        let word = self.word() ^ each(b'0');
        let length = ((word | word.wrapping_add(each(0x80 - 10))) & each(0x80)).trailing_zeros() / 8;
        if !(1..8).contains(&length) {
            return None;
        }
        self.at += length as usize;
        // Neighbouring digits are joined, then neighbouring pairs, then the two halves.
        let digits = word << (64 - 8 * length);
        let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let halves = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        Some((halves.wrapping_mul(10_000) + (halves >> 32)) as u32)
    }

    /// Goes on to the next `:` or the next byte below `0`, which every mark that may follow a name is.
    #[inline(always)]
    pub fn skip_word(&mut self) -> Option<()> {
        while self.at < SIGHT - Self::STEP {
            let below = |word: u64, bound| word.wrapping_sub(each(bound)) & !word & each(0x80);
            let ends = below(self.word(), b'0') | below(self.word() ^ each(b':'), 1);
            self.at += ends.trailing_zeros() as usize / 8;
            if ends != 0 {
                return Some(());
            }
        }
        None
    }
}

/// The same as `reserve`, in a fraction of its time.
fn make_room(instr: &mut Instr, more: usize) {
    let mut operands = Vec::with_capacity(instr.operands.len() + more.max(instr.operands.len()));
    instr.operands.iter().for_each(|&operand| operands.push(operand));
    instr.operands = operands.into();
}

/// A word with this in every byte.
const fn each(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}
