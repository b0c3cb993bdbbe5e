//! The tables of other releases of LLVM.

use std::sync::Arc;

use super::shipped;
use crate::target::*;

const TODAY: &str = r#"(version: 1, family: "toy", releases: {7: "7.ron"},
    subregs: [(name: "lo", lanes: 0x1), (name: "hi", lanes: 0x2)],
    registers: [
        (name: "r{0}", count: 8),
        (name: "r{0}_r{1}", count: 4, step: 2, parts: {"lo": "r0", "hi": "r1"}),
    ],
    classes: [
        (name: "word", bits: 32, members: ["r0..r7"]),
        (name: "even", bits: 32, members: ["r0 x4 by 2"]),
        (name: "pair", bits: 64, members: ["r0_r1 x4"]),
    ],
    opcodes: [
        (names: "ADD SUB", outs: "even", ins: "word word", sets: "sums"),
        (names: "RETURN", flags: "return"),
    ],
    masks: {"low": ["r0_r1"], "saved": ["r2_r3"]},
    callee_saved: {"ccc": ["r2", "r3"], "fastcc": ["r0"]},
    older: (
        opcodes: [(name: "RET", until: 9, now: "RETURN")],
        masks: [(name: "kept", until: 9, now: "saved")],
    ),
    facts: {"commutes": [(opcode: "ADD", first: 1), (opcode: "RETURN", first: 0)]},
)"#;

const OLD: &str = r#"(version: 1, family: "toy",
    subregs: [(name: "lo", lanes: 0x1), (name: "hi", lanes: 0x2)],
    registers: [
        (name: "r{0}", count: 6),
        (name: "r{0}_r{1}", count: 2, step: 2, parts: {"lo": "r0", "hi": "r1"}),
        (name: "r4_r5", parts: {"lo": "r5"}),
    ],
    classes: [
        (name: "word", bits: 32, members: ["r0..r5"]),
        (name: "pair", bits: 64, members: ["r0_r1 x3"]),
        (name: "full_pair", bits: 64, members: ["r0_r1 x2"]),
    ],
    masks: {"all": ["r0..r5"], "low": ["r0_r1"], "kept": ["r2", "r4"]},
    callee_saved: {"ccc": ["r2", "r4"], "fastcc": ["r0"]},
    opcodes: [
        (names: "ADD", outs: "word", ins: "word word"),
        (names: "SUB SWAP", outs: "word", ins: "word=0", sets: "sums"),
        (names: "RET", flags: "return"),
    ],
    facts: {"commutes": [(opcode: "RET", first: 0), (opcode: "SUB", first: 1)]},
)"#;

fn toy_release(change: impl Fn(String) -> String) -> Result<Arc<Target>, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    let [today, old] =
        [TODAY, OLD].map(|text| Target::load_bytes(&folder.path().join("toy.ron"), text.into()).unwrap());
    std::fs::write(folder.path().join("7.ron"), change(today.difference(&old, 7).unwrap())).unwrap();
    today.for_release(7).unwrap()
}

/// What the release shares with today must not be in its file.
fn toy_release_without(words: [&str; 2]) -> Arc<Target> {
    let check = |text: String| {
        assert!(!words.iter().any(|word| text.contains(word)), "{text}");
        text
    };
    toy_release(check).unwrap()
}

#[test]
fn a_release_has_its_own_classes_and_parts() {
    let t = toy_release(|text| text).unwrap();
    let (class, hi) = (|name| t.class(name).unwrap(), t.subreg("hi").unwrap());
    assert_eq!(t.classes().map(|it| t.class_name(it)).collect::<Vec<_>>(), ["word", "pair", "full_pair"]);
    assert_eq!(t.members(class("word")).len(), 6);
    assert!(t.lacks_class(class("even")));
    assert_eq!(t.subclass_with_subreg(class("pair"), hi), t.class("full_pair"));
    let [whole, part] = ["r4_r5", "r5"].map(|name| t.register(name).unwrap());
    assert_eq!(t.sub_registers(whole).collect::<Vec<_>>(), [(t.subreg("lo").unwrap(), part)]);
    assert!(t.preserves(t.reg_mask("all").unwrap(), part));
}

#[test]
fn a_release_has_its_own_opcodes_under_todays_names() {
    let t = toy_release_without(["names: \"ADD", "RET"]);
    let [add, sub, swap] = ["ADD", "SUB", "SWAP"].map(|name| t.opcode(name).unwrap());
    assert_eq!(t.desc(add).operands[0].class, t.class("word"));
    assert_eq!((t.desc(sub).operands.len(), t.desc(swap).operands[1].tied_to), (2, Some(0)));
    assert_eq!(t.opcode_set("sums").unwrap().iter().collect::<Vec<_>>(), [add, sub, swap]);
    assert_eq!(t.fact("commutes").unwrap().to_string(), r#"[{"opcode": "RETURN", "first": 0}]"#);
}

#[test]
fn a_release_has_its_own_calling_conventions() {
    let t = toy_release_without(["low", "fastcc"]);
    let name = |&register: &PhysReg| t.register_name(register);
    let preserved = |mask| {
        let words = t.members(t.class("word").unwrap());
        words.iter().filter(|&&it| t.preserves(t.reg_mask(mask).unwrap(), it)).map(name).collect::<Vec<_>>()
    };
    assert_eq!([preserved("low"), preserved("saved")], [["r0", "r1"], ["r2", "r4"]]);
    let saved = |convention| t.callee_saved(convention).unwrap().iter().map(name).collect::<Vec<_>>();
    assert_eq!((saved("ccc"), saved("fastcc")), (vec!["r2", "r4"], vec!["r0"]));
}

#[test]
fn what_an_extension_redefines_stays_its_own() {
    let text = r#"(version: 1, extends: "gfx908", releases: {16: "amdgpu/releases/16.ron"},
        masks: {"csr_amdgpu": ["sgpr7"]}, callee_saved: {"ccc": ["sgpr7"]})"#;
    let t = Target::load_bytes("mine.ron".as_ref(), text.into()).unwrap().for_release(16).unwrap().unwrap();
    let [own, older] = ["sgpr7", "sgpr40"].map(|name| t.register(name).unwrap());
    let preserves = |mask| [own, older].map(|register| t.preserves(t.reg_mask(mask).unwrap(), register));
    assert_eq!(["csr_amdgpu", "csr_amdgpu_sgprs"].map(preserves), [[true, false], [false, true]]);
    assert_eq!(t.callee_saved("ccc"), Some(&[own][..]));
    assert!(t.callee_saved("fastcc").unwrap().contains(&older));
}

#[test]
fn a_stale_release_is_refused() {
    let error = toy_release(|text| text.replace("\"first\": 1", "\"first\": 2")).unwrap_err();
    assert!(error.to_string().contains("7.ron:") && error.message.contains("has no item"), "{error}");
}

#[test]
fn a_register_that_the_target_lacks_is_named() {
    let load = |text: String| Target::load_bytes("toy.ron".as_ref(), text.into()).unwrap();
    let error = load(TODAY.into()).difference(&load(OLD.replace("r4_r5", "odd")), 7).unwrap_err();
    assert!(error.contains("the register `odd`"), "{error}");
}

#[test]
fn every_shipped_release_loads() {
    for name in ["gfx803", "gfx908", "hexagon-hvx", "x86-64"] {
        let today = shipped(name);
        assert_eq!(today.releases().collect::<Vec<_>>(), [13, 16, 19]);
        for version in today.releases() {
            assert_eq!(today.for_release(version).unwrap().unwrap().release(), Some(version));
        }
    }
}
