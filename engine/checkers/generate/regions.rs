//! A random program with structured control flow, nested from the `regions` of the target's samples.

use super::Random;
use super::program::{Block, End, Maker, Program, Statement, Use, Var, Variable};
use super::samples::{Samples, Template};

const MOST_DEPTH: usize = 3;

struct Builder<'a, 'r, 'b> {
    maker: Maker<'a, 'r, 'b>,
    /// The last is still being filled.
    blocks: Vec<Block<'a>>,
    /// The variables of the regions. They come after the maker's, which alone are drawn at random.
    own: Vec<Variable<'a>>,
}

impl<'a> Program<'a> {
    pub fn structured(samples: &'a Samples, random: &mut Random) -> Self {
        let mut builder = Builder { maker: Maker::new(samples, random), blocks: Vec::new(), own: Vec::new() };
        builder.start_block();
        builder.contents(0);
        let exit = End::Exit(builder.maker.fill(&samples.exit));
        builder.block().end = exit;
        let mut program = builder.maker.finish(builder.blocks);
        program.variables.extend(builder.own);
        program
    }
}

impl<'a> Builder<'a, '_, '_> {
    fn contents(&mut self, depth: usize) {
        let regions = if depth < MOST_DEPTH { self.maker.random.below(MOST_DEPTH - depth) } else { 0 };
        for _ in 0..regions + usize::from(depth == 0) {
            self.statements();
            self.region(depth + 1);
        }
        self.statements();
    }

    fn region(&mut self, depth: usize) {
        let samples = self.maker.samples;
        let region = self.maker.random.pick(&samples.regions);
        let first = self.maker.variables.len() + self.own.len();
        self.own.extend(region.variables.iter().map(|name| Variable {
            class: samples.class(name),
            register: "",
            is_argument: false,
            is_spilled: false,
            is_partial: false,
        }));
        let (mut starts, mut branches) = (Vec::new(), Vec::new());
        for (at, step) in region.steps.iter().enumerate() {
            if at > 0 {
                self.start_block();
            }
            starts.push(self.blocks.len() - 1);
            self.add(&step.first, first);
            if step.nests {
                self.contents(depth);
            }
            self.add(&step.last, first);
            if let Some((template, to)) = &step.branch {
                branches.push((self.blocks.len() - 1, self.fill(template, first), *to));
            }
        }
        for (from, (result, condition), to) in branches {
            self.blocks[from].end = End::Branch { result, condition, taken: starts[to], other: from + 1 };
        }
    }

    fn add(&mut self, templates: &'a [Template], first: Var) {
        for template in templates {
            let (result, used) = self.fill(template, first);
            self.block().statements.push(Statement::Compute(result, used));
        }
    }

    /// In the place of a class, a number names one of the region's variables.
    fn fill(&mut self, template: &'a Template, first: Var) -> (Option<Var>, Use<'a>) {
        let mut variable =
            |name: &String| name.parse().map_or_else(|_| self.maker.variable(name), |at: Var| first + at);
        let (result, sources) =
            (template.writes.as_ref().map(&mut variable), template.reads.iter().map(variable).collect());
        (result, Use { template, sources, number: self.maker.random.below(16) })
    }

    fn statements(&mut self) {
        let statements = self.maker.statements(5);
        self.block().statements.extend(statements);
    }

    fn start_block(&mut self) {
        let end = End::Jump(self.blocks.len() + 1);
        self.blocks.push(Block { statements: Vec::new(), end, always_jumps: self.maker.random.one_in(2) });
    }

    fn block(&mut self) -> &mut Block<'a> {
        self.blocks.last_mut().expect("a block is started first")
    }
}
