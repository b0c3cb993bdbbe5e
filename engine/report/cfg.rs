//! Draws a control-flow graph in layers, with back edges round the right.

use std::fmt::{self, Write};

use super::Escaped;
use crate::analysis::Analysed;

const BOX: (usize, usize) = (64, 22);
const PITCH: (usize, usize) = (92, 56);

pub fn draw(page: &mut String, code: &mut Analysed) -> fmt::Result {
    let (cfg, frequencies) = (code.cfg().clone(), code.frequencies().clone());
    let function = code.function();
    let unreachable = function.blocks().filter(|&block| !cfg.is_reachable(block));
    let order: Vec<_> = cfg.reverse_postorder().iter().copied().chain(unreachable).collect();

    // A block goes one layer below the lowest of its earlier predecessors, at the first free place.
    let mut places = vec![None; function.block_limit()];
    let (mut layers, mut widths) = (vec![0; function.block_limit()], Vec::new());
    for &block in &order {
        let layer = layers[block.index()];
        widths.resize(widths.len().max(layer + 1), 0);
        places[block.index()] = Some((4 + widths[layer] * PITCH.0, 4 + layer * PITCH.1));
        widths[layer] += 1;
        for edge in function.block(block).successors.iter().filter(|edge| places[edge.to.index()].is_none()) {
            layers[edge.to.index()] = layers[edge.to.index()].max(layer + 1);
        }
    }
    let size = (widths.iter().max().unwrap_or(&0) * PITCH.0 + 60, widths.len() * PITCH.1);
    writeln!(page, "<svg width=\"{}\" height=\"{}\" viewBox=\"-40 0 {0} {1}\">", size.0 + 40, size.1)?;
    for &block in &order {
        let (x, y) = places[block.index()].unwrap_or_default();
        for edge in &function.block(block).successors {
            let to = places[edge.to.index()].unwrap_or_default();
            let title = format!(
                "<title>bb.{} to bb.{}: {:.0}%</title>",
                block.0,
                edge.to.0,
                edge.probability.as_f64() * 100.0
            );
            arrow(page, (x, y), to, &title)?;
        }
    }
    for &block in &order {
        let (x, y) = places[block.index()].unwrap_or_default();
        let name = Escaped(function.block(block).name.map_or("", |name| function.texts.get(name)));
        let (length, frequency) = (function.code(block).count(), frequencies.of(block));
        let frequency = if frequency < 1e9 { format!("{frequency:.2}") } else { format!("{frequency:.2e}") };
        write!(page, "<g><title>{name} {length} instructions, frequency {frequency}</title>")?;
        write!(
            page,
            "<rect class=\"block\" x=\"{x}\" y=\"{y}\" width=\"{}\" height=\"{}\" rx=\"4\"/>",
            BOX.0, BOX.1
        )?;
        writeln!(
            page,
            "<text x=\"{}\" y=\"{}\" text-anchor=\"middle\">bb.{}</text></g>",
            x + BOX.0 / 2,
            y + 15,
            block.0
        )?;
    }
    write!(page, "</svg>")
}

/// An edge to the next layer is straight. One that skips layers bends round the left, and one that goes back round the right.
fn arrow(page: &mut String, from: (usize, usize), to: (usize, usize), title: &str) -> fmt::Result {
    let [(x0, y0), (x1, y1), (width, height)] = [from, to, BOX].map(|(x, y)| (x as i64, y as i64));
    let (class, path) = if y1 <= y0 {
        let (start, end) = ((x0 + width, y0 + height - 5), (x1 + width, y1 + 5));
        let bend = start.0.max(end.0) + 32;
        (
            "edge back",
            format!("M{} {}C{bend} {1} {bend} {3} {} {}m6 -3l-6 3l6 3", start.0, start.1, end.0, end.1),
        )
    } else if y1 - y0 > PITCH.1 as i64 {
        let bend = x0.min(x1) - 36;
        ("edge", format!("M{x0} {}C{bend} {0} {bend} {1} {x1} {}m-6 -3l6 3l-6 3", y0 + height - 5, y1 + 5))
    } else {
        let (start, end, middle) = (x0 + width / 2, x1 + width / 2, (y0 + height + y1) / 2);
        (
            "edge",
            format!("M{start} {}C{start} {middle} {end} {middle} {end} {y1}m-3 -6l3 6l3 -6", y0 + height),
        )
    };
    writeln!(page, "<path class=\"{class}\" d=\"{path}\">{title}</path>")
}
