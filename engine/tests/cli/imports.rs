//! Which file an import gives, and that a pass reads it once.

use crate::folder::Folder;

const INPUT: &str =
    "# RUN: llc -mtriple=x86_64 -mcpu=x86-64\n---\nname: f\nbody: |\n  bb.0:\n    RET 0\n...\n";

fn shipped(name: &str) -> String {
    Folder::with(&[]).run(&format!("rules show {name}")).expect(0, &[]).stdout
}

#[test]
fn a_copy_of_a_part_stands_for_it_in_the_whole_pass() {
    let case = include_str!("../../../snapshots/coalesce/falls-apart.mir");
    let folder = Folder::with(&[("in.mir", case), ("my.rules", &shipped("coalesce"))]);
    let expected = folder.run("apply coalesce in.mir --target x86-64").expect(0, &[]).stdout;
    std::fs::create_dir(folder.path().join("coalesce")).unwrap();
    for part in ["leftovers", "moves"] {
        let path = format!("coalesce/{part}.rules");
        folder.write(&path, &(shipped(&format!("coalesce/{part}")) + "// edited\n"));
        assert_eq!(folder.run("apply my.rules in.mir --target x86-64").expect(0, &[]).stdout, expected);
        std::fs::remove_file(folder.path().join(path)).unwrap();
    }
}

#[test]
fn a_namesake_of_a_shipped_file_takes_nothing_from_other_files() {
    let main =
        "language 1\nimport \"lib/branches.rules\"\nimport \"lib/exits.rules\"\npass p { warn(none, mine) }";
    let own = "language 1\nconst mine: text = \"own\"";
    let folder = Folder::with(&[("in.mir", INPUT), ("p.rules", main), ("lib/branches.rules", own)]);
    folder.run("apply p.rules in.mir").expect(0, &["p: own"]);
}

#[test]
fn two_paths_to_a_file_share_its_state() {
    let main = "language 1\nimport \"count.rules\"\nimport \"../up.rules\"\npass p { bump() warn(none, \"seen {seen}\") }";
    let folder = Folder::with(&[
        ("in/in.mir", INPUT),
        ("in/p.rules", main),
        ("in/count.rules", "language 1\nstate seen: int = 0"),
        ("up.rules", "language 1\nimport \"in/count.rules\"\naction bump() { seen += 1 }"),
    ]);
    let ran = folder.command("apply p.rules in.mir").current_dir(folder.path().join("in")).output();
    crate::folder::Ran::from(ran.unwrap()).expect(0, &["seen 1"]);
}

#[test]
fn a_misspelt_family_gets_a_warning() {
    let folder =
        Folder::with(&[("p.rules", "language 1\nimport \"lib/spills.rules\" for hexgon\npass p {}")]);
    folder.run("check p.rules").expect(0, &["p.rules:2:31", "did you mean `hexagon`"]);
}

#[test]
fn no_output_replaces_a_file_that_is_read_again() {
    let main = "language 1\nimport \"part.rules\"\npass p {}";
    let folder = Folder::with(&[("in.mir", INPUT), ("p.rules", main), ("part.rules", "language 1")]);
    folder.run("apply p.rules in.mir --report part.rules").expect(2, &["would replace part.rules"]);
    folder.run("apply p.rules in.mir -o in.mir --watch").expect(2, &["in.mir is watched"]);
}

#[test]
fn a_trimmed_copy_leaves_the_original_to_the_shipped_files() {
    let main = "language 1\nimport \"lib/branches.rules\"\nimport \"lib/exits.rules\"\npass p {}";
    let trimmed = shipped("lib/branches").replace("exit_of", "way_out");
    let folder = Folder::with(&[("p.rules", main), ("lib/branches.rules", &trimmed)]);
    folder.run("check p.rules").expect(0, &["lacks `exit_of`"]);
    folder.write("in.mir", INPUT);
    folder.run("apply p.rules in.mir").expect(0, &["lacks `exit_of`"]);
}

#[test]
fn a_copy_need_not_import_what_other_files_import_themselves() {
    let earlier = shipped("lib/exits").replace("import \"jump-writes.rules\"", "");
    let earlier =
        earlier.replace("not is_empty(written_by_jumps)", "false").replace("not may_jump_to(to), ", "");
    let case = include_str!("../../../snapshots/branch-folding/tails.mir");
    let main = shipped("branch-folding");
    let folder = Folder::with(&[("in.mir", case), ("p.rules", &main), ("lib/exits.rules", &earlier)]);
    let [own, original] = ["p.rules", "branch-folding"].map(|it| folder.run(&format!("apply {it} in.mir")));
    assert_eq!((own.stdout, own.stderr), (original.stdout, original.stderr));
}

