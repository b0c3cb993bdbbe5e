//! Both functions as one graph. A node is a point in each, at which both decide or both have just joined
//! paths. Jumps are followed, so it does not matter how the code between decisions is cut into blocks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Pair;
use super::control::{Point, Step, Way};
use super::execute::Machine;
use super::indirect::Indirect;
use super::joins::Joins;
use super::registers::Span;
use super::side::Side;
use super::state::State;
use super::values::{Operation, Place, Term, TermId, Value, Values};
use crate::mir::{BlockId, InstrId};
use crate::target::OpcodeFlags;

/// The node before the entry of both functions. Values that are seen from it are closed.
pub const ENTRY: usize = 0;

#[derive(Default)]
pub struct Product {
    /// In breadth-first order.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub obligations: Vec<Obligation>,
    /// The blocks that matching decisions name.
    pub labels: FxHashSet<Pair<BlockId>>,
    /// If there is one, the graph is incomplete.
    pub obstacle: Option<Obstacle>,
}

#[derive(Default)]
pub struct Node {
    /// The first is on a shortest path from the entry.
    pub edges_in: Vec<usize>,
    /// Do both sides decide or end here, as opposed to joining paths?
    pub is_decision: bool,
    /// Can the function end here?
    pub leaves: bool,
}

pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub states: Pair<State>,
    pub operations: Pair<Vec<TermId>>,
}

/// At `node`, the rewritten value must refine one of the `allowed` ones.
pub struct Obligation {
    pub node: usize,
    pub instrs: Pair<Option<InstrId>>,
    pub allowed: Vec<Value>,
    pub rewritten: Value,
    /// The callee-saved register that it is about, if any.
    pub saved: Option<Span>,
}

pub enum Obstacle {
    /// The sides decide on different things, or have different ways to go.
    Parting {
        node: usize,
        instrs: Pair<Option<InstrId>>,
        decisions: Option<Pair<TermId>>,
    },
    TooLarge,
}

struct Builder<'a> {
    sides: &'a Pair<Side<'a>>,
    values: &'a mut Values,
    product: Product,
    points: Vec<Pair<Point>>,
    known: FxHashMap<Pair<Point>, usize>,
    indirect: Indirect<'a>,
    joins: Joins,
    /// How many instructions and jumps have been followed.
    work: usize,
}

impl Product {
    pub fn new<'a>(sides: &'a Pair<Side>, joins: Joins, values: &'a mut Values) -> Self {
        let product = Self { nodes: vec![Node::default()], ..Self::default() };
        let (known, indirect) = (FxHashMap::default(), Indirect::new(sides));
        let mut builder =
            Builder { sides, values, product, points: Vec::new(), known, indirect, joins, work: 0 };
        builder.product.obstacle = builder.explore().err();
        builder.observe_endless_loops();
        builder.product
    }

    /// For each node, whether it is such a node or has a path to one.
    pub fn leads_to(&self, is_goal: impl Fn(&Node) -> bool) -> Vec<bool> {
        let mut leads = vec![false; self.nodes.len()];
        let mut open: Vec<_> = (0..self.nodes.len()).filter(|&node| is_goal(&self.nodes[node])).collect();
        while let Some(node) = open.pop() {
            if !std::mem::replace(&mut leads[node], true) {
                open.extend(self.nodes[node].edges_in.iter().map(|&edge| self.edges[edge].from));
            }
        }
        leads
    }
}

impl<'a> Builder<'a> {
    fn explore(&mut self) -> Result<(), Obstacle> {
        let entries = match self.sides.each_ref().map(|side| side.function.entry()) {
            [Some(before), Some(after)] => [before, after].map(Point::start),
            [None, None] => return Ok(()),
            _ => return Err(Obstacle::Parting { node: ENTRY, instrs: [None; 2], decisions: None }),
        };
        self.points.push(entries);
        self.travel(ENTRY, self.machines(true), entries)?;
        let size: usize = self.sides.iter().map(|side| side.blocks.len() + side.instrs().count()).sum();
        let (most_nodes, most_work) = (1024 + 8 * size, (1 << 20) + 32 * size);
        let mut node = ENTRY + 1;
        while let Some(&points) = self.points.get(node) {
            match self.steps(points) {
                _ if node > most_nodes || self.work > most_work => return Err(Obstacle::TooLarge),
                _ if !self.product.nodes[node].is_decision => {
                    self.travel(node, self.machines(false), points)?
                }
                [Step::Decide(before), Step::Decide(after)] => self.decide(node, points, [before, after])?,
                [Step::End, Step::End] => {
                    self.product.nodes[node].leaves = true;
                    self.observe_memory(node);
                }
                steps => {
                    let instrs = steps.map(|step| if let Step::Decide(id) = step { Some(id) } else { None });
                    return Err(Obstacle::Parting { node, instrs, decisions: None });
                }
            }
            node += 1;
        }
        Ok(())
    }

