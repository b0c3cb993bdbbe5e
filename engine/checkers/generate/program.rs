//! A random program over mutable variables, with any shape of control flow.

use super::Random;
use super::samples::{Class, SCRATCH, Samples, Template};

/// An index into [`Program::variables`].
pub type Var = usize;

/// The entry is block 0. Every block is reachable, and every variable is set in the entry.
pub struct Program<'a> {
    pub variables: Vec<Variable<'a>>,
    pub blocks: Vec<Block<'a>>,
    /// The sizes and alignments of stack objects that only take up room.
    pub locals: Vec<(u32, u32)>,
    pub has_calls: bool,
}

pub struct Variable<'a> {
    pub class: &'a Class,
    pub register: &'a str,
    pub is_argument: bool,
    /// Does it live in a stack slot once registers are allocated?
    pub is_spilled: bool,
    /// May its parts after the first be undefined? Then they are never read alone.
    pub is_partial: bool,
}

pub struct Block<'a> {
    pub statements: Vec<Statement<'a>>,
    pub end: End<'a>,
    /// Is a jump to the next block written out?
    pub always_jumps: bool,
}

#[derive(Clone)]
pub enum Statement<'a> {
    Compute(Option<Var>, Use<'a>),
    Constant(Var, usize),
    Undefine(Var),
    Copy {
        dst: Var,
        src: Var,
    },
    Swap(Var, Var),
    /// A part that is `None` is undefined.
    Build {
        dst: Var,
        parts: Vec<Option<Var>>,
    },
    Insert {
        dst: Var,
        part: usize,
        src: Var,
    },
    Extract {
        dst: Var,
        src: Var,
        part: usize,
    },
    SwapParts(Var),
    /// A debug instruction, just after the variable is set.
    Describe(Var),
}

#[derive(Clone)]
pub enum End<'a> {
    Jump(usize),
    /// The condition may set a variable; otherwise its result is in a scratch register.
    Branch {
        result: Option<Var>,
        condition: Use<'a>,
        taken: usize,
        other: usize,
    },
    Exit(Use<'a>),
}

/// A template with its sources and its number.
#[derive(Clone)]
pub struct Use<'a> {
    pub template: &'a Template,
    pub sources: Vec<Var>,
    pub number: usize,
}

pub struct Maker<'a, 'r, 'b> {
    pub samples: &'a Samples,
    pub variables: Vec<Variable<'a>>,
    pub random: &'r mut Random<'b>,
}

impl<'a> Program<'a> {
    pub fn new(samples: &'a Samples, random: &mut Random) -> Self {
        let mut maker = Maker::new(samples, random);
        let count = 2 + maker.random.below(14);
        let mut blocks = Vec::new();
        while blocks.len() < count {
            let block = maker.block(&blocks, count);
            blocks.push(block);
        }
        maker.finish(blocks)
    }

    /// Adds calls and stack objects, so that offsets may be out of an instruction's reach and the frame realigned.
    pub fn add_frame(&mut self, samples: &'a Samples, random: &mut Random) {
        for _ in 0..random.below(4) {
            self.locals.push((*random.pick(&[1, 4, 24, 200, 3000, 9000, 70_000]), 1 << random.below(9)));
        }
        let Some(template) = &samples.call else { return };
        for _ in 0..random.below(3) {
            let block = random.below(self.blocks.len());
            let call = Use { template, sources: Vec::new(), number: 0 };
            self.blocks[block].statements.push(Statement::Compute(None, call));
            self.has_calls = true;
        }
    }

