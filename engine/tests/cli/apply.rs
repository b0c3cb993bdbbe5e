//! `ruleng apply` and `ruleng check`, on passes that a user might write.

use crate::folder::Folder;

pub const INPUT: &str = "# RUN: llc -mtriple=x86_64 -mcpu=x86-64 %s
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $edi
    %0:gr32 = COPY $edi
    %1:gr32 = MOV32ri 5
    %2:gr32 = COPY %1
    %3:gr32 = MOV32ri 6
    $eax = COPY %2
    $edx = COPY %3
    RET64 implicit $eax, implicit $edx
...
";

pub const REMOVE_UNUSED: &str = "language 1
rule remove_unused {
  match copy: `?r:reg = COPY _`
  where is_virtual(r)
        is_empty(uses(r))
  do    erase(copy)
}
pass tidy { each remove_unused }
";

/// Right as it stands, and wrong with `--set wrong-at=6`.
pub const RELOAD: &str = "language 1
param wrong_at: int = 0
rule reload {
  match load: `?r = MOV32ri ?n:int`
  do    replace(load, `?r = MOV32ri ?(if n == wrong_at { 0 } else { n })`)
}
pass reload { each reload }
";

fn folder(rules: &str) -> Folder {
    Folder::with(&[("in.mir", INPUT), ("p.rules", rules), ("out.mir", "old")])
}

#[test]
fn a_shipped_pass_needs_no_checkout() {
    let folder =
        Folder::with(&[("in.mir", include_str!("../../../snapshots/sgpr-spill/physical-lanes.mir"))]);
    let ran = folder.run("apply sgpr-spill in.mir").expect(0, &[]);
    assert!(ran.stdout.contains("$sgpr7 = V_READLANE_B32 $vgpr2, 2"));
    folder.run("apply sgpr-spil in.mir").expect(2, &["did you mean `sgpr-spill`?"]);
    folder.run("apply sgpr-spill in.mir --target x86-64").expect(2, &["not for x86-64"]);
}

#[test]
fn a_rule_file_may_have_crlf_and_a_byte_order_mark() {
    let clean = folder(REMOVE_UNUSED).run("apply p.rules in.mir").expect(0, &[]);
    let saved = format!("\u{feff}{}", REMOVE_UNUSED.replace('\n', " \r\n").replace("  ", "\t"));
    assert_eq!(folder(&saved).run("apply p.rules in.mir").stdout, clean.stdout);
    assert!(!clean.stdout.contains("COPY $edi") && clean.stdout.contains("COPY killed %1"));
}

