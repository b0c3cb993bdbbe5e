//! The fast algorithms against the definitions, worked out slowly on random functions.

use std::collections::{BTreeMap, BTreeSet};

use super::random::Random;
use crate::analysis::{Analysed, Demand};
use crate::mir::{BlockId, Function, InstrId, Reg, VReg};
use crate::target::{LaneMask, Target};

fn each_function(check: impl Fn(&mut Analysed, &Function)) {
    for seed in 0..400 {
        let analysed = &mut Random(seed).function(false);
        let function = analysed.function().clone();
        eprintln!("seed {seed}");
        check(analysed, &function);
    }
}

fn successors(function: &Function, block: BlockId) -> impl Iterator<Item = BlockId> {
    function.block(block).successors.iter().map(|edge| edge.to)
}

/// The blocks on paths from `start` that avoid one block.
fn reach(function: &Function, start: BlockId, avoided: Option<BlockId>) -> BTreeSet<BlockId> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && seen.insert(block) {
            pending.extend(successors(function, block));
        }
    }
    seen
}

#[test]
fn dominators_lie_on_every_path() {
    each_function(|analysed, function| {
        let (dominators, post_dominators) =
            (analysed.dominators().clone(), analysed.post_dominators().clone());
        let reachable = reach(function, BlockId(0), None);
        let can_leave = |block, avoided| {
            reach(function, block, avoided).iter().any(|&it| successors(function, it).next().is_none())
        };
        let all_can_leave = function.blocks().all(|block| can_leave(block, None));
        for &a in &reachable {
            for &b in &reachable {
                assert_eq!(dominators.dominates(a, b), !reach(function, BlockId(0), Some(a)).contains(&b));
                assert!(!all_can_leave || post_dominators.dominates(a, b) != can_leave(b, Some(a)));
                let mut above = std::iter::successors(Some(a), |&block| dominators.immediate(block));
                assert_eq!(dominators.common(a, b), above.find(|&block| dominators.dominates(block, b)));
            }
        }
    });
}

#[test]
fn a_loop_is_what_reaches_a_back_edge_without_passing_the_header() {
    each_function(|analysed, function| {
        let (dominators, loops) = (analysed.dominators().clone(), analysed.loops().clone());
        let reachable = reach(function, BlockId(0), None);
        for &header in &reachable {
            let is_latch = |&it: &BlockId| {
                dominators.dominates(header, it) && successors(function, it).any(|to| to == header)
            };
            let is_inside = |&block: &BlockId| {
                reach(function, block, Some(header)).iter().any(is_latch)
                    || (block == header && reachable.iter().any(is_latch))
            };
            let expected: BTreeSet<_> = reachable.iter().copied().filter(is_inside).collect();
            assert_eq!(loops.blocks(header).iter().copied().collect::<BTreeSet<_>>(), expected);
            assert!(
                function.blocks().all(|block| loops.contains(header, block) == expected.contains(&block))
            );
            let around = loops.headers().iter().filter(|&&outer| loops.contains(outer, header));
            assert_eq!(loops.depth(header) as usize, around.count());
        }
    });
}

#[test]
fn what_flows_into_a_block_is_its_frequency() {
    each_function(|analysed, function| {
        let frequencies = analysed.frequencies().clone();
        let can_leave =
            |block| reach(function, block, None).iter().any(|&it| successors(function, it).next().is_none());
        for block in function.blocks().skip(1).filter(|_| function.blocks().all(can_leave)) {
            let edges = function
                .blocks()
                .flat_map(|from| function.block(from).successors.iter().map(move |edge| (from, edge)));
            let inflow: f64 = edges
                .filter(|it| it.1.to == block)
                .map(|(from, edge)| frequencies.of(from) * edge.probability.as_f64())
                .sum();
            assert!(
                (inflow - frequencies.of(block)).abs() <= 1e-4 * inflow,
                "{inflow} flows into {block:?}: {frequencies:?}"
            );
        }
    });
}

