//! `ruleng test`, and the commands that list and start things.

use crate::apply::{INPUT, RELOAD, REMOVE_UNUSED};
use crate::folder::Folder;

#[test]
fn a_result_fails_until_it_is_accepted() {
    let rules = format!("{REMOVE_UNUSED}rule idle {{ do }}");
    let folder = Folder::with(&[("tests/tidy/a.mir", INPUT), ("tidy.rules", &rules)]);
    let new = folder.run("test tests");
    assert!(
        new.status == Some(1) && new.stdout.contains("never fired: idle (tidy.rules:9)"),
        "{}",
        new.stdout
    );
    let pending = folder.read("tests/tidy/a.snap.new");
    folder.run("test tests --accept").expect(0, &[]);
    assert_eq!(folder.read("tests/tidy/a.snap"), pending);
    assert!(!folder.path().join("tests/tidy/a.snap.new").exists());
    assert!(folder.run("test tests").expect(0, &[]).stdout.ends_with("1 passed, 0 failed\n"));

    folder.write("tidy.rules", "language 1\npass tidy { }");
    let changed = folder.run("test tests --review");
    assert!(
        changed.status == Some(1) && changed.stdout.contains("\n+    dead %0:gr32 = COPY"),
        "{}",
        changed.stdout
    );
    assert_eq!(folder.read("tests/tidy/a.snap"), pending);
}

#[test]
fn a_case_gets_the_pass_of_its_folder_however_that_is_named() {
    let folder = Folder::with(&[
        ("tests/tidy up/a.mir", INPUT),
        ("tests/tidy up.rules", REMOVE_UNUSED),
        ("tests/tidy up/below/keep", ""),
        ("other/tidy up.rules", "language 1\npass idle { }"),
    ]);
    folder.run("test tests --accept").expect(0, &[]);
    for (from, path) in [("tests/tidy up/below", ".."), ("other", "../tests")] {
        let ran =
            folder.command(&format!("test {path}")).current_dir(folder.path().join(from)).output().unwrap();
        assert!(ran.status.success(), "{ran:?}");
    }
    folder.run("test nowhere").expect(2, &["cannot read nowhere"]);
}

#[test]
fn errors_and_leftovers_are_pointed_out() {
    let refusing = "language 1\npass p { require false else \"not today\" }";
    let folder = Folder::with(&[("p/a.mir", INPUT), ("p/b.mir", INPUT), ("p.rules", refusing)]);
    assert!(folder.run("test").stdout.contains("(the result is an error: p: not today)"));

    std::fs::remove_file(folder.path().join("p/a.mir")).unwrap();
    folder.write("p.rules", "language 1\npass p {");
    assert!(folder.run("test").stdout.contains("has no case: ./p/a.snap.new"));
    assert!(!folder.path().join("p/b.snap.new").exists());
}

#[test]
fn only_a_refusal_can_become_an_error_in_a_snapshot() {
    let run = |body: &str, case: &str| {
        let rules = format!("language 1\npass p {{ {body} }}");
        let folder = Folder::with(&[("p/a.mir", case), ("p.rules", &rules)]);
        (folder.run("test --accept"), folder)
    };
    for refusal in ["refuse(entry(), \"no\")", "ensure false else \"no\""] {
        run(refusal, INPUT).0.expect(0, &["p.rules:2:"]);
    }
    let (ran, folder) = run("let _b = previous(entry())!", INPUT);
    assert!(ran.status == Some(1) && ran.stderr.contains("p.rules:2:"), "{}", ran.stderr);
    assert!(!folder.path().join("p/a.snap").exists());
    folder.write("p/a.snap", "---\nsource: ruleng test\n---\n# error: this value is missing\n");
    folder.run("test").expect(0, &[]);

    let (ran, _) = run("", &INPUT.replace("COPY", "COPY ,"));
    assert!(ran.status == Some(1) && ran.stderr.contains("p/a.mir:"), "{}", ran.stderr);
}

