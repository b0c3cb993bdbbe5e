//! Gathers faults, and finds their places in the source.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Analysed, Mention, Point};
use crate::diagnostic::{Diagnostic, Source};
use crate::mir::{BlockId, Function, InstrId, OperandValue, instr_text, operand_text, reg_text};
use crate::target::{PhysReg, Target};

/// Of an instruction's errors, and of its warnings, only so many are shown. Each costs as much as its line is long.
const MOST_IN_ONE: usize = 20;

#[derive(Default)]
pub struct Report(Vec<Fault>);

pub struct Fault {
    is_error: bool,
    place: Place,
    message: String,
    related: Option<(Place, &'static str)>,
    /// If the fault is that an instruction lacks an implicit operand, its register.
    pub(super) omitted: Option<PhysReg>,
}

#[derive(Clone, Copy)]
pub enum Place {
    Block(BlockId),
    Instr(InstrId),
    Operand(InstrId, usize),
}

impl From<&Mention> for Place {
    fn from(mention: &Mention) -> Self {
        Self::Operand(mention.instr, mention.index())
    }
}

impl Report {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn error(&mut self, place: Place, message: impl Into<String>) -> &mut Fault {
        self.add(true, place, message)
    }

    pub fn warning(&mut self, place: Place, message: impl Into<String>) -> &mut Fault {
        self.add(false, place, message)
    }

    pub fn add(&mut self, is_error: bool, place: Place, message: impl Into<String>) -> &mut Fault {
        let index = self.0.len();
        self.0.push(Fault { is_error, place, message: message.into(), related: None, omitted: None });
        &mut self.0[index]
    }

    /// Makes the errors into warnings.
    pub fn soften(&mut self) {
        self.0.iter_mut().for_each(|fault| fault.is_error = false);
    }

    pub fn diagnostics(mut self, analysed: &mut Analysed, source: &Source) -> Vec<Diagnostic> {
        self.sort(analysed);
        let kind = |fault: &Fault| Some((fault.place.instr()?, fault.is_error));
        // For each kind, how many there are, and how many have come so far.
        let mut counts = FxHashMap::<_, [usize; 2]>::default();
        self.0.iter().filter_map(kind).for_each(|kind| counts.entry(kind).or_default()[0] += 1);
        let show = |fault: &Fault| {
            let diagnostic = || fault.diagnostic(analysed.function(), analysed.target(), source);
            let Some([all, seen]) = kind(fault).and_then(|kind| counts.get_mut(&kind)) else {
                return Some(diagnostic());
            };
            *seen += 1;
            (*seen <= MOST_IN_ONE).then(|| match *all - *seen {
                more @ 1.. if *seen == MOST_IN_ONE => {
                    diagnostic().help(format!("{more} more in this instruction are not shown"))
                }
                _ => diagnostic(),
            })
        };
        self.0.iter().filter_map(show).collect()
    }

    /// If every error is a missing implicit operand, the registers of those.
    pub fn only_omissions(&self) -> Option<FxHashSet<PhysReg>> {
        self.0.iter().filter(|fault| fault.is_error).map(|fault| fault.omitted).collect()
    }

    /// Without the errors that these registers are missing as implicit operands.
    pub fn excusing(mut self, omitted: &FxHashSet<PhysReg>) -> Self {
        self.0.retain(|fault| fault.omitted.is_none_or(|reg| !omitted.contains(&reg)));
        self
    }

    pub fn first_error(mut self, analysed: &mut Analysed, source: &Source) -> Option<Diagnostic> {
        self.0.retain(|fault| fault.is_error);
        self.sort(analysed);
        Some(self.0.first()?.diagnostic(analysed.function(), analysed.target(), source))
    }

    fn sort(&mut self, analysed: &mut Analysed) {
        if self.0.is_empty() {
            return;
        }
        let ranks: FxHashMap<_, _> = analysed.function().blocks().zip(0..).collect();
        self.0.sort_by_cached_key(|fault| {
            let (point, operand) = match fault.place {
                Place::Block(block) => (Point::start(block), 0),
                Place::Instr(id) => (analysed.point(id), 0),
                Place::Operand(id, index) => (analysed.point(id), index + 1),
            };
            (ranks.get(&point.block()).copied(), point, operand)
        });
    }
}

impl Fault {
    /// Points at a second place too.
    pub fn because(&mut self, place: Place, label: &'static str) {
        self.related = Some((place, label));
    }