#[test]
fn imports_are_found_beside_the_file_and_among_the_shipped_rules() {
    let main = "language 1\nimport \"parts/a.rules\" for x86\nimport \"gone.rules\" for hexagon
        hook fn n() -> int\npass p { warn(none, \"{n()}\") }";
    let part = "language 1\nimport \"../p.rules\"\nimport \"lib/spills.rules\"\noverride fn n() -> int = 3 + len(spill_slots())";
    Folder::with(&[("in.mir", INPUT), ("p.rules", main), ("parts/a.rules", part)])
        .run("apply p.rules in.mir")
        .expect(0, &["p: 3"]);
}

#[test]
fn a_file_may_read_the_records_of_a_shipped_pass() {
    let main = "language 1\nimport \"phi-elimination.rules\"
        pass p { warn(none, \"{len([reg(feed.value) for feed in feeds, feed.defined])} inputs\") }";
    folder(main).run("apply p.rules in.mir").expect(0, &["p: 0 inputs"]);
}

#[test]
fn a_failure_keeps_the_output_file() {
    let early = folder("language 1\npass p { require no i in instructions(COPY) else \"run q first\" }");
    early.run("apply p.rules in.mir -o out.mir").expect(2, &["p: run q first", "in.mir:8:5", "p.rules:2:10"]);
    let late = folder("language 1\npass p { refuse(instructions()[1], \"too hard\") }");
    late.run("apply p.rules in.mir -o out.mir").expect(1, &["p: too hard", "in.mir:9:5"]);
    assert_eq!([early.read("out.mir"), late.read("out.mir")], ["old", "old"]);
}

#[test]
fn an_unknown_opcode_stops_a_pass_unless_it_is_allowed() {
    let folder =
        Folder::with(&[("in.mir", &INPUT.replace("MOV32ri 6", "MOV32rii 6")), ("p.rules", REMOVE_UNUSED)]);
    folder.run("apply p.rules in.mir").expect(2, &["in.mir:11:15", "`MOV32ri`?", "--allow-unknown"]);
    assert!(folder.run("apply p.rules in.mir --allow-unknown").expect(0, &[]).stdout.contains("MOV32rii 6"));
}

#[test]
fn invalid_input_gets_a_warning() {
    let folder = Folder::with(&[("in.mir", &INPUT.replace("COPY $edi", "COPY $esi")), ("p.rules", RELOAD)]);
    folder.run("apply p.rules in.mir --verify").expect(0, &["warning: the input is not valid", "in.mir:8"]);
}

#[test]
fn an_implicit_operand_that_the_input_lacks_hides_no_fault_of_a_pass() {
    let input = "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    $r0 = A2_tfrsi 1\n    J2_jump &g, implicit $r0\n";
    for (body, status, words) in [("", 0, "lacks"), ("erase(instructions()[0])", 1, "error: after p: `$r0`")]
    {
        let folder =
            Folder::with(&[("in.mir", input), ("p.rules", &format!("language 1\npass p {{ {body} }}"))]);
        folder.run("apply p.rules in.mir --verify --target hexagon-hvx").expect(status, &[words]);
    }
}

#[test]
fn verify_catches_invalid_output() {
    let folder = folder("language 1\npass p { erase(instructions()[1]) }");
    folder.run("apply p.rules in.mir --verify").expect(1, &["error: after p", "in.mir:10"]);
}

#[test]
fn settings_and_names_are_checked() {
    let folder = folder(RELOAD);
    folder.run("apply p.rules in.mir --set wrong-a=1").expect(2, &["did you mean `wrong-at`?"]);
    folder.run("apply p.rules in.mir --set wrong-at=x").expect(2, &["expected int", "p.rules:2:7"]);
    folder.run("apply p.rules p.rules --function g in.mir").expect(2, &["no function `g`"]);
    folder.run("apply p.rules in.mir --explain relaod").expect(2, &["did you mean `reload`?"]);
}

#[test]
fn a_run_can_be_watched() {
    let folder = folder(REMOVE_UNUSED);
    let firing = "@@ f: tidy #1 remove_unused (p.rules:2) on line 8\n";
    folder.run("apply p.rules in.mir --trace").expect(0, &[firing, "\n-    %0:gr32 = COPY $edi\n"]);
    let misses = ["p.rules:5:9", "r = %2", "p.rules:4:9", "r = $eax", "1 firing, 3 near misses"];
    folder.run("apply p.rules in.mir --explain remove_unused").expect(0, &misses);
    let stats = folder.run("apply p.rules in.mir --stats").expect(0, &["remove_unused", "p.rules:2"]);
    assert_eq!(stats.stderr.lines().nth(1).and_then(|line| line.split_whitespace().next()), Some("1"));
    folder.run("apply p.rules in.mir --time-passes").expect(0, &["rules, ms", "  tidy\n"]);
    let diff = folder.run("apply p.rules in.mir --diff").expect(0, &[]).stdout;
    assert!(
        diff.starts_with("--- in.mir\n+++ in.mir\n@@") && diff.contains("\n-    %0:gr32 = COPY $edi\n"),
        "{diff}"
    );
}

#[test]
fn the_trace_of_a_large_function_shows_the_parts_that_were_edited() {
    let rules = "language 1
        rule cut { match i: `?r:reg = MOV32ri 7` do set_class(r, %class.gr32_abcd) split_block(after(i)) erase(i) }
        pass p { each cut }";
    let padding = "    NOOP\n".repeat(300);
    let mir = format!("---\nname: f\nbody: |\n  bb.0:\n{padding}    %0:gr32 = MOV32ri 7\n    RET64\n...\n");
    let folder = Folder::with(&[("p.rules", rules), ("in.mir", &mir)]);
    let changes = "\
-  %0:gr32
+  %0:gr32_abcd
   bb.1:
+  bb.1:
+    ; after bb.0
   bb.0:
-    RET64
   bb.1:
+    RET64
   bb.0:
+    successors: %bb.1(0x80000000)
-    %0:gr32 = MOV32ri 7
";
    folder.run("apply p.rules in.mir --trace --target x86-64").expect(0, &[changes]);
}

#[test]
fn a_miss_is_explained_once_and_by_the_line_of_its_pattern() {
    let rules =
        "language 1\nrule pair { match i: `\n_ = COPY _\nNOOP\n` do }\npass p { each pair\neach pair }";
    let said = folder(rules).run("apply p.rules in.mir --explain pair").expect(0, &["p.rules:4:1"]).stderr;
    assert_eq!(said.matches("in.mir:10:5").count(), 1, "{said}");
    let rules = "language 1\nrule pair { match i: `\n?r:reg = ?op ...\nNOOP\n` do }\npass p { each pair }";
    folder(rules)
        .run("apply p.rules in.mir --explain pair")
        .expect(0, &["p.rules:4:1", "r = %0", "op = COPY"]);
}

#[test]
fn a_setting_is_spelt_as_a_fact() {
    let folder =
        folder("language 1\nparam n: int = 0\nparam rs: [reg] = []\npass p { warn(entry(), \"{n} {rs}\") }");
    folder
        .run(r#"apply p.rules in.mir --set n=0x10 --set rs=["rax","$rbx"]"#)
        .expect(0, &["16 [$rax, $rbx]"]);
    folder.run("apply p.rules in.mir --set rs=[1").expect(2, &["expected [reg], but found `[1`"]);
    for large in ["9223372036854775808", "9_223_372_036_854_775_808"] {
        folder.run(&format!("apply p.rules in.mir --set n={large}")).expect(2, &["expected int"]);
    }
    folder.run("apply in.mir p.rules").expect(2, &["in.mir is MIR"]);
}

#[test]
fn a_setting_has_only_the_fields_of_its_record() {
    let folder = folder(
        "language 1\nrecord Search { depth: int = 1 }\nparam r: Search = Search(depth: 2)\npass p { }",
    );
    folder.run("apply p.rules in.mir --set r=(dpeth:5)").expect(2, &["no field `dpeth`", "`depth`?"]);
}

#[test]
fn check_reports_errors_and_doubtful_rules() {
    folder("language 1\nfn f() -> int = a\nfn g() -> int = b")
        .run("check p.rules")
        .expect(2, &["p.rules:2:17", "p.rules:3:17"]);
    let doubtful = "language 1
        rule general { match i: `_ = COPY ...` do erase(i) }
        rule special { match i: `?r:reg = COPY ?r` do erase(i) }
        rule off { where false do }
        pass p { each general or special }";
    let parts = ["`special` can never fire here", "`off` can never fire", "never uses `off`"];
    folder(doubtful).run("check p.rules").expect(0, &parts);
    let reordered = doubtful
        .replace("general or special }", "special or general\noff() }")
        .replace("false", "holds(\"isSSA\")");
    assert_eq!(folder(&reordered).run("check p.rules").expect(0, &[]).stderr, "");
    let idle = "language 1\nconst a: int = 1\nconst b: int = a\nstate c: set<reg>\npass p { }";
    let warnings = folder(idle).run("check p.rules").expect(0, &["never uses `b`", "p.rules:4:7"]).stderr;
    assert!(!warnings.contains("`a`"), "{warnings}");
}

#[test]
fn watch_runs_again_when_an_imported_file_changes() {
    use std::io::BufRead;
    let main = "language 1\nimport \"part.rules\"\npass p { warn(none, word) }";
    let part = |word: &str| format!("language 1\nconst word: text = {word}");
    let folder = Folder::with(&[("in.mir", INPUT), ("p.rules", main), ("part.rules", &part("\"one\""))]);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_ruleng"));
    command.current_dir(folder.path()).args(["apply", "p.rules", "in.mir", "--watch", "-o", "out.mir"]);
    let mut child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut headlines = Vec::new();
    for next in ["misspelt", "\"three\"", ""] {
        headlines.extend(lines.next());
        lines.find(|line| line.contains("waiting for a change"));
        // A rename, since on a busy machine the watcher could see the file while it is empty.
        folder.write("saved", &part(next));
        std::fs::rename(folder.path().join("saved"), folder.path().join("part.rules")).unwrap();
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(headlines, ["warning: p: one", "error: there is no variable `misspelt`", "warning: p: three"]);
}

#[test]
fn watch_leaves_an_endless_pass_when_it_is_mended() {
    use std::io::BufRead;
    let folder = folder("language 1\npass p { while true { } }");
    // The note on the choice of the target tells that the rules have been read.
    folder.write("in.mir", &INPUT.replace(" -mcpu=x86-64", ""));
    let mut command =
        folder.command(&format!("apply p.rules in.mir --watch -o out.mir --max-steps {}", u64::MAX));
    let mut child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains("names no CPU"));
    folder.write("saved", "language 1\npass p { warn(none, \"mended\") }");
    std::fs::rename(folder.path().join("saved"), folder.path().join("p.rules")).unwrap();
    let next = lines.find(|line| !line.contains("names no CPU"));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(next.unwrap(), "warning: p: mended");
}

#[test]
fn only_mir_may_replace_the_input_and_nothing_a_rule_file() {
    let folder = folder(REMOVE_UNUSED);
    for command in [
        "apply p.rules in.mir --diff -o in.mir",
        "apply p.rules in.mir -o ./p.rules",
        "llc --rules p.rules -- -o p.rules",
        "show cfg in.mir -o in.mir",
        "equiv in.mir in.mir -o in.mir",
    ] {
        folder.run(command).expect(2, &["the output would replace"]);
    }
    assert_eq!([folder.read("in.mir"), folder.read("p.rules")], [INPUT, REMOVE_UNUSED]);
    folder.run("apply p.rules in.mir -o in.mir").expect(0, &[]);
    assert!(!folder.read("in.mir").contains("COPY $edi"));
}

#[test]
fn a_report_sees_a_change_in_the_yaml_of_a_large_function() {
    let function = |name| format!("---\nname: {name}\nbody: |\n  bb.0:\n{}...\n", "    NOOP\n".repeat(300));
    let rules = "language 1\npass p { if function_name() == \"f\" { set_property(\"alignment\", 8) } }";
    let folder = Folder::with(&[("in.mir", &(function("f") + &function("g"))), ("p.rules", rules)]);
    folder.run("apply p.rules in.mir --target x86-64 --report page.html").expect(0, &[]);
    assert!(folder.read("page.html").contains("Unchanged: g<"));
}

#[test]
fn a_report_draws_a_chosen_function_that_has_not_changed() {
    let two = format!("{INPUT}---\nname: g\nbody: |\n  bb.0:\n    RETI64 789\n...\n");
    let folder = Folder::with(&[("in.mir", &two), ("p.rules", "language 1\npass p { }")]);
    for (options, is_drawn) in [("", false), ("--function f", false), ("--function g", true)] {
        folder.run(&format!("apply p.rules in.mir --report page.html {options}")).expect(0, &[]);
        assert_eq!(folder.read("page.html").contains("RETI64 789"), is_drawn, "{options}");
    }
}

#[test]
fn a_report_keeps_names_as_text() {
    let input = INPUT.replace("name: f", "name: '<script>alert(1)</script>'");
    let folder = Folder::with(&[("in.mir", &input), ("p.rules", REMOVE_UNUSED)]);
    folder.run("apply p.rules in.mir --report page.html").expect(0, &[]);
    let page = folder.read("page.html");
    assert!(!page.contains("<script") && page.contains("&#60;script&#62;alert(1)"));
    assert!(page.contains("tidy #1 remove_unused") && page.contains("<title>%3, value 0</title>"));
    assert_eq!(page.matches("<svg").count(), 4);
}

#[test]
fn a_pass_that_fails_gives_its_last_messages_first() {
    let rules = "language 1
rule never { match i: `_ = MOV32ri ?n:int`\nwhere n > 9\ndo erase(i) }
pass p { each never\nfor n in 0..100 { warn(entry(), \"step {n}.\") }\nrefuse(entry(), \"stop\") }";
    let folder = Folder::with(&[("p.rules", rules), ("in.mir", INPUT)]);
    let said = folder.run("apply p.rules in.mir --explain never").expect(1, &["step 99.", "n > 9"]).stderr;
    assert!(!said.contains("step 0.") && said.find("step 99.") < said.find("p: stop"), "{said}");
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_closed_standard_output_is_a_failed_write() {
    let folder = Folder::with(&[("in.mir", INPUT)]);
    let run = |arguments: &str| {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &format!("\"$0\" {arguments} >&-"), env!("CARGO_BIN_EXE_ruleng")]);
        crate::folder::Ran::from(shell.current_dir(folder.path()).output().unwrap())
    };
    run("print in.mir").expect(2, &["cannot write standard output"]);
    run("--help").expect(2, &["cannot write standard output"]);
    run("print in.mir -o out.mir").expect(0, &[]);
}
