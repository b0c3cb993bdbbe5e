//! Live intervals with their values and lanes, and live variables.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{SAMPLES, SSA, items, numbers_after};

/// Each segment's bounds with the slot of its value, since the numbers of values are arbitrary.
type Segments = Vec<[String; 3]>;

#[test]
fn intervals_are_llcs() {
    for sample in SAMPLES.iter() {
        sample.compare("intervals", "live-intervals", |ours, lines| {
            let name = |it: &Value| it["register"].as_str().unwrap().to_owned();
            let ours: BTreeMap<_, _> = items(&ours["intervals"]).iter().map(|it| (name(it), it)).collect();
            let theirs: Vec<_> =
                lines.iter().filter(|line| line.starts_with('%') && line.contains("weight:")).collect();
            assert_eq!(ours.len(), theirs.len());
            for line in theirs {
                let (register, ranges) = line.split_once(' ').unwrap();
                let (ours, mut ranges) = (ours[register], ranges.split(" L"));
                assert_eq!(our_segments(ours), their_segments(ranges.next().unwrap()), "{line}");
                let lanes =
                    items(&ours["lanes"]).iter().map(|it| (it["mask"].as_str().unwrap(), our_segments(it)));
                let their_lanes = ranges.map(|range| (&range[..16], their_segments(&range[17..])));
                assert_eq!(lanes.collect::<BTreeMap<_, _>>(), their_lanes.collect(), "{line}");
            }
        });
    }
}

fn our_segments(range: &Value) -> Segments {
    let segment = |it: &Value| {
        let value = &range["values"][it["value"].as_u64().unwrap() as usize];
        [&it["start"], &it["end"], &value["slot"]].map(|slot| slot.as_str().unwrap().to_owned())
    };
    items(&range["segments"]).iter().map(segment).collect()
}

/// Reads `[16r,32r:0)[48B,64r:1) 0@16r 1@48B-phi`.
fn their_segments(range: &str) -> Segments {
    let values: BTreeMap<_, _> = range.split(' ').filter_map(|word| word.split_once('@')).collect();
    let segment = |text: &str| {
        let parts: Vec<_> = text.split([',', ':', ')']).collect();
        [parts[0], parts[1], values[parts[2]].trim_end_matches("-phi")].map(str::to_owned)
    };
    range.split('[').skip(1).map(segment).collect()
}

#[test]
fn live_variables_are_llcs() {
    for sample in SAMPLES.iter().filter(|sample| sample.stage == SSA) {
        sample.compare("liveness", "live-vars", |ours, lines| {
            let (mut alive, mut ends, mut register) = (BTreeSet::new(), Vec::new(), String::new());
            for line in lines.iter().map(|line| line.trim()) {
                if line.starts_with("Virtual register") {
                    register = line.split('\'').nth(1).unwrap().to_owned();
                } else if line.starts_with("Alive in blocks") {
                    alive.extend(numbers_after(line, " ").into_iter().map(|block| (register.clone(), block)));
                } else if line.starts_with('#') {
                    ends.push(register.clone());
                }
            }
            let (mut our_alive, mut our_ends) = (BTreeSet::new(), Vec::new());
            let name = |register: &Value| register.as_str().unwrap().to_owned();
            for block in items(&ours["blocks"]) {
                our_alive.extend(
                    items(&block["live_through"])
                        .iter()
                        .map(|it| (name(it), block["block"].as_u64().unwrap())),
                );
                our_ends.extend(
                    items(&block["kills"])
                        .iter()
                        .chain(items(&block["dead"]))
                        .map(|it| name(&it["register"])),
                );
            }
            ends.sort();
            our_ends.sort();
            assert_eq!((our_alive, our_ends), (alive, ends));
        });
    }
}