    /// Matches two decisions, and follows each way on from them.
    fn decide(&mut self, node: usize, points: Pair<Point>, ids: Pair<InstrId>) -> Result<(), Obstacle> {
        let (sides, instrs) = (self.sides, ids.map(Some));
        let mut machines = self.machines(false);
        let terms = [0, 1].map(|side| machines[side].apply(self.values, ids[side]));
        let parting = || Obstacle::Parting { node, instrs, decisions: Some(terms) };
        let [Some(mut before), Some(mut after)] = terms.map(|term| self.values.operation(term).cloned())
        else {
            return Err(parting());
        };
        let mut ways = self.ways(points, ids).ok_or_else(parting)?;
        let instr = sides[0].function.instr(ids[0]);
        if before.shape() != after.shape() && sides[0].branch_target(instr).is_some() {
            let inverse = sides[0].checker.facts.inverse(instr.opcode);
            let inverted = inverse.and_then(|it| sides[0].checker.rewritten(self.values, &before, it));
            before = inverted.filter(|it| it.shape() == after.shape()).ok_or_else(parting)?;
            let [taken, passed] = &mut ways[..] else { return Err(parting()) };
            std::mem::swap(&mut taken[1], &mut passed[1]);
        } else if before.kind != after.kind {
            return Err(parting());
        } else if let Some(&[Way::Block(before), Way::Block(after)]) = ways.first() {
            self.product.labels.insert([before, after]);
        }
        let flags = sides[0].flags(instr);
        let returns =
            flags.contains(OpcodeFlags::RETURN) || ways.is_empty() && flags.contains(OpcodeFlags::BRANCH);
        if returns {
            // A return may come to name the registers that were restored for it.
            after.implicit.truncate(before.implicit.len());
        }
        self.product.nodes[node].leaves = returns || ways.is_empty();
        self.oblige(node, instrs, [before, after]);
        if returns {
            self.observe_callee_saved(node, instrs);
        }

        let mut points = points;
        for (index, side) in sides.iter().enumerate() {
            for &id in side.delayed(points[index], side.function.instr(ids[index])) {
                machines[index].run(self.values, id);
                points[index] = points[index].next();
            }
        }
        let mut seen = FxHashSet::default();
        for way in ways.into_iter().filter(|&way| seen.insert(way)) {
            let mut machines = machines.clone();
            let starts = [0, 1].map(|side| match way[side] {
                Way::Next => points[side].next(),
                Way::Block(block) => {
                    machines[side].enter(self.values, points[side].block, block);
                    self.joins.start(&sides[side], block)
                }
            });
            let joins =
                [0, 1].map(|side| way[side] != Way::Next && self.joins.contains(side, starts[side].block));
            self.travel_from(node, machines, starts, joins)?;
        }
        Ok(())
    }

    /// The ways on from two decisions, in pairs, if they have the same ones.
    fn ways(&mut self, points: Pair<Point>, ids: Pair<InstrId>) -> Option<Vec<Pair<Way>>> {
        let instrs = [0, 1].map(|side| self.sides[side].function.instr(ids[side]));
        let mut ways = [0, 1].map(|index| -> Vec<_> {
            let side = &self.sides[index];
            let blocks = side.named_blocks(instrs[index]).chain(side.landing_pads(ids[index]));
            blocks
                .map(Way::Block)
                .chain(side.goes_on(points[index], instrs[index]).then_some(Way::Next))
                .collect()
        });
        if self.sides[0].is_indirect(instrs[0]) {
            for (ways, blocks) in ways.iter_mut().zip(self.indirect.targets(points.map(|it| it.block))?) {
                ways.extend(blocks.into_iter().map(Way::Block));
            }
        }
        let [before, after] = ways.each_ref().map(|ways| ways.iter().map(|&way| way == Way::Next));
        before
            .eq(after)
            .then(|| ways[0].iter().zip(&ways[1]).map(|(&before, &after)| [before, after]).collect())
    }

    fn travel(&mut self, from: usize, machines: Pair<Machine>, points: Pair<Point>) -> Result<(), Obstacle> {
        self.travel_from(from, machines, points, [false; 2])
    }