/// What an instruction does to one lane: whether it reads it, and whether it then defines or undefines it.
fn effect(
    function: &Function,
    target: &Target,
    id: InstrId,
    reg: VReg,
    lane: LaneMask,
) -> (bool, Option<bool>) {
    let (mut reads, mut defines) = (false, None);
    for (_, operand) in function.instr(id).registers().filter(|it| it.1.reg == Reg::Virt(reg)) {
        let has_lane = target.subreg_lanes(operand.sub).overlaps(lane);
        reads |= has_lane && !operand.is_def();
        if operand.is_def() && (has_lane || operand.is_undef()) {
            defines = Some(has_lane);
        }
    }
    (reads, defines)
}

fn next_instrs(function: &Function, id: InstrId) -> Vec<InstrId> {
    let firsts =
        || successors(function, function.block_of(id).unwrap()).filter_map(|to| function.code(to).next());
    function.next_code(id).map_or_else(|| firsts().collect(), |next| vec![next])
}

/// The instructions that are reached from the end of `from` before the lane is written again.
fn ahead(
    function: &Function,
    from: InstrId,
    effect: impl Fn(InstrId) -> (bool, Option<bool>),
) -> BTreeSet<InstrId> {
    let (mut seen, mut pending) = (BTreeSet::new(), next_instrs(function, from));
    while let Some(id) = pending.pop() {
        if seen.insert(id) && effect(id).1.is_none() {
            pending.extend(next_instrs(function, id));
        }
    }
    seen
}

#[test]
fn a_lane_is_live_between_a_definition_and_a_read_and_its_value_tells_which_definitions() {
    each_function(|analysed, function| {
        let target = analysed.target().clone();
        let code: Vec<_> = function.blocks().flat_map(|block| function.code(block)).collect();
        let lanes = ["sub0", "sub1"].map(|name| target.subreg_lanes(target.subreg(name).unwrap()));
        for (reg, lane) in function.vregs().flat_map(|reg| lanes.map(|lane| (reg, lane))) {
            let effect = |id| effect(function, &target, id, reg, lane);
            let mut writes = BTreeMap::<_, BTreeSet<_>>::new();
            for &write in code.iter().filter(|&&id| effect(id).1.is_some()) {
                ahead(function, write, effect)
                    .into_iter()
                    .for_each(|id| _ = writes.entry(id).or_default().insert(write));
            }
            let interval = analysed.interval(reg).clone();
            let (_, range) = interval.parts().find(|part| part.0.overlaps(lane)).unwrap();
            let mut meanings = BTreeMap::new();
            for &id in &code {
                if !analysed.cfg().is_reachable(function.block_of(id).unwrap()) {
                    continue;
                }
                let is_wanted = effect(id).0
                    || (effect(id).1.is_none() && ahead(function, id, effect).iter().any(|&it| effect(it).0));
                let reaching = writes.remove(&id).unwrap_or_default();
                let value = range.value_at(analysed.point(id));
                assert_eq!(
                    value.is_some(),
                    is_wanted && reaching.iter().any(|&write| effect(write).1 == Some(true))
                );
                let Some(value) = value else { continue };
                if let Some(definition) = range.values[value as usize].instr {
                    assert_eq!(reaching, BTreeSet::from([definition]));
                } else if function.blocks().all(|block| analysed.cfg().is_reachable(block)) {
                    assert!(reaching.len() > 1);
                }
                assert_eq!(*meanings.entry(value).or_insert(reaching.clone()), reaching);
            }
        }
    });
}

#[test]
fn demand_agrees_with_the_main_ranges() {
    each_function(|analysed, function| {
        let demand =
            Demand::of(analysed, &crate::analysis::Listing::of(function, &analysed.target().clone()));
        assert_eq!(demand.at_entry, []);
        for &block in analysed.cfg().clone().reverse_postorder() {
            let named = function.code(block).flat_map(|id| function.instr(id).registers());
            for reg in named.filter_map(|(_, operand)| operand.reg.as_virtual()) {
                assert_eq!(demand.live_out(block).contains(&reg), analysed.is_live_out(reg, block));
            }
        }
    });
}
