//! Worked examples of the analyses of the CFG.

use std::fmt::Write;

use super::analysed;
use super::random::Random;
use crate::analysis::Analysed;
use crate::mir::{BlockId, Edge, Probability, VReg};

/// A function with these successors for each block.
fn graph(successors: &[&[usize]]) -> Analysed {
    let mut text = String::new();
    for (block, successors) in successors.iter().enumerate() {
        let successors: Vec<_> = successors.iter().map(|to| format!("%bb.{to}")).collect();
        writeln!(text, "bb.{block}:\nsuccessors: {}\nRET64", successors.join(", ")).unwrap();
    }
    analysed("x86-64", &text)
}

fn check_frequencies(analysed: &mut Analysed, expected: &[f64]) {
    let frequencies = analysed.frequencies().clone();
    let is_near = |(block, expected): (u32, &f64)| (frequencies.of(BlockId(block)) - expected).abs() < 1e-6;
    assert!((0..).zip(expected).all(is_near), "{frequencies:?}");
}

#[test]
fn many_predecessors_stay_in_order_however_seldom_they_are_read() {
    const BLOCKS: usize = 100;
    let (analysed, mut random) = (&mut graph(&[&[0][..]; BLOCKS]), Random(1));
    let mut targets = [0; BLOCKS];
    for edits in (0..40).chain([500]) {
        for _ in 0..edits {
            let (from, to) = (random.below(BLOCKS), random.pick(&[0, 0, 0, 1, 1, 2]));
            targets[from] = to;
            *analysed.function_mut().successors_mut(BlockId(from as u32)) =
                smallvec::smallvec![Edge { to: BlockId(to), probability: Probability::ONE }];
            assert_eq!(
                analysed.predecessor_count(BlockId(to)),
                targets.iter().filter(|&&it| it == to).count()
            );
        }
        for to in 0..3 {
            let sources = (0..).zip(targets).filter(|it| it.1 == to).map(|it| BlockId(it.0));
            assert_eq!(analysed.predecessors(BlockId(to)), Vec::from_iter(sources));
        }
    }
}

#[test]
fn loops_nest() {
    let analysed = &mut graph(&[&[1], &[2], &[2, 3], &[1, 4], &[], &[1]]);
    let loops = analysed.loops().clone();
    assert_eq!(loops.headers(), [1, 2].map(BlockId));
    assert_eq!(loops.blocks(BlockId(1)), [1, 2, 3].map(BlockId));
    assert_eq!(loops.parent(BlockId(2)), Some(BlockId(1)));
    assert_eq!([0, 1, 2, 3, 4, 5].map(|block| loops.depth(BlockId(block))), [0, 1, 2, 1, 0, 0]);
    check_frequencies(analysed, &[1.0, 2.0, 4.0, 2.0, 1.0, 0.0]);
}

#[test]
fn a_cycle_with_two_entries_is_irreducible() {
    let analysed = &mut graph(&[&[1, 2], &[2], &[3, 1, 4], &[2], &[]]);
    let loops = analysed.loops().clone();
    assert_eq!(loops.headers(), [BlockId(2)]);
    assert_eq!(loops.irreducible(), [[1, 2].map(BlockId)]);
    assert_eq!(
        [0, 1, 2, 3, 4].map(|block| loops.in_irreducible(BlockId(block))),
        [false, true, true, true, false]
    );
    check_frequencies(analysed, &[1.0, 1.5, 3.0, 1.0, 1.0]);
}

#[test]
fn an_endless_loop_counts_as_an_exit() {
    let analysed = &mut graph(&[&[1, 3], &[2], &[1], &[]]);
    let post_dominators = analysed.post_dominators().clone();
    assert_eq!(
        [0, 1, 2].map(|block| post_dominators.immediate(BlockId(block))),
        [None, Some(BlockId(2)), None]
    );
    assert_eq!(post_dominators.common(BlockId(1), BlockId(3)), None);
    check_frequencies(analysed, &[1.0, 2048.0, 2048.0, 0.5]);
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    const LAST: u32 = 30_000;
    let mut text = "bb.0:\n%0:gr32 = IMPLICIT_DEF\n".to_owned();
    (1..LAST).for_each(|block| {
        writeln!(text, "bb.{block}:\n%0 = KILL %0\nJCC_1 %bb.{LAST}, 4, implicit undef $eflags").unwrap()
    });
    let analysed = &mut analysed("x86-64", &format!("{text}bb.{LAST}:\nRET64 implicit %0"));
    assert_eq!(analysed.dominators().immediate(BlockId(LAST)), Some(BlockId(1)));
    assert_eq!(analysed.post_dominators().immediate(BlockId(1)), Some(BlockId(LAST)));
    assert!((analysed.frequencies().of(BlockId(LAST)) - 1.0).abs() < 1e-6);
    assert_eq!(analysed.interval(VReg(0)).main.values.len(), LAST as usize + 1);
}