    /// For each block, whether each variable is live at its start.
    pub fn live_ins(&self) -> Vec<Vec<bool>> {
        let mut live_ins = vec![vec![false; self.variables.len()]; self.blocks.len()];
        loop {
            let earlier = live_ins.clone();
            for (index, block) in self.blocks.iter().enumerate().rev() {
                let is_live_out = |var: Var| block.end.successors().iter().any(|&to| live_ins[to][var]);
                let mut live: Vec<_> = (0..self.variables.len()).map(is_live_out).collect();
                if let End::Branch { result: Some(var), .. } = block.end {
                    live[var] = false;
                }
                if let End::Branch { condition: used, .. } | End::Exit(used) = &block.end {
                    used.sources.iter().for_each(|&var| live[var] = true);
                }
                for statement in block.statements.iter().rev() {
                    let (written, read) = statement.accesses();
                    written.into_iter().for_each(|var| live[var] = false);
                    read.into_iter().for_each(|var| live[var] = true);
                }
                live_ins[index] = live;
            }
            if live_ins == earlier {
                return live_ins;
            }
        }
    }

    pub fn predecessors(&self, block: usize) -> Vec<usize> {
        (0..self.blocks.len()).filter(|&from| self.blocks[from].end.successors().contains(&block)).collect()
    }
}

impl<'a, 'r, 'b> Maker<'a, 'r, 'b> {
    pub fn new(samples: &'a Samples, random: &'r mut Random<'b>) -> Self {
        let mut variables = Vec::new();
        for class in &samples.classes {
            for (index, register) in class.registers.iter().skip(SCRATCH).enumerate() {
                let is_argument = index < class.arguments;
                let is_spilled = class.spill.is_some() && random.one_in(3);
                let is_partial = class.parts.is_some() && index > 0 && random.one_in(2);
                variables.push(Variable { class, register, is_argument, is_spilled, is_partial });
            }
        }
        Self { samples, variables, random }
    }

    pub fn finish(self, mut blocks: Vec<Block<'a>>) -> Program<'a> {
        let unset = (0..self.variables.len()).filter(|&var| !self.variables[var].is_argument);
        blocks[0].statements.splice(..0, unset.map(|var| Statement::Constant(var, var)));
        Program {
            variables: self.variables,
            blocks: without_unreachable(blocks),
            locals: Vec::new(),
            has_calls: false,
        }
    }

    /// Fewer than `bound` of them, and some debug instructions.
    pub fn statements(&mut self, bound: usize) -> Vec<Statement<'a>> {
        let mut statements = Vec::new();
        for _ in 0..self.random.below(bound) {
            let Some(statement) = self.statement() else { continue };
            let described = statement.accesses().0.filter(|_| self.random.one_in(4));
            statements.push(statement);
            statements.extend(described.map(Statement::Describe));
        }
        statements
    }

