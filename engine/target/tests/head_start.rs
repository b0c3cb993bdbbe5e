//! Tables that come from the build must be those that the files give.

use std::path::Path;

use super::shipped;
use crate::target::store::Stored;
use crate::target::*;

#[track_caller]
fn check(start: &str, fields: &str) -> Result<std::sync::Arc<Target>, LoadError> {
    let (path, text) = (Path::new("mine.ron"), format!("(version: 1, {start}, {fields})"));
    assert!(Target::loads_alike_from_nothing(path, text.as_bytes()), "{text}");
    Target::load_bytes(path, text.into())
}

const HEXAGON: &str = r#"extends: "hexagon-hvx""#;

#[test]
fn an_extension_gets_the_tables_that_all_its_files_give() {
    let class = r#"classes: [(name: "most", bits: 32, members: ["@intregs", "-r31"])]"#;
    let additions = [
        r#"facts: {"mine": 1}, more_facts: {"argument_registers": ["r6"]}"#,
        r#"fewer_facts: {"argument_registers": ["r0"]}"#,
        r#"reserved: ["r20"], unreserved: ["r29"], constants: ["r20"], frame_pointer: "r21", banks: ["b"]"#,
        r#"masks: {"hexagoncsr": ["d8"], "mine": ["w0"]}, callee_saved: {"c": ["r20"], "cold": ["r0"]}"#,
        r#"opcodes: [(names: "V6_vL32x_ai", like: "V6_vL32b_ai"), (names: "A2_add", flags: "side_effects")]"#,
        r#"opcode_sets: {"vector_access": ["-*_vS32*", "A?_add"]}"#,
        r#"registers: [(name: "extra")]"#,
        r#"older: (classes: [(name: "words", until: 8, now: "intregs")], opcodes: [(name: "A0", until: 8, now: "A2_add")])"#,
    ];
    for addition in additions {
        check(HEXAGON, addition).unwrap();
        check(HEXAGON, &format!("{class}, {addition}")).unwrap();
    }
    let like = r#"opcodes: [(names: "BUFFER_LOAD_MINE_OFFEN", like: "BUFFER_LOAD_DWORD_OFFEN")]"#;
    let gpu = check(r#"extends: "gfx803""#, like).unwrap();
    assert_eq!(gpu.operand_index(gpu.opcode("BUFFER_LOAD_MINE_OFFEN").unwrap(), "soffset"), Some(3));
    let ahead_of_older_classes = r#"classes: [(name: "wide", bits: 64, members: ["@gr64", "rip", "ssp"])]"#;
    check(r#"extends: "x86-64""#, ahead_of_older_classes).unwrap();
    check(r#"include: ["amdgpu/family.ron"]"#, r#"reserved: ["vgpr255"], facts: {"has_agprs": false}"#)
        .unwrap();
}

#[test]
fn an_extension_gets_the_messages_that_all_its_files_give() {
    let faults = [
        r#"classes: [(name: "intregs", bits: 32, members: ["r0"])]"#,
        r#"reserved: ["r99"]"#,
        r#"more_facts: {"stack": [1]}"#,
        r#"fewer_facts: {"argument_registers": ["r9"]}"#,
        r#"opcode_sets: {"none": ["*_vL64*"]}"#,
    ];
    faults.into_iter().for_each(|fault| _ = check(HEXAGON, fault).unwrap_err());
}

#[test]
fn a_file_ahead_of_the_shipped_ones_renumbers_what_they_declare() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("first.ron"), r#"(version: 1, masks: {"first": ["rax"]})"#).unwrap();
    let text = r#"(version: 1, include: ["first.ron", "x86-64.ron"])"#;
    assert!(Target::loads_alike_from_nothing(&folder.path().join("mine.ron"), text.as_bytes()));
}

#[test]
fn a_copy_of_a_shipped_file_counts_as_it_until_it_is_edited() {
    let folder = tempfile::tempdir().unwrap();
    let (root, copy) = (folder.path().join("mine.ron"), folder.path().join("hexagon/frame.ron"));
    std::fs::create_dir(copy.parent().unwrap()).unwrap();
    let [own, frame] = ["hexagon-hvx", "hexagon/frame"]
        .map(|it| std::fs::read_to_string(format!("targets/{it}.ron")).unwrap());
    for (text, link) in [(frame.clone(), "r31"), (frame.replace(r#"link: "r31""#, r#"link: "r28""#), "r28")] {
        std::fs::write(&copy, text).unwrap();
        assert!(Target::loads_alike_from_nothing(&root, own.as_bytes()));
        let target = Target::load_bytes(&root, own.clone().into()).unwrap();
        assert_eq!(target.fact("frame_registers").unwrap().get("link").unwrap().as_text(), Some(link));
        assert_eq!(target.fact_file("frame_registers"), copy.to_str());
    }
}

#[test]
fn an_extension_uses_the_embedded_tables_in_place() {
    let target = check(HEXAGON, r#"reserved: ["r20"], facts: {"mine": 1}"#).unwrap();
    let first_name = |target: &Target| target.opcode_name(Opcode::COPY).as_ptr();
    assert_eq!(first_name(&target), first_name(&shipped("hexagon-hvx")));
}

#[test]
fn embedded_targets_and_releases_are_those_of_their_files() {
    for name in ["gfx803", "hexagon-hvx", "x86-64"] {
        let path = &Path::new("targets").join(name).with_extension("ron");
        let (built, read) = (shipped(name), Target::load(path).unwrap());
        assert!(Target::loads_alike_from_nothing(path, &std::fs::read(path).unwrap()), "{name}");
        assert!(built.tables.columns() == read.tables.columns(), "{name}");
        let [built, read] = [built, read].map(|today| today.for_release(16).unwrap().unwrap());
        assert!(built.tables.columns() == read.tables.columns(), "{name}");
        assert_eq!(built.release.unwrap().classes, read.release.unwrap().classes);
    }
}