    /// Runs both sides to their next node, and adds the edge. A side that `joins` is at a join already.
    fn travel_from(
        &mut self,
        from: usize,
        mut machines: Pair<Machine>,
        mut points: Pair<Point>,
        joins: Pair<bool>,
    ) -> Result<(), Obstacle> {
        let stops = |steps: Pair<Step>| steps.map(|step| matches!(step, Step::Decide(_) | Step::End));
        let endless = || Obstacle::Parting { node: from, instrs: [None; 2], decisions: None };
        let starts = points;
        for side in (0..2).filter(|&side| !joins[side]) {
            points[side] = self.run(side, &mut machines[side], points[side], true).ok_or_else(endless)?;
        }
        // Where both have joined paths, a side that does not decide at once would run the same code for each path.
        let has_joined = |side: usize| {
            joins[side]
                || points[side] != starts[side]
                    && points[side].index == 0
                    && self.joins.contains(side, points[side].block)
        };
        let is_decision = match stops(self.steps(points)) {
            [before, after] if before != after => !(has_joined(0) && has_joined(1)),
            [both, _] => both,
        };
        for side in (0..2).filter(|_| is_decision) {
            points[side] = self.run(side, &mut machines[side], points[side], false).ok_or_else(endless)?;
        }
        let to = *self.known.entry(points).or_insert_with(|| {
            self.points.push(points);
            self.product.nodes.push(Node { is_decision, ..Node::default() });
            self.points.len() - 1
        });
        self.product.nodes[to].edges_in.push(self.product.edges.len());
        let operations = machines.each_mut().map(|machine| std::mem::take(&mut machine.operations));
        self.product.edges.push(Edge { from, to, operations, states: machines.map(|machine| machine.state) });
        Ok(())
    }

    /// Runs one side up to a decision, or into a block where paths join. `None` if it never gets there.
    fn run(&mut self, index: usize, machine: &mut Machine, mut point: Point, to_join: bool) -> Option<Point> {
        let side = &self.sides[index];
        // Brent's method finds a cycle within three rounds of it.
        let (mut marked, mut entered) = (None, 0_usize);
        loop {
            self.work += 1;
            match side.step(point) {
                Step::Decide(_) | Step::End => return Some(point),
                Step::Run(id) => {
                    machine.run(self.values, id);
                    point = point.next();
                }
                Step::Enter(block) => {
                    if marked == Some(point) {
                        return None;
                    }
                    entered += 1;
                    marked = if entered.is_power_of_two() { Some(point) } else { marked };
                    side.spoilt_at(point).iter().for_each(|&register| machine.spoil(register));
                    machine.enter(self.values, point.block, block);
                    point = if to_join { self.joins.start(side, block) } else { side.past_empty(block) };
                    if to_join && self.joins.contains(index, point.block) {
                        return Some(point);
                    }
                }
            }
        }
    }

    fn oblige(&mut self, node: usize, instrs: Pair<Option<InstrId>>, operations: Pair<Operation>) {
        let [original, rewritten] = operations.map(|it| Value::of(self.values.add_operation(it), 0, 1));
        self.product.obligations.push(Obligation {
            node,
            instrs,
            allowed: vec![original],
            rewritten,
            saved: None,
        });
    }

    /// A callee-saved register ends as it did in the original, or as it began.
    fn observe_callee_saved(&mut self, node: usize, instrs: Pair<Option<InstrId>>) {
        for &span in &self.sides[0].callee_saved {
            let [rewritten, at_entry] = [false, true]
                .map(|at_entry| Machine::new(&self.sides[0], at_entry).read_span(self.values, span));
            let allowed = vec![rewritten.clone(), at_entry];
            self.product.obligations.push(Obligation { node, instrs, allowed, rewritten, saved: Some(span) });
        }
    }

    fn observe_memory(&mut self, node: usize) {
        let rewritten = Value::of(self.values.add(Term::Start(Place::Memory)), 0, 1);
        let allowed = vec![rewritten.clone()];
        self.product.obligations.push(Obligation {
            node,
            instrs: [None; 2],
            allowed,
            rewritten,
            saved: None,
        });
    }

    /// Memory at an exit holds all effects before it. Where no exit can follow, it is compared at each decision.
    /// At a join one side may be ahead, so it is compared there only if no decision follows either.
    fn observe_endless_loops(&mut self) {
        let can_leave = self.product.leads_to(|node| node.leaves);
        let can_decide = self.product.leads_to(|node| node.is_decision);
        for node in (ENTRY + 1..can_leave.len()).filter(|&node| !can_leave[node]) {
            if self.product.nodes[node].is_decision || !can_decide[node] {
                self.observe_memory(node);
            }
        }
    }

    fn steps(&self, points: Pair<Point>) -> Pair<Step> {
        [0, 1].map(|side| self.sides[side].step(points[side]))
    }

    fn machines(&self, at_entry: bool) -> Pair<Machine<'a>> {
        self.sides.each_ref().map(|side| Machine::new(side, at_entry))
    }
}