#[test]
fn a_copy_need_not_have_the_helpers_of_the_original() {
    let earlier = shipped("lib/branches").replace("may_be_predicated", "may_not_run");
    let main = shipped("branch-folding") + "const unused: int = 0 // as in may_be_predicated\n";
    let folder = Folder::with(&[("p.rules", &main), ("lib/branches.rules", &earlier)]);
    assert!(!folder.run("check p.rules").expect(0, &[]).stderr.contains("lacks"));
}

#[test]
fn an_edited_copy_of_a_pass_in_a_folder_finds_its_neighbours() {
    let folder = Folder::with(&[("mine.rules", &(shipped("llc/repair") + "// edited\n"))]);
    folder.run("check mine.rules").expect(0, &[]);
}

#[test]
fn an_edited_copy_of_a_library_without_state_finds_its_neighbours_from_any_folder() {
    let folder = Folder::with(&[
        ("mine/branches.rules", &(shipped("lib/branches") + "// edited\n")),
        ("other/branches.rules", "language 1\nimport \"asm-labels.rules\""),
    ]);
    folder.run("check mine/branches.rules").expect(0, &[]);
    folder.run("check other/branches.rules").expect(2, &["there is no `asm-labels.rules`"]);
}

#[test]
fn a_copy_without_a_hook_leaves_the_original_to_the_files_that_override_it() {
    let trimmed = shipped("frame-lowering/frame").replace("can_hold_prologue", "suits_prologue");
    let main = "language 1\nimport \"frame-lowering/frame.rules\"\nimport \"frame-lowering/x86.rules\"\npass p for x86 {}";
    let folder = Folder::with(&[("p.rules", main), ("frame-lowering/frame.rules", &trimmed)]);
    assert!(folder.run("check p.rules").stderr.contains("lacks `can_hold_prologue`"));
}

#[test]
fn a_copy_stands_for_its_original_in_any_folder_and_with_any_line_ends() {
    let case = include_str!("../../../snapshots/branch-folding/tails.mir");
    let edited = shipped("lib/exits") + "// edited\n";
    for (import, copy) in [
        ("./lib/exits.rules", &edited),
        ("exits.rules", &edited),
        ("mine//exits.rules", &edited),
        ("ways-out.rules", &shipped("lib/exits").replace('\n', "\r\n")),
    ] {
        let main = shipped("branch-folding").replace("lib/exits.rules", import);
        let folder = Folder::with(&[("in.mir", case), ("p.rules", &main), (import, copy)]);
        let [own, original] =
            ["p.rules", "branch-folding"].map(|it| folder.run(&format!("apply {it} in.mir")));
        assert_eq!((own.stdout, own.stderr), (original.stdout, original.stderr), "{import}");
    }
}

#[test]
fn a_copy_with_state_and_another_name_gets_one_warning_from_each_command() {
    let main = shipped("branch-folding").replace("lib/exits.rules", "ways-out.rules");
    let copy = shipped("lib/exits").replace("import \"", "import \"lib/");
    let folder = Folder::with(&[("t/in.mir", INPUT), ("p.rules", &main), ("ways-out.rules", &copy)]);
    folder.write("t/other.mir", INPUT);
    for command in [
        "check p.rules",
        "apply p.rules t/in.mir",
        "test t --rules p.rules --accept",
        "apply p.rules --in-place t",
    ] {
        let said = folder.run(command).expect(0, &[]).stderr;
        assert_eq!(said.matches("lib/exits.rules, and the pass has both").count(), 1, "{said}");
    }
}

#[test]
fn a_copy_beside_its_original_on_disk_gets_a_warning() {
    let main = "language 1\nimport \"mine/exits.rules\"\nimport \"lib/exits.rules\"\npass p {}";
    let original = shipped("lib/exits");
    let copy = original.clone() + "// edited\n";
    Folder::with(&[("p.rules", main), ("lib/exits.rules", &original), ("mine/exits.rules", &copy)])
        .run("check p.rules")
        .expect(0, &["is like lib/exits.rules, and the pass has both"]);
}

#[test]
fn a_namesake_without_state_in_another_folder_is_no_copy() {
    let main = shipped("coalesce").replace("language 1", "language 1\nimport \"mine/joins.rules\"");
    let folder = Folder::with(&[
        ("in.mir", INPUT),
        ("p.rules", &main),
        ("mine/joins.rules", "language 1\nfn joining_blocks() -> int = 0"),
    ]);
    assert_eq!(folder.run("apply p.rules in.mir").expect(0, &[]).stderr, "");
}