#[test]
fn a_rule_has_fired_wherever_it_did() {
    let rules =
        "language 1\nparam fails: bool = true\nrule busy(b: block) { where fails do }\nrule idle { do }
pass p { each busy in blocks()\nensure not fails else \"no\" }";
    let quiet = format!("# PASSES: p\n# SET: fails=false\n{INPUT}");
    let folder = Folder::with(&[("t/a.mir", INPUT), ("t/b.mir", &quiet), ("p.rules", rules)]);
    for cases in ["t/a.mir", "t"] {
        let ran = folder.run(&format!("test {cases} --rules t/../p.rules --accept")).expect(0, &[]);
        let idle: Vec<_> = ran.stdout.lines().filter(|line| line.starts_with("never fired")).collect();
        assert_eq!(idle, ["never fired: idle (t/../p.rules:4)"]);
    }
}

#[test]
fn slips_in_the_setting_up_are_pointed_out() {
    let case = format!("# PASSES: coalesce\n# validate: no\n{}", INPUT.replace("RET64", "NOOP 1\n    RET64"));
    let folder = Folder::with(&[("a.mir", &case), ("b.snap", INPUT)]);
    let ran = folder.run("test --accept").expect(0, &["did you mean `# VALIDATE:`?"]);
    assert!(ran.stdout.contains("a.mir (the input is not valid"), "{}", ran.stdout);
    folder.run("test --rules nowhere.rules").expect(0, &["`--rules` cannot be used", "nowhere.rules"]);
    folder.run("test b.snap --rules coalesce --accept").expect(2, &["the name of a snapshot"]);
    assert_eq!(folder.read("b.snap"), INPUT);
}

#[test]
fn a_wrong_result_cannot_be_accepted() {
    let folder =
        Folder::with(&[("a.mir", &format!("# PASSES: p\n# SET: wrong-at=6\n{INPUT}")), ("p.rules", RELOAD)]);
    let ran = folder.run("test --accept");
    assert!(ran.status == Some(1) && ran.stderr.contains("changed what `f` computes"), "{}", ran.stderr);
    assert!(!folder.path().join("a.snap").exists());
}

#[test]
fn the_projects_snapshots_have_the_same_format() {
    let case = |name: &str| {
        std::fs::read_to_string(format!("{}/snapshots/sgpr-spill/{name}", env!("CARGO_MANIFEST_DIR")))
            .unwrap()
    };
    for name in ["physical-lanes", "virtual-sgpr-refused"] {
        let [input, snapshot] = ["mir", "snap"].map(|extension| case(&format!("{name}.{extension}")));
        Folder::with(&[("sgpr-spill/a.mir", &input), ("sgpr-spill/a.snap", &snapshot)])
            .run("test")
            .expect(0, &[]);
    }
}

#[test]
fn starting_points_overwrite_nothing() {
    let folder = Folder::with(&[]);
    for command in
        ["test t --init", "target new a.ron --extends gfx908", "target new b.ron --triple aarch64-linux"]
    {
        folder.run(command).expect(0, &[]);
        folder.run(command).expect(2, &["exists already"]);
    }
    assert!(
        folder.read("t/Cargo.toml").contains("insta") && folder.read("importer/import").contains("--machine")
    );
    assert!(folder.run("target show a.ron wave_size").expect(0, &[]).stdout.contains("64"));
    folder.run("target show a.ron wave_sise").expect(2, &["did you mean `wave_size`?"]);
}

#[test]
fn a_shipped_pass_can_be_copied_and_run() {
    let folder = Folder::with(&[("in.mir", INPUT)]);
    assert!(folder.run("rules list").stdout.lines().any(|line| line.starts_with("coalesce ")));
    folder.write("mine.rules", &folder.run("rules show coalesce").expect(0, &[]).stdout);
    assert_eq!(
        folder.run("apply mine.rules in.mir").expect(0, &[]).stdout,
        folder.run("apply coalesce in.mir").stdout
    );
    assert!(folder.run("completions bash").expect(0, &[]).stdout.contains("--in-place"));
}

#[test]
fn check_finds_contradictions_in_a_target() {
    let target = r#"(version: 1, family: "toy",
        subregs: [(name: "lo", lanes: 0x1, bits: (0, 32)), (name: "hi", lanes: 0x2, bits: (32, 32))],
        registers: [(name: "r{0}", count: 2), (name: "pair", parts: {"lo": "r0", "hi": "r1"})],
        classes: [(name: "wide", bits: 64, members: ["pair"])])"#;
    let check = |old, new| Folder::with(&[("t.ron", &target.replace(old, new))]).run("check t.ron");
    assert_eq!(check("toy", "game").expect(0, &[]).stderr, "");
    check("0x2", "0x3").expect(2, &["t.ron:2:", "share a lane but do not overlap"]);
    check("bits: 64", "bits: 32").expect(2, &["t.ron:4:", "beyond the class's `bits`"]);
    check("[\"pair\"]", "[\"pair\", \"r0\"]").expect(2, &["differ in width"]);
    check("[\"pair\"]", "[\"pear\"]").expect(2, &["t.ron:4:", "`pair`"]);
}

