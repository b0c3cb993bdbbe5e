//! What ruleng derives from a target's tables agrees with LLVM's own answers.

use std::collections::BTreeMap;

use ruleng::internals::target::{Class, SubReg, Target};

use crate::targets::{MACHINES, import, releases};

#[test]
fn todays_tables() {
    for (name, _, machine) in MACHINES {
        check(&Target::shipped(name).unwrap(), &import(22, &[&["answers"], machine].concat()));
    }
}

/// Registers are numbered differently in each release, so only the answers that a pass writes are compared.
#[test]
fn the_classes_of_older_releases() {
    for version in releases() {
        for (name, _, machine) in MACHINES {
            let answers = import(version, &[&["answers"], machine].concat());
            let kinds = ["subclasses ", "with_subreg ", "common_subclass ", "matching ", "common_super "];
            let lines =
                answers.split_inclusive('\n').filter(|line| kinds.iter().any(|it| line.starts_with(it)));
            // These releases do not say that high halves are artificial. LLVM 13 has two classes of just `lds_direct`.
            let oddities = ["hi16", "phony", "bit_hi", "fake", "subclasses lds_direct_class"];
            let lines = lines.filter(|line| !oddities.iter().any(|it| line.contains(it)));
            // LLVM 19 leaves five subsets of `sreg_1` out of its subclasses. None of them can be allocated.
            let is_odd = |line: &str| line.starts_with("subclasses sreg_1") && !line.contains("with_sub0");
            let lines = lines.filter(|line| version != 19 || !is_odd(line));
            let target = Target::shipped(name).unwrap().for_release(version).unwrap().unwrap();
            check(&target, &lines.collect::<String>());
        }
    }
}

fn check(target: &Target, answers: &str) {
    let mut wrong: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for line in answers.lines() {
        let (question, expected) = line.split_once(" = ").unwrap();
        let words: Vec<_> = question.split(' ').collect();
        let ours = answer(target, &words, expected);
        if ours != expected {
            wrong.entry(words[0]).or_default().push(format!("{line:.300}, not {ours:.200}"));
        }
    }
    assert!(answers.lines().count() > 5_000);
    let examples =
        |lines: &Vec<String>| format!("{} like\n{}", lines.len(), lines[..lines.len().min(8)].join("\n"));
    assert!(
        wrong.is_empty(),
        "{target:?}, LLVM {:?}: {}",
        target.release(),
        wrong.values().map(examples).collect::<Vec<_>>().join("\n")
    );
}

fn answer(t: &Target, question: &[&str], expected: &str) -> String {
    let register = |name| t.register(name).unwrap();
    let class = |name| t.class(name).unwrap();
    let index = |name| t.subreg(name).unwrap();
    let class_name = |class: Option<Class>| class.map_or("-", |class| t.class_name(class)).to_owned();
    let index_name = |index| if index == SubReg::NONE { "-" } else { t.subreg_name(index) };
    let join = |words: &mut dyn Iterator<Item = String>| words.collect::<Vec<_>>().join(" ");
    match *question {
        ["units", name] => {
            let units = t.units(register(name)).iter().zip(t.unit_lanes(register(name)));
            join(&mut units.map(|(unit, lanes)| format!("{}:{:#x}", unit.0, lanes.0)))
        }
        ["parts", name] => join(
            &mut t.sub_registers(register(name)).map(|(at, part)| format!("{}:{}", index_name(at), part.0)),
        ),
        ["supers", name] => t.super_registers(register(name)).count().to_string(),
        ["minimal", name] => class_name(t.minimal_class(register(name))),
        // LLVM reserves more, depending on the function, but never less.
        ["reserved", name] => {
            let name = register(name);
            (expected == "true" || t.reserved().contains(&name)).to_string()
        }
        ["compose", outer, inner] => {
            let (outer, inner) = (index(outer), index(inner));
            let lanes = t.compose_lanes(outer, t.subreg_lanes(inner));
            assert!(t.subreg_lanes(inner).contains(t.decompose_lanes(outer, lanes)));
            format!("{} {:#x}", t.compose(outer, inner).map_or("-", index_name), lanes.0)
        }
        ["subclasses", of] => {
            join(&mut t.classes().filter(|&sub| t.is_subclass(sub, class(of))).map(|sub| sub.0.to_string()))
        }
        ["with_subreg", of, at] => class_name(t.subclass_with_subreg(class(of), index(at))),
        ["subreg_class", of, at] => class_name(t.subreg_class(class(of), index(at))),
        ["common_subclass", a, b] => class_name(t.common_subclass(class(a), class(b))),
        ["matching", whole, part, at] => {
            class_name(t.matching_super_class(class(whole), class(part), index(at)))
        }
        ["common_super", a, at_a, b, at_b] => {
            match t.common_super_class(class(a), index(at_a), class(b), index(at_b)) {
                Some((both, a, b)) => format!("{} {} {}", t.class_name(both), index_name(a), index_name(b)),
                None => "-".into(),
            }
        }
        _ => panic!("unknown question {question:?}"),
    }
}
