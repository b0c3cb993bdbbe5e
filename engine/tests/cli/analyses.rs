//! `ruleng show` and `ruleng verify`.

use std::process::Command;

use serde_json::{Value, json};

use crate::folder::Folder;

const TWO_FUNCTIONS: &str = "\
---
name: count
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0
    undef %0.sub0:vreg_64 = COPY $vgpr0
  bb.1:
    %0.sub1 = V_NOT_B32_e32 %0.sub0, implicit $exec
    S_CBRANCH_EXECNZ %bb.1, implicit $exec
  bb.2:
    S_ENDPGM 0, implicit %0.sub1
...
---
name: other
body: |
  bb.0:
    S_ENDPGM 0
...
";

/// Returns the exit status, standard output and standard error.
fn run(arguments: &str, mir: &str) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.mir"), mir).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ruleng"));
    command.current_dir(&folder).args(arguments.split(' ')).args(["in.mir", "--target", "gfx908"]);
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

fn show(arguments: &str) -> String {
    let (status, out, err) = run(&format!("show {arguments}"), TWO_FUNCTIONS);
    assert_eq!((status, err.as_str()), (0, ""));
    out
}

#[test]
fn intervals_are_in_llvms_notation() {
    let shown = show("intervals --function count");
    let expected = "\
Live intervals for machine function: count:
%0 [16r,32B:0)[32B,48r:2)[48r,96r:1) 0@16r 1@48r 2@32B-phi \
L0000000000000003 [16r,80B:0) 0@16r L000000000000000C [48r,96r:0) 0@48r
";
    assert!(shown.starts_with(expected) && !shown.contains("other"), "{shown}");
}

#[test]
fn liveness_is_by_block() {
    let expected = "\
Liveness for machine function: count:
bb.0:
  live in: $vgpr0
  live out: %0
bb.1:
  live in: %0
  live out: %0
bb.2:
  live in: %0
  killed: %0 at 96B
";
    assert_eq!(show("liveness --function count"), expected);
}

#[test]
fn the_cfg_has_three_formats() {
    assert!(show("cfg").contains("bb.1: frequency 2\n  predecessors: bb.0, bb.1\n"));
    assert!(show("cfg --format dot").contains("bb1 -> bb1 [label=\"50%\", style=dashed];"));
    let functions: Value = serde_json::from_str(&show("cfg --format json")).unwrap();
    assert_eq!(functions[0]["loops"], json!([{"header": 1, "parent": null, "depth": 1, "blocks": [1]}]));
    assert_eq!(functions[1]["function"], "other");
}

#[test]
fn the_outer_loops_of_a_deep_nest_name_their_inner_loops() {
    let mut mir = "---\nname: f\nbody: |\n".to_owned();
    for block in 0..=68 {
        mir += &format!("  bb.{block}:\n");
        if block > 34 {
            mir += &format!("    S_CBRANCH_EXECNZ %bb.{}, implicit $exec\n", 69 - block);
        }
    }
    let (_, shown, _) = run("show cfg", &(mir + "  bb.69:\n    S_ENDPGM 0\n...\n"));
    assert!(shown.contains("loop bb.1 at depth 1: bb.1, bb.68, loop bb.2\n"), "{shown}");
    let second = shown.lines().find(|line| line.starts_with("loop bb.2 ")).unwrap();
    assert_eq!(second.split(", ").count(), 66);
}

#[test]
fn a_wrong_function_or_format_is_bad_usage() {
    let (status, out, err) = run("show cfg --function cuont", TWO_FUNCTIONS);
    assert_eq!((status, out.as_str()), (2, ""));
    assert!(err.contains("did you mean `count`?"), "{err}");
    assert_eq!(run("show liveness --format dot", TWO_FUNCTIONS).0, 2);
}

#[test]
fn verify_fails_on_errors_and_if_strict_on_warnings() {
    assert_eq!(run("verify --strict", TWO_FUNCTIONS), (0, String::new(), String::new()));
    let (status, _, err) = run("verify", &TWO_FUNCTIONS.replace("%0.sub1\n", "%1:vgpr_32\n"));
    assert_eq!(status, 1);
    assert!(err.contains("`%1` is read, but never defined") && err.contains("in.mir:12:26"), "{err}");
    let undefined_lane = TWO_FUNCTIONS.replace("%0.sub1 =", "%0.sub0 =");
    assert_eq!([run("verify", &undefined_lane).0, run("verify --strict", &undefined_lane).0], [0, 1]);
}

#[test]
fn what_is_reserved_depends_on_the_target_and_the_cpu() {
    let is_reserved = |target: &str, attribute: &str, keys: &str, register: &str| {
        let mir = format!(
            "--- |\n  define void @f() {attribute} {{ ret void }}\n...\n---\nname: f\n{keys}\nbody: |\n  bb.0:\n...\n"
        );
        let rules = format!("language 1\npass p {{ require is_reserved(${register}) else \"free\" }}");
        let folder = crate::folder::Folder::with(&[("in.mir", &mir), ("p.rules", &rules)]);
        let ran = folder.run(&format!("apply p.rules in.mir --target {target}"));
        assert!(ran.status == Some(0) || ran.stderr.contains("p: free"), "{}", ran.stderr);
        ran.status == Some(0)
    };
    let (non_leaf, calls) = (r#""frame-pointer"="non-leaf""#, "frameInfo: { hasCalls: true }");
    assert!(is_reserved("x86-64", non_leaf, "", "rbp") && is_reserved("riscv64", non_leaf, calls, "x8"));
    assert!(!is_reserved("riscv64", non_leaf, "callsUnwindInit: true", "x8"));
    assert_eq!(["", calls].map(|keys| is_reserved("x86-64@19", non_leaf, keys, "rbp")), [false, true]);
    let on = |cpu| is_reserved("gfx908", &format!(r#""target-cpu"="{cpu}""#), "", "sgpr102");
    assert_eq!(["gfx908", "gfx1030"].map(on), [true, false]);
}

#[test]
fn a_realigned_frame_with_vectors_has_a_base_pointer_if_calls_need_room() {
    for (feature, room, is_reserved) in [("+v", 16, true), ("+v", 0, false), ("+m", 16, false)] {
        let mir = format!(
            "--- |\n  define void @f() \"target-features\"=\"{feature}\" {{ ret void }}\n---\nname: f
tracksRegLiveness: true\nframeInfo: {{ maxAlignment: 64, maxCallFrameSize: {room} }}
body: |\n  bb.0:\n    SD $x0, $x9, 0\n    PseudoRET\n"
        );
        let ran = Folder::with(&[("in.mir", &mir)]).run("verify in.mir --target riscv64");
        assert_eq!(ran.status == Some(0), is_reserved, "{}", ran.stderr);
    }
}
