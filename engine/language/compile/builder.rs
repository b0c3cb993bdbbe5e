//! The unit that is being compiled: its operations, labels and registers.

use super::super::program::{Header, Trees};
use super::super::syntax::ast::Span;
use super::super::value::{Tag, Value};
use super::unpack::Unpacking;
use super::{Action, DISCARD, Label, NOWHERE, Op, OpSpans, Probes, Register, Site, Unit, release};

pub struct Builder<'p> {
    pub program: &'p Header,
    pub trees: &'p Trees,
    pub probes: &'p Probes,
    pub scope: Scope,
    /// The routine that is being compiled, and the functions that are being inlined into it.
    pub open: Vec<usize>,
    /// Counts the operations that may change a variable.
    pub writes: usize,
    /// Until `finish`, a register is an index into these.
    pub cells: Vec<Cell>,
    /// How many cells are in use. Those of a finished expression are used again.
    pub depth: u32,
    /// What the next operation will be known by.
    pub here: Label,
    pub unpackings: Vec<Unpacking>,
    ops: Vec<Op>,
    spans: OpSpans,
    labels: Vec<Leads>,
    literals: Vec<Value>,
}

/// What names mean in the body of one routine.
#[derive(Default)]
pub struct Scope {
    /// By slot.
    pub variables: Vec<Register>,
    /// Where `return` puts its value, and where it goes then.
    pub exit: Option<(Dest, Label)>,
    /// Where `continue` and `break` go.
    pub jumps: Option<(Label, Label)>,
}

#[derive(Clone, Copy)]
pub struct Cell {
    pub home: Home,
    pub role: Role,
    /// Whether its value may share a collection with a variable, and so must be let go of after its last use.
    pub is_bulky: bool,
    /// An index into the unpackings.
    pub unpacking: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum Home {
    /// A global or a literal.
    Fixed(Register),
    Frame(u32),
    /// In the frame, and never used for anything else.
    Own,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Made for one operation, which may take it.
    Temporary,
    Kept,
    Mutable,
}

/// Where the value of an expression goes. One with the tag `fails_on` goes nowhere, and control goes to `otherwise`.
#[derive(Clone, Copy)]
pub struct Dest {
    pub out: Register,
    pub fails_on: Tag,
    pub otherwise: Label,
}

#[derive(Clone, Copy)]
enum Leads {
    Nowhere,
    Op(Label),
    Label(Label),
}

impl Cell {
    pub fn new(home: Home, role: Role) -> Self {
        Self { home, role, is_bulky: false, unpacking: None }
    }
}

impl Dest {
    pub const DROP: Self = Self::to(DISCARD);

    pub const fn to(out: Register) -> Self {
        Self { out, fails_on: Tag::Unused, otherwise: NOWHERE }
    }

    pub fn test(otherwise: Label) -> Self {
        Self { out: DISCARD, fails_on: Tag::False, otherwise }
    }

    pub fn present(out: Register, otherwise: Label) -> Self {
        Self { out, fails_on: Tag::None, otherwise }
    }
}

impl<'p> Builder<'p> {
    pub fn new(program: &'p Header, trees: &'p Trees, probes: &'p Probes) -> Self {
        let mut builder = Self {
            program,
            trees,
            probes,
            scope: Scope::default(),
            open: Vec::new(),
            writes: 0,
            cells: Vec::with_capacity(64),
            unpackings: Vec::new(),
            depth: 0,
            here: 0,
            ops: Vec::with_capacity(64),
            spans: OpSpans::default(),
            labels: Vec::with_capacity(256),
            literals: Vec::new(),
        };
        builder.add_cell(Cell::new(Home::Fixed(DISCARD), Role::Kept));
        builder.here = builder.label();
        builder
    }

    pub fn size(&self) -> usize {
        self.ops.len()
    }

    pub fn cell(&mut self, register: Register) -> &mut Cell {
        &mut self.cells[register as usize]
    }

    pub fn fresh(&mut self, role: Role) -> Register {
        self.depth += 1;
        self.add_cell(Cell::new(Home::Frame(self.depth - 1), role))
    }

    pub fn literal(&mut self, value: impl Into<Value>) -> Register {
        let home = Home::Fixed(self.next_literal());
        self.literals.push(value.into());
        self.add_cell(Cell::new(home, Role::Kept))
    }

    fn next_literal(&self) -> Register {
        (1 + self.program.globals.len() + self.literals.len()) as Register
    }

    pub fn global(&mut self, index: usize) -> Register {
        let global = &self.program.globals[index];
        let role = if global.is_state { Role::Mutable } else { Role::Kept };
        let is_bulky = global.is_state && global.is_bulky;
        self.add_cell(Cell { is_bulky, ..Cell::new(Home::Fixed(1 + index as Register), role) })
    }

    pub fn add_cell(&mut self, cell: Cell) -> Register {
        self.cells.push(cell);
        self.cells.len() as Register - 1
    }

