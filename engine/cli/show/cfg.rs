//! The view of the CFG: edges, dominators, loops and frequencies.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::write_list;
use crate::analysis::{self, Analysed};
use crate::mir::BlockId;

/// A loop with more levels than this inside it names its inner loops in place of their blocks. Otherwise
/// the view of a nest would grow with the square of its depth.
const MAX_LISTED_LEVELS: u32 = 32;

/// Blocks go by their numbers.
#[derive(Serialize)]
pub struct Graph {
    function: String,
    blocks: Vec<Block>,
    loops: Vec<Loop>,
    irreducible: Vec<Vec<u32>>,
}

#[derive(Serialize)]
struct Block {
    block: u32,
    name: Option<String>,
    reachable: bool,
    frequency: f64,
    predecessors: Vec<u32>,
    successors: Vec<Edge>,
    dominator: Option<u32>,
    post_dominator: Option<u32>,
    #[serde(rename = "loop")]
    header: Option<u32>,
    loop_depth: u32,
}

#[derive(Serialize)]
struct Edge {
    block: u32,
    probability: f64,
    back_edge: bool,
}

#[derive(Serialize)]
struct Loop {
    header: u32,
    parent: Option<u32>,
    depth: u32,
    blocks: Vec<u32>,
    /// The headers of the inner loops whose blocks are left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inner_loops: Vec<u32>,
}

impl Graph {
    pub fn of(analysed: &mut Analysed) -> Self {
        let (cfg, loops, frequencies) =
            (analysed.cfg().clone(), analysed.loops().clone(), analysed.frequencies().clone());
        let (dominators, post_dominators) =
            (analysed.dominators().clone(), analysed.post_dominators().clone());
        let number = |block: BlockId| block.0;
        let numbers = |blocks: &[BlockId]| blocks.iter().map(|block| block.0).collect::<Vec<_>>();
        let mut blocks = Vec::new();
        for id in analysed.function().blocks().collect::<Vec<_>>() {
            let predecessors = numbers(analysed.predecessors(id));
            let function = analysed.function();
            let successors = function.block(id).successors.iter().map(|edge| Edge {
                block: edge.to.0,
                probability: edge.probability.as_f64(),
                back_edge: loops.contains(edge.to, id),
            });
            blocks.push(Block {
                block: id.0,
                name: function.block(id).name.map(|name| function.texts.get(name).to_owned()),
                reachable: cfg.is_reachable(id),
                frequency: frequencies.of(id),
                predecessors,
                successors: successors.collect(),
                dominator: dominators.immediate(id).map(number),
                post_dominator: post_dominators.immediate(id).map(number),
                header: loops.header_of(id).map(number),
                loop_depth: loops.depth(id),
            });
        }
        Self {
            function: analysed.function().name.clone(),
            blocks,
            loops: Loop::all(&loops, analysed.function().block_limit()),
            irreducible: loops.irreducible().iter().map(|cycle| numbers(cycle)).collect(),
        }
    }
}

impl Loop {
    fn all(loops: &analysis::Loops, block_limit: usize) -> Vec<Self> {
        let mut levels_inside = vec![0; block_limit];
        for &header in loops.headers().iter().rev() {
            if let Some(parent) = loops.parent(header) {
                levels_inside[parent.index()] =
                    levels_inside[parent.index()].max(levels_inside[header.index()] + 1);
            }
        }
        let describe = |&header: &BlockId| {
            let (mut blocks, mut inner_loops) = (Vec::new(), Vec::new());
            let mut rest = loops.blocks(header);
            while let Some(&block) = rest.first() {
                let is_nest =
                    levels_inside[header.index()] > MAX_LISTED_LEVELS && loops.parent(block) == Some(header);
                if is_nest { &mut inner_loops } else { &mut blocks }.push(block.0);
                rest = &rest[if is_nest { loops.blocks(block).len() } else { 1 }..];
            }
            let parent = loops.parent(header).map(|parent| parent.0);
            Self { header: header.0, parent, depth: loops.depth(header), blocks, inner_loops }
        };
        loops.headers().iter().map(describe).collect()
    }
}

impl Display for Graph {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let label = |block: &u32| format!("bb.{block}");
        let labels = |blocks: &[u32]| blocks.iter().map(label).collect::<Vec<_>>().join(", ");
        writeln!(out, "CFG for machine function: {}:", self.function)?;
        for block in &self.blocks {
            match block.reachable {
                true => writeln!(out, "{}: frequency {}", block.label(), rounded(block.frequency))?,
                false => writeln!(out, "{}: unreachable", block.label())?,
            }
            write_list(out, "predecessors", block.predecessors.iter().map(label))?;
            let edge = |edge: &Edge| format!("bb.{} ({})", edge.block, edge.percent());
            write_list(out, "successors", block.successors.iter().map(edge))?;
            write_list(out, "dominator", block.dominator.iter().map(label))?;
            write_list(out, "post-dominator", block.post_dominator.iter().map(label))?;
            write_list(out, "loop", block.header.iter().map(label))?;
        }
        for Loop { header, depth, blocks, inner_loops, .. } in &self.loops {
            write!(out, "loop bb.{header} at depth {depth}: {}", labels(blocks))?;
            inner_loops.iter().try_for_each(|inner| write!(out, ", loop bb.{inner}"))?;
            writeln!(out)?;
        }
        self.irreducible.iter().try_for_each(|cycle| writeln!(out, "irreducible cycle: {}", labels(cycle)))
    }
}

/// A graph in Graphviz's language. Loop headers are bold; back edges and unreachable blocks are dashed.
pub struct Dot(pub Graph);

impl Display for Dot {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let escaped = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
        writeln!(out, "digraph \"{}\" {{\n  node [shape=box];", escaped(&self.0.function))?;
        for block in &self.0.blocks {
            let (from, label, frequency) = (block.block, escaped(&block.label()), rounded(block.frequency));
            let style = match block.header {
                _ if !block.reachable => ", style=dashed",
                Some(header) if header == from => ", style=bold",
                _ => "",
            };
            writeln!(out, "  bb{from} [label=\"{label}\\nfrequency {frequency}\"{style}];")?;
            for edge in &block.successors {
                let style = if edge.back_edge { ", style=dashed" } else { "" };
                writeln!(out, "  bb{from} -> bb{} [label=\"{}\"{style}];", edge.block, edge.percent())?;
            }
        }
        writeln!(out, "}}")
    }
}

impl Block {
    fn label(&self) -> String {
        self.name.iter().fold(format!("bb.{}", self.block), |label, name| format!("{label}.{name}"))
    }
}

impl Edge {
    fn percent(&self) -> String {
        format!("{}%", rounded(100.0 * self.probability))
    }
}

/// To five significant digits.
fn rounded(number: f64) -> String {
    let text = format!("{number:.4e}");
    match text.parse::<f64>() {
        Ok(plain) if plain == 0.0 || (1e-5..1e9).contains(&plain) => plain.to_string(),
        _ => text,
    }
}
