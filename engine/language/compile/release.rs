//! Lets go of each bulky value where it stops being live.
//!
//! A collection is changed in place only while nothing else holds it. A forgotten reference in a register would
//! make a pass copy the collection at every change, and so take quadratic time.

use smallvec::SmallVec;

use super::builder::{Cell, Dest, Home};
use super::{Action, DISCARD, Label, NOWHERE, Op, Register, Site};

/// An operation, and whether this is its way out on failure.
type Edge = (Label, bool);

/// Gives the new entry.
pub fn add_releases(ops: &mut Vec<Op>, cells: &[Cell], parameters: &[Register], entry: Label) -> Label {
    let is_tracked = |register: &Register| {
        let cell = cells[*register as usize];
        cell.is_bulky && matches!(cell.home, Home::Frame(_))
    };
    if !(0..cells.len() as Register).any(|register| is_tracked(&register)) {
        return entry;
    }
    let mut mentions: Vec<_> =
        parameters.iter().filter(|it| is_tracked(it)).map(|&it| (it, NOWHERE)).collect();
    let mut sources = Vec::new();
    sources.resize_with(ops.len(), SmallVec::<[Edge; 2]>::new);
    for (at, Op { site, .. }) in (0..).zip(ops.iter()) {
        mentions
            .extend(site.inputs.iter().chain([&site.out]).filter(|it| is_tracked(it)).map(|&it| (it, at)));
        exits(site).for_each(|(to, fails)| sources[to as usize].push((at, fails)));
    }
    mentions.sort_unstable();
    mentions.dedup();

    // The register whose value was last found to be needed on entry to each operation.
    let (mut needs, mut live, mut ends) = (vec![DISCARD; ops.len()], Vec::new(), Vec::new());
    let mut unused = Vec::new();
    for mentions in mentions.chunk_by(|one, other| one.0 == other.0) {
        let register = mentions[0].0;
        let site = |at: Label| &ops[at as usize].site;
        let places = || mentions.iter().map(|mention| mention.1).filter(|&at| at != NOWHERE);
        let defines = |(at, fails): Edge| site(at).out == register && !fails;
        live.clear();
        live.extend(places().filter(|&at| site(at).inputs.contains(&register)));
        live.iter().for_each(|&at| needs[at as usize] = register);
        let mut done = 0;
        while let Some(&at) = live.get(done) {
            for &edge in sources[at as usize].iter().filter(|&&edge| !defines(edge)) {
                if std::mem::replace(&mut needs[edge.0 as usize], register) != register {
                    live.push(edge.0);
                }
            }
            done += 1;
        }
        let is_taken = |at| {
            (0..32).zip(&site(at).inputs).any(|(bit, &it)| it == register && site(at).owned >> bit & 1 != 0)
        };
        let is_needed = |at: Label| needs[at as usize] == register;
        for at in live.iter().copied().chain(places().filter(|&at| !is_needed(at))) {
            for (to, fails) in exits(site(at)) {
                if (defines((at, fails)) || is_needed(at) && !is_taken(at)) && !is_needed(to) {
                    ends.push((register, (at, fails)));
                }
            }
        }
        unused.extend((parameters.contains(&register) && !is_needed(entry)).then_some(register));
    }

    ends.sort_unstable_by_key(|&(register, edge)| (edge, register));
    for ends in ends.chunk_by(|one, other| one.1 == other.1) {
        let ((at, fails), added) = (ends[0].1, ops.len() as Label);
        let site = &mut ops[at as usize].site;
        let next = std::mem::replace(if fails { &mut site.otherwise } else { &mut site.next }, added);
        ops.push(release(&ends.iter().map(|end| end.0).collect::<SmallVec<[_; 4]>>(), next));
    }
    if unused.is_empty() {
        return entry;
    }
    ops.push(release(&unused, entry));
    ops.len() as Label - 1
}

fn exits(site: &Site) -> impl Iterator<Item = Edge> {
    [(site.next, false), (site.otherwise, true)].into_iter().filter(|exit| exit.0 != NOWHERE)
}

fn release(registers: &[Register], next: Label) -> Op {
    match *registers {
        [only] => Op::new(Action::Clear, Site::new([], Dest::to(only), next, 0)),
        _ => Op::new(Action::Release, Site::new(registers, Dest::DROP, next, 0)),
    }
}