    /// Whether two registers are one and the same variable.
    pub fn is_same(&self, one: Register, other: Register) -> bool {
        match [one, other].map(|register| self.cells[register as usize].home) {
            [Home::Fixed(one), Home::Fixed(other)] => one == other,
            _ => one == other,
        }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(Leads::Nowhere);
        self.labels.len() as Label - 1
    }

    /// What follows is reached only through a label.
    pub fn jump(&mut self, to: Label) {
        self.labels[self.here as usize] = Leads::Label(to);
        self.here = self.label();
    }

    /// Falls into a label, and goes on from it.
    pub fn place(&mut self, label: Label) {
        self.labels[self.here as usize] = Leads::Label(label);
        self.here = label;
    }

    /// An operation whose result, if it has one, holds no collection that an input holds.
    pub fn emit(&mut self, action: Action, inputs: &[Register], dest: Dest, span: Span) {
        let is_owned = |&(index, &input): &(usize, &Register)| {
            self.cells[input as usize].role == Role::Temporary && action.takes(index)
        };
        let owned = inputs.iter().enumerate().take(32).filter(is_owned).map(|(index, _)| 1 << index).sum();
        self.labels[self.here as usize] = Leads::Op(self.ops.len() as Label);
        self.here = self.label();
        let next = if action.has_successor() { self.here } else { NOWHERE };
        self.ops.push(Op::new(action, Site::new(inputs, dest, next, owned)));
        self.spans.push(span);
    }

    /// An operation whose result, if `is_bulky`, may hold a collection that an input holds.
    pub fn derive(&mut self, action: Action, inputs: &[Register], dest: Dest, span: Span, is_bulky: bool) {
        if is_bulky {
            self.may_share(dest.out, inputs);
        }
        self.emit(action, inputs, dest, span);
    }

    pub fn may_share(&mut self, holder: Register, sources: &[Register]) {
        if holder != DISCARD && sources.iter().any(|&source| self.cells[source as usize].is_bulky) {
            self.cell(holder).is_bulky = true;
        }
    }

    pub fn copy(&mut self, from: Register, dest: Dest) {
        if dest.out != DISCARD || dest.otherwise != NOWHERE {
            self.derive(Action::Copy, &[from], dest, Span::default(), true);
        }
    }

    /// Gives the labels and the registers their numbers in the unit.
    pub fn finish(mut self, parameters: Vec<Register>) -> Unit {
        self.fill_gaps();
        let labels = &mut self.labels;
        for Op { site, .. } in &mut self.ops {
            (site.next, site.otherwise) = (resolve(labels, site.next), resolve(labels, site.otherwise));
        }
        let entry = release::add_releases(&mut self.ops, &self.cells, &parameters, resolve(labels, 0));
        return_directly(&mut self.ops);

        // A bulky value has a register to itself, so that letting go of it harms no other.
        let start = self.next_literal();
        let depths =
            self.cells.iter().map(|cell| if let Home::Frame(depth) = cell.home { depth + 1 } else { 0 });
        let mut end = start + depths.max().unwrap_or(0);
        let home = |cell: &Cell| match cell.home {
            Home::Fixed(register) => register,
            Home::Frame(depth) if !cell.is_bulky => start + depth,
            Home::Frame(_) | Home::Own => (end, end += 1).0,
        };
        let homes: Vec<_> = self.cells.iter().map(home).collect();
        for Op { site, .. } in &mut self.ops {
            site.inputs.iter_mut().chain([&mut site.out]).for_each(|it| *it = homes[*it as usize]);
        }
        let parameters = parameters.into_iter().map(|parameter| homes[parameter as usize]).collect();
        let Self { ops, spans, literals, .. } = self;
        Unit { ops, spans, literals, frame_size: end - start, entry, parameters }
    }
}

/// A copy that is only made in order to be returned becomes the return.
fn return_directly(ops: &mut [Op]) {
    for at in 0..ops.len() {
        let Op { action: Action::Copy, site, .. } = &ops[at] else { continue };
        if let Some(Op { action: Action::Return, site: last, .. }) = ops.get(site.next as usize)
            && (last.inputs[0], last.owned, site.otherwise) == (site.out, 1, NOWHERE)
        {
            ops[at] = Op::new(Action::Return, Site::new(&*site.inputs, Dest::DROP, NOWHERE, site.owned));
        }
    }
}

/// The operation that a label leads to. Every loop has one.
fn resolve(labels: &mut [Leads], label: Label) -> Label {
    let mut last = label;
    while let Some(&Leads::Label(next)) = labels.get(last as usize) {
        last = next;
    }
    let Some(&found) = labels.get(last as usize) else { return NOWHERE };
    let mut passed = label;
    while let Leads::Label(next) = std::mem::replace(&mut labels[passed as usize], found) {
        passed = next;
    }
    if let Leads::Op(op) = found { op } else { NOWHERE }
}