    fn block(&mut self, earlier: &[Block<'a>], count: usize) -> Block<'a> {
        let (index, samples) = (earlier.len(), self.samples);
        let mut statements = self.statements(8);
        let later = (index + 1 + self.random.below(3)).min(count - 1);
        let end = match (self.random.below(10), earlier.last()) {
            _ if index == count - 1 => End::Exit(self.fill(&samples.exit)),
            (0, Some(_)) => End::Exit(self.fill(&samples.exit)),
            // A tail in common with the block before.
            (1..=5, Some(Block { statements: tail, end: End::Jump(to), .. })) if *to > index => {
                statements.extend_from_slice(tail);
                End::Jump(*to)
            }
            (1..=3, _) => End::Jump(later),
            (choice, _) => {
                let template = &samples.conditions[self.random.below(samples.conditions.len())];
                let far = if choice < 7 { later + 1 } else { 1 + self.random.below(count - 1) };
                let mut ways = [index + 1, far.min(count - 1)];
                ways.rotate_left(self.random.below(2));
                match ways {
                    [taken, other] if taken == other => End::Jump(taken),
                    [taken, other] => {
                        End::Branch { result: None, condition: self.fill(template), taken, other }
                    }
                }
            }
        };
        Block { statements, end, always_jumps: self.random.one_in(2) }
    }

    /// `None` if the variables that were drawn do not fit together.
    fn statement(&mut self) -> Option<Statement<'a>> {
        let dst = self.random.below(self.variables.len());
        let Variable { class, is_partial, .. } = self.variables[dst];
        let src = self.variable(&class.name);
        let src_is_partial = self.variables[src].is_partial;
        Some(match (self.random.below(40), &class.parts) {
            (0, _) => Statement::Undefine(dst),
            (1..=2, _) => Statement::Constant(dst, self.random.below(16)),
            (3..=6, _) => {
                (src != dst && (is_partial || !src_is_partial)).then_some(Statement::Copy { dst, src })?
            }
            (7..=10, _) => {
                (src != dst && is_partial == src_is_partial).then_some(Statement::Swap(dst, src))?
            }
            (choice @ 11..=30, Some(parts)) => {
                let (count, narrow) = (parts.indices.len(), self.variable(&parts.class));
                let part = self.random.below(count);
                match choice {
                    11..=16 => {
                        let parts = (0..count)
                            .map(|at| (at == 0 || !is_partial).then(|| self.variable(&parts.class)));
                        Statement::Build { dst, parts: parts.collect() }
                    }
                    17..=19 if count > 1 => Statement::Insert { dst, part, src: narrow },
                    20..=22 if count == 2 && !is_partial => Statement::SwapParts(dst),
                    _ => {
                        Statement::Extract { dst: narrow, src: dst, part: if is_partial { 0 } else { part } }
                    }
                }
            }
            _ => {
                let template = &self.samples.operations[self.random.below(self.samples.operations.len())];
                Statement::Compute(
                    template.writes.as_ref().map(|class| self.variable(class)),
                    self.fill(template),
                )
            }
        })
    }

    pub fn fill(&mut self, template: &'a Template) -> Use<'a> {
        let sources = template.reads.iter().map(|class| self.variable(class)).collect();
        Use { template, sources, number: self.random.below(16) }
    }

    pub fn variable(&mut self, class: &str) -> Var {
        let fitting: Vec<_> =
            (0..self.variables.len()).filter(|&var| self.variables[var].class.name == class).collect();
        fitting[self.random.below(fitting.len())]
    }
}

fn without_unreachable(blocks: Vec<Block>) -> Vec<Block> {
    let (mut is_reached, mut open) = (vec![false; blocks.len()], vec![0]);
    while let Some(block) = open.pop() {
        if !std::mem::replace(&mut is_reached[block], true) {
            open.extend(blocks[block].end.successors());
        }
    }
    let renumber = |block: &mut usize| *block = is_reached[..*block].iter().filter(|&&it| it).count();
    let mut kept: Vec<_> =
        blocks.into_iter().zip(&is_reached).filter(|(_, it)| **it).map(|(it, _)| it).collect();
    for block in &mut kept {
        match &mut block.end {
            End::Jump(to) => renumber(to),
            End::Branch { taken, other, .. } => [taken, other].into_iter().for_each(renumber),
            End::Exit(_) => {}
        }
    }
    kept
}

impl Statement<'_> {
    /// A variable that it sets, and those that it reads.
    fn accesses(&self) -> (Option<Var>, Vec<Var>) {
        match *self {
            Self::Compute(dst, ref used) => (dst, used.sources.clone()),
            Self::Constant(dst, _) | Self::Undefine(dst) => (Some(dst), Vec::new()),
            Self::Copy { dst, src } | Self::Extract { dst, src, .. } => (Some(dst), vec![src]),
            Self::Swap(dst, src) | Self::Insert { dst, src, .. } => (Some(dst), vec![dst, src]),
            Self::Build { dst, ref parts } => (Some(dst), parts.iter().flatten().copied().collect()),
            Self::SwapParts(dst) => (Some(dst), vec![dst]),
            Self::Describe(_) => (None, Vec::new()),
        }
    }
}

impl End<'_> {
    pub fn successors(&self) -> Vec<usize> {
        match *self {
            Self::Jump(to) => vec![to],
            Self::Branch { taken, other, .. } => vec![taken, other],
            Self::Exit(_) => Vec::new(),
        }
    }
}