#[test]
fn check_shows_where_a_fact_is_wrong() {
    for (fact, place) in [
        (r#""commutes": [(opcode: "ADD32rr", becomes: "ADD32rrr", first: 1, second: 2)]"#, "t.ron:2:43"),
        (r#""llc_cut_flags": "-O2""#, "t.ron:2:1"),
        (r#""attached_passes": 3"#, "t.ron:2:1"),
    ] {
        let target = format!("(version: 1, extends: \"x86-64\", facts: {{\n{fact}}})");
        Folder::with(&[("t.ron", &target)]).run("check t.ron").expect(2, &[place]);
    }
    let folder =
        Folder::with(&[("t.ron", "(version: 1, extends: \"x86-64\", facts: {\n\"probe_bound\": \"r99\"})")]);
    folder.run("check frame-lowering --target t.ron").expect(2, &["t.ron:2:16", "x86-probes.rules"]);
    folder.run("target new n.ron --extends x86-64@16").expect(2, &["cannot be extended"]);
}

#[test]
fn a_wrong_line_of_a_case_is_shown() {
    let run = |line| {
        let case = format!("# PASSES: coalesce\n{line}\n{INPUT}");
        Folder::with(&[("a.mir", &case)]).run("test --accept").stderr
    };
    assert!(run("# SET: rounds").contains("a.mir:2:8") && run("# VALIDATE: off").contains("a.mir:2:13"));
}

#[test]
fn a_case_can_go_without_validation() {
    let case = format!("#PASSES: p\n#\tSET: wrong-at=6\n  #  VALIDATE: no\n{INPUT}");
    Folder::with(&[("a.mir", &case), ("p.rules", RELOAD)]).run("test --accept").expect(0, &[]);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_case_is_a_case_of_its_own() {
    let case = "# TARGET: x86-64\nname: f\nbody: |\n  bb.0:\n    RET64\n";
    let folder = Folder::with(&[("t/coalesce/a.mir", case), ("t/two-address/note", "")]);
    for (name, to) in [("t/two-address/a.mir", "../coalesce/a.mir"), ("t/coalesce/up", "..")] {
        std::os::unix::fs::symlink(to, folder.path().join(name)).unwrap();
    }
    let ran = folder.run("test t --accept").expect(0, &[]);
    assert!((ran.stdout + &ran.stderr).contains("2 passed"));
}

#[test]
fn a_later_refusal_hides_no_failed_check() {
    let case = format!("# PASSES: p stop\n# SET: wrong-at=6\n{INPUT}");
    let stop = "language 1\npass stop { require false else \"no\" }";
    let folder = Folder::with(&[("a.mir", &case), ("p.rules", RELOAD), ("stop.rules", stop)]);
    assert_eq!(folder.run("test --accept").status, Some(1));
}

#[test]
fn other_commands_take_the_target_of_a_case() {
    let case = |target| {
        format!("\n# PASSES: p\n#  TARGET: {target}\nname: f\nbody: |\n  bb.0:\n    %0:mine = COPY $eax\n")
    };
    let target = r#"(version: 1, extends: "x86-64", classes: [(name: "mine", bits: 32, members: ["eax"])])"#;
    let folder = Folder::with(&[
        ("t/mine.ron", target),
        ("t/p/file.mir", &case("mine.ron")),
        ("t/p/shipped.mir", &case("hexagon-hvx")),
        ("t/p/missing.mir", &case("body:\n# TARGET: gone.ron")),
        ("t/p/release.mir", &case("mine.ron@7")),
        ("t/p/filecheck.mir", &case("body:").replace("mine", "gr32")),
    ]);
    folder.run("print t/p/file.mir").expect(0, &[]);
    folder.run("print t/p/file.mir --target x86-64").expect(2, &["`mine`"]);
    folder.run("print t/p/shipped.mir").expect(2, &["hexagon-hvx"]);
    folder.run("print t/p/missing.mir").expect(2, &["gone.ron", "missing.mir:4:11"]);
    folder.run("print t/p/release.mir").expect(2, &["no separate tables for LLVM 7"]);
    folder.run("apply coalesce t/p/file.mir --report t/mine.ron").expect(2, &["the report would replace"]);
    assert!(!folder.run("print t/p/filecheck.mir").expect(0, &[]).stderr.contains("warning"));
}

#[test]
fn test_and_print_agree_on_a_line_that_names_a_target() {
    let run = |lines: &str| {
        let case = format!("# PASSES: coalesce\n{lines}\nname: f\nbody: |\n  bb.0:\n    RET64\n");
        let target = r#"(version: 1, extends: "x86-64", releases: {16: "x86/releases/16.ron"})"#;
        let folder = Folder::with(&[("t/p/a.mir", &case), ("t/mine.ron", target), ("t/p/x86-64", "other")]);
        ["print t/p/a.mir", "test t --accept"].map(|command| folder.run(command))
    };
    let padding = format!("# {}\n# TARGET: x86-64@16", "-".repeat(4096 - 40));
    for lines in ["# TARGET: mine.ron@16", "# TARGET: body:\n# TARGET: x86-64", &padding] {
        _ = run(lines).map(|ran| ran.expect(0, &[]));
    }
    for slip in ["x68-64", "'x86-64'", "x86-64 # ours"] {
        let [print, test] = run(&format!("# TARGET: {slip}"));
        print.expect(0, &["a.mir:2:11", "did you mean `# TARGET: x86-64`"]);
        assert!(test.status != Some(0) && test.stderr.contains("a.mir:2:11"), "{}", test.stderr);
    }
}

#[test]
fn a_new_extension_names_its_base_from_its_own_folder() {
    let base = r#"(version: 1, extends: "x86-64")"#;
    let folder = Folder::with(&[("a/it's.ron", base), ("b/other", "")]);
    for (file, base) in [("a/near.ron", "./it's.ron"), ("b/far.ron", "../a/it's.ron")] {
        folder.run(&format!("target new {file} --extends a/it's.ron")).expect(0, &[]);
        assert!(folder.read(file).contains(&format!("extends: \"{base}\"")), "{}", folder.read(file));
        folder.run(&format!("check {file}")).expect(0, &[]);
    }
    folder.run("target new my.v2 --extends x86-64").expect(0, &["my.ron"]);
}