    fn diagnostic(&self, function: &Function, target: &Target, source: &Source) -> Diagnostic {
        let (block, instr) = match self.place {
            Place::Block(block) => (Some(block), None),
            Place::Instr(id) | Place::Operand(id, _) => (function.block_of(id), Some(id)),
        };
        let label = format!("in bb.{} of `{}`", block.map_or(0, |block| block.0), function.name);
        let severity = if self.is_error { Diagnostic::error } else { Diagnostic::warning };
        let span = self.place.span(function, target, source);
        let mut diagnostic = severity(self.message.clone()).labelled(source, span, &label);
        if let Some((place, label)) = self.related {
            diagnostic = diagnostic.labelled(source, place.span(function, target, source), label);
        }
        match instr.filter(|&id| !is_as_written(function, target, source, id)) {
            Some(id) => {
                diagnostic.help(format!("the instruction is now `{}`", instr_text(function, target, id)))
            }
            None => diagnostic,
        }
    }
}

impl Place {
    fn instr(self) -> Option<InstrId> {
        match self {
            Self::Block(_) => None,
            Self::Instr(id) | Self::Operand(id, _) => Some(id),
        }
    }

    /// What a pass has made is placed at what it came from, else at its block, else at its function.
    fn span(self, function: &Function, target: &Target, source: &Source) -> Range<usize> {
        let of_block = |block| function.block(block).offset;
        let offset = match self {
            Self::Block(block) => of_block(block),
            Self::Instr(id) | Self::Operand(id, _) => {
                function.instr(id).offset.or_else(|| of_block(function.block_of(id)?))
            }
        };
        let start = offset.unwrap_or(function.offset) as usize;
        let line = line_from(source, start);
        let within = match self {
            Self::Operand(id, index) => find_operand(function, target, line, id, index),
            _ => None,
        };
        let within = within.unwrap_or(0..line.len());
        start + within.start..start + within.end
    }
}

fn line_from(source: &Source, start: usize) -> &str {
    source.text.get(start..).and_then(|rest| rest.lines().next()).unwrap_or_default().trim_end()
}

/// The name of an operand without its flags, class and sub-register.
fn bare_text(function: &Function, target: &Target, id: InstrId, index: usize) -> String {
    let operand = &function.instr(id).operands[index];
    match operand.value {
        OperandValue::Reg(operand) => reg_text(function, target, operand.reg),
        _ => operand_text(function, target, operand),
    }
}

fn find_operand(
    function: &Function,
    target: &Target,
    line: &str,
    id: InstrId,
    index: usize,
) -> Option<Range<usize>> {
    let text = bare_text(function, target, id, index);
    let same_before = (0..index).filter(|&other| bare_text(function, target, id, other) == text).count();
    words_from(line, 0, &text).nth(same_before).map(|start| start..start + text.len())
}

/// Where `word` stands in `line`, other than as a part of a longer name.
fn words_from<'a>(line: &'a str, from: usize, word: &'a str) -> impl Iterator<Item = usize> {
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    line[from..].match_indices(word).map(move |found| from + found.0).filter(move |&start| {
        !line[..start].ends_with(|letter| is_name(letter) || "%.".contains(letter))
            && !line[start + word.len()..].starts_with(is_name)
    })
}

/// Does the source still show the instruction's opcode and registers?
fn is_as_written(function: &Function, target: &Target, source: &Source, id: InstrId) -> bool {
    let instr = function.instr(id);
    let Some(offset) = instr.offset else { return false };
    let line = line_from(source, offset as usize);
    let opcode = instr.spelling.map_or(target.opcode_name(instr.opcode), |text| function.texts.get(text));
    // Most stand in their order, so each search starts at the last find.
    let mut at = 0;
    let mut shows = |word: &str| {
        let found = words_from(line, at, word).next().or_else(|| words_from(line, 0, word).next());
        found.inspect(|&start| at = start).is_some()
    };
    shows(opcode) && instr.registers().all(|(index, _)| shows(&bare_text(function, target, id, index)))
}
