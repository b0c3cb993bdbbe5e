//! Lengauer and Tarjan's algorithm for immediate dominators. petgraph's iterative one is quadratic on a long chain of
//! blocks that all branch to one exit. Intervals solve many small graphs, so the memory is used again.

const NONE: u32 = u32::MAX;

#[derive(Default)]
pub struct Graph {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The nodes that the last search reached, in preorder. Their fields are indices into this.
    reached: Vec<Reached>,
    pending: Vec<(u32, u32)>,
    path: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Node {
    first_out: u32,
    first_in: u32,
    /// Its index in `reached`.
    number: u32,
}

#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
    next_out: u32,
    next_in: u32,
}

#[derive(Clone, Copy)]
struct Reached {
    node: u32,
    /// At first its parent. Paths through the part of the search tree that is done get compressed.
    ancestor: u32,
    least: u32,
    semidominator: u32,
    dominator: u32,
    first_waiting: u32,
    next_waiting: u32,
}

impl Graph {
    /// Leaves this many nodes and no edges.
    pub fn reset(&mut self, nodes: usize, edges: usize) {
        self.nodes.clear();
        self.nodes.resize(nodes, Node { first_out: NONE, first_in: NONE, number: NONE });
        self.edges.clear();
        self.edges.reserve(edges);
    }

    #[inline]
    pub fn add_edge(&mut self, from: u32, to: u32) {
        let edge = self.edges.len() as u32;
        let next_out = std::mem::replace(&mut self.nodes[from as usize].first_out, edge);
        let next_in = std::mem::replace(&mut self.nodes[to as usize].first_in, edge);
        self.edges.push(Edge { from, to, next_out, next_in });
    }

    pub fn search(&mut self, root: u32) {
        let Self { nodes, edges, reached, pending, .. } = self;
        nodes.iter_mut().for_each(|node| node.number = NONE);
        reached.clear();
        reached.reserve(nodes.len());
        pending.push((root, 0));
        while let Some((node, ancestor)) = pending.pop() {
            let (own, number) = (&mut nodes[node as usize], reached.len() as u32);
            if own.number != NONE {
                continue;
            }
            own.number = number;
            reached.push(Reached {
                node,
                ancestor,
                least: number,
                semidominator: number,
                dominator: 0,
                first_waiting: NONE,
                next_waiting: NONE,
            });
            let mut next = own.first_out;
            while let Some(edge) = edges.get(next as usize) {
                pending.push((edge.to, number));
                next = edge.next_out;
            }
        }
    }

    pub fn is_reached(&self, node: u32) -> bool {
        self.nodes[node as usize].number != NONE
    }

    /// Each node that the last search reached, with its immediate dominator, which is listed before it.
    pub fn dominators(&mut self) -> impl DoubleEndedIterator<Item = (u32, u32)> + Clone {
        for number in (0..self.reached.len() as u32).rev() {
            let mut waiting = self.at(number).first_waiting;
            while waiting != NONE {
                let least = self.least_on_path(waiting, number);
                self.at(waiting).dominator =
                    if self.at(least).semidominator < number { least } else { number };
                waiting = self.at(waiting).next_waiting;
            }
            let (node, mut semidominator) = (self.at(number).node, number);
            let mut next = self.nodes[node as usize].first_in;
            while let Some(&edge) = self.edges.get(next as usize) {
                let source = self.nodes[edge.from as usize].number;
                if source <= number {
                    semidominator = semidominator.min(source);
                } else if source != NONE {
                    let least = self.least_on_path(source, number);
                    semidominator = semidominator.min(self.at(least).semidominator);
                }
                next = edge.next_in;
            }
            let next_waiting = std::mem::replace(&mut self.at(semidominator).first_waiting, number);
            let own = self.at(number);
            (own.semidominator, own.next_waiting) = (semidominator, next_waiting);
        }
        for number in 1..self.reached.len() as u32 {
            let Reached { dominator, semidominator, .. } = *self.at(number);
            if dominator != semidominator {
                self.at(number).dominator = self.at(dominator).dominator;
            }
        }
        let reached = &self.reached;
        reached[1..].iter().map(|it| (it.node, reached[it.dominator as usize].node))
    }

    #[inline]
    fn at(&mut self, number: u32) -> &mut Reached {
        &mut self.reached[number as usize]
    }

    /// Of a node and its ancestors with numbers above `bound`, the one with the least semidominator.
    #[inline]
    fn least_on_path(&mut self, number: u32, bound: u32) -> u32 {
        let mut top = number;
        while self.at(top).ancestor > bound {
            self.path.push(top);
            top = self.at(top).ancestor;
        }
        while let Some(below) = self.path.pop() {
            let (Reached { least, ancestor, .. }, own) = (*self.at(top), self.at(below).least);
            if self.at(least).semidominator < self.at(own).semidominator {
                self.at(below).least = least;
            }
            self.at(below).ancestor = ancestor;
            top = below;
        }
        self.at(number).least
    }
}
