//! Shortcuts through the CFG change no answer, and keep the answers small.

use std::fmt::Write;

use super::super::accesses::Accesses;
use super::super::crossing::Paths;
use super::super::point::Positions;
use super::super::{Analysed, Demand, Interval, Listing, local, ranges};
use super::analysed;
use super::random::Random;
use crate::mir::BlockId;

/// Mostly short jumps, so that there is much to pass; a few long ones, back or on; a few blocks that nothing reaches.
fn sparse(random: &mut Random) -> Analysed {
    let (blocks, mut text) = (20 + random.below(80), String::new());
    for block in 0..blocks {
        let mut successors = vec![block + 1 + usize::from(random.below(30) == 0)];
        match random.below(12) {
            0..3 => successors.push(block + 2 + random.below(3)),
            3..5 => successors.push(block.saturating_sub(random.below(6))),
            5 if random.below(4) == 0 => successors.push(random.below(blocks)),
            _ => {}
        }
        successors.dedup();
        let names: Vec<_> =
            successors.iter().filter(|&&to| to < blocks).map(|to| format!("%bb.{to}")).collect();
        writeln!(text, "bb.{block}:\nsuccessors: {}", names.join(", ")).unwrap();
        let (reg, sub) = (random.below(3), random.pick(&["", ".sub0", ".sub1"]));
        match random.below(10) {
            _ if block == 0 => (0..2).try_for_each(|reg| writeln!(text, "%{reg}:vreg_64 = IMPLICIT_DEF")),
            0 => writeln!(text, "%{reg}{sub}:vreg_64 = IMPLICIT_DEF"),
            1 | 2 => writeln!(text, "S_NOP 0, implicit %{reg}{sub}:vreg_64"),
            _ => Ok(()),
        }
        .unwrap();
    }
    analysed("gfx908", &text)
}

#[test]
fn an_interval_is_the_same_with_and_without_them() {
    let mut long = 0;
    for seed in 0..400 {
        let code = &mut sparse(&mut Random(seed));
        let (cfg, shortcuts, positions) =
            (code.cfg().clone(), code.shortcuts().clone(), Positions::new(code.function()));
        for reg in code.function().vregs() {
            let occurrences = code.occurrences(reg).to_vec();
            let accesses = Accesses::new(code.function(), code.target(), &positions, reg, &occurrences);
            let visited = &Default::default();
            let [with, without] = [Some(&*shortcuts), None]
                .map(|shortcuts| ranges::interval(&accesses, Some(Paths { cfg: &cfg, shortcuts, visited })));
            assert_eq!(with, without, "seed {seed}, {reg:?}");
        }
        let longest = cfg.reverse_postorder().iter().filter_map(|&block| shortcuts.longest(block, |_| true));
        long += longest.flat_map(|it| &it.passed).filter(|(first, last)| last.0 - first.0 > 8).count();
    }
    assert!(long > 400, "only {long} shortcuts pass many blocks");
}

#[test]
fn a_register_is_wanted_where_a_path_leads_to_a_read() {
    for seed in 0..200 {
        let code = &mut sparse(&mut Random(seed));
        let demand = Demand::of(code, &Listing::of(code.function(), code.target()));
        let function = code.function();
        let operands =
            |block| function.code(block).flat_map(|id| function.instr(id).registers()).map(|it| it.1);
        for (block, named) in
            function.blocks().flat_map(|block| operands(block).map(move |it| (block, it.reg)))
        {
            let (mut pending, mut seen, mut is_read) = (vec![block], Vec::<BlockId>::new(), false);
            while let Some(from) = pending.pop() {
                for to in function.block(from).successors.iter().map(|edge| edge.to) {
                    match operands(to).find(|it| it.reg == named) {
                        Some(first) => is_read |= first.reads(),
                        None if seen.contains(&to) => {}
                        None => (seen.push(to), pending.push(to)).0,
                    }
                }
            }
            assert_eq!(demand.live_out(block).contains(&named.as_virtual().unwrap()), is_read, "seed {seed}");
        }
    }
}

#[test]
fn the_counter_of_each_loop_in_a_nest_has_a_few_segments() {
    const DEPTH: usize = 200;
    let mut text = String::new();
    (0..DEPTH)
        .for_each(|n| writeln!(text, "bb.{}:\n%{n}:gr32 = MOV32ri 9\nbb.{}:", 2 * n, 2 * n + 1).unwrap());
    for n in (0..DEPTH).rev() {
        let (latch, header) = (3 * DEPTH - 1 - n, 2 * n + 1);
        writeln!(
            text,
            "bb.{latch}:\n%{n} = DEC32r %{n}, implicit-def $eflags\nJCC_1 %bb.{header}, 5, implicit $eflags"
        )
        .unwrap();
    }
    let code = &mut analysed("x86-64", &format!("{text}bb.{}:\nRET64", 3 * DEPTH));
    for reg in code.function().vregs() {
        let range = &code.interval(reg).main;
        assert_eq!((range.segments.len(), range.by_block().count()), (3, 3 * (DEPTH - reg.index()) + 1));
    }
}

#[test]
fn the_short_cut_within_a_block_gives_the_same_interval() {
    let mut taken = 0;
    for seed in 0..1000 {
        let (mut random, mut text) = (Random(seed), "bb.0:\n".to_owned());
        for _ in 0..6 {
            let [a, b] = [(); 2].map(|()| random.below(3));
            let (def, read) =
                (random.pick(&["", "", "", "", "early-clobber "]), random.pick(&["", "", "undef "]));
            match random.below(8) {
                0..3 => writeln!(text, "%{a}:gr32 = MOV32ri 1"),
                3 => writeln!(text, "{def}%{a}:gr32 = NOT32r {read}%{b}:gr32"),
                4 => writeln!(
                    text,
                    "%{a}:gr32 = KILL {{\nNOOP implicit internal %{a}, implicit-def %{b}:gr32\n}}"
                ),
                _ => writeln!(text, "NOOP implicit {read}%{a}:gr32, implicit-def %{b}:gr32"),
            }
            .unwrap();
        }
        let code = &mut analysed("x86-64", &text);
        let positions = Positions::new(code.function());
        for reg in code.function().vregs() {
            let (occurrences, mut quick) = (code.occurrences(reg).to_vec(), Interval::default());
            let (function, target) = (code.function(), code.target());
            if local::fill(&mut quick, (function, target, &positions), reg, &occurrences) {
                let accesses = Accesses::new(function, target, &positions, reg, &occurrences);
                assert_eq!(Some(quick), ranges::interval(&accesses, None), "{text}");
                taken += 1;
            }
        }
    }
    assert!(taken > 500, "it was taken only {taken} times");
}

#[test]
fn each_block_of_a_cycle_with_two_entries_has_one() {
    let block = |n: usize| {
        format!("bb.{n}:\nsuccessors: %bb.{}, %bb.{}\n", n + 1, if n == 0 { 20 } else { (n - 1).max(1) })
    };
    let code = &mut analysed("x86-64", &format!("{}bb.21:\nRET64", String::from_iter((0..=20).map(block))));
    for block in 1..=20 {
        let shortcut = code.shortcuts().longest(BlockId(block), |_| true).unwrap();
        assert_eq!((shortcut.top, &shortcut.passed[..]), (BlockId(0), &[(BlockId(1), BlockId(20))][..]));
    }
}
