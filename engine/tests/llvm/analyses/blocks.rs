//! Dominators, post-dominators, loops and frequencies.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{SAMPLES, items, numbers_after};

#[test]
fn dominator_trees_are_llcs() {
    for (field, pass) in [("dominator", "machine-dom-tree"), ("post_dominator", "machine-post-dom-tree")] {
        for sample in SAMPLES.iter() {
            sample.compare("cfg", pass, |ours, lines| {
                let (mut parents, mut path) = (BTreeMap::new(), Vec::new());
                for line in lines.iter().filter(|line| line.trim_start().starts_with('[')) {
                    let block = numbers_after(line, "%bb.").pop();
                    path.truncate(numbers_after(line, "[")[0] as usize - 1);
                    parents.extend(block.map(|block| (block, path.last().copied().flatten())));
                    path.push(block);
                }
                let parent = |block: &Value| (block["block"].as_u64().unwrap(), block[field].as_u64());
                assert_eq!(items(&ours["blocks"]).iter().map(parent).collect::<BTreeMap<_, _>>(), parents);
            });
        }
    }
}

#[test]
fn loops_are_llcs() {
    for sample in SAMPLES.iter() {
        sample.compare("cfg", "machine-loops", |ours, lines| {
            let summary = |depth, blocks: Vec<u64>| (depth, blocks[0], BTreeSet::from_iter(blocks));
            let theirs = lines
                .iter()
                .map(|line| summary(numbers_after(line, "depth ")[0], numbers_after(line, "%bb.")));
            let ours = items(&ours["loops"]).iter().map(|it| {
                summary(
                    it["depth"].as_u64().unwrap(),
                    items(&it["blocks"]).iter().filter_map(Value::as_u64).collect(),
                )
            });
            assert_eq!(ours.collect::<BTreeSet<_>>(), theirs.collect());
        });
    }
}

/// `llc` only estimates the frequencies in irreducible cycles.
#[test]
fn frequencies_of_reducible_functions_are_llcs() {
    for sample in SAMPLES.iter() {
        sample.compare("cfg", "machine-block-freq", |ours, lines| {
            for block in items(&ours["blocks"]).iter().filter(|_| items(&ours["irreducible"]).is_empty()) {
                let line =
                    lines.iter().find(|line| numbers_after(line, "- BB").pop() == block["block"].as_u64());
                let theirs: f64 = line
                    .unwrap()
                    .split("float = ")
                    .nth(1)
                    .unwrap()
                    .split(',')
                    .next()
                    .unwrap()
                    .parse()
                    .unwrap();
                let ours = block["frequency"].as_f64().unwrap();
                assert!((ours - theirs).abs() <= 1e-3 * theirs + 1e-6, "{block} has {theirs} in llc");
            }
        });
    }
}
