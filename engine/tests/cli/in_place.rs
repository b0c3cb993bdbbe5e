//! `apply --in-place`.

use crate::apply::{INPUT, REMOVE_UNUSED};
use crate::folder::Folder;

const WRITTEN: &str = "\u{feff}# RUN: llc -mtriple=x86_64 -mcpu=x86-64 %s
---
name:   f    # the function
tracksRegLiveness: true
body: |
    ; CHECK-LABEL: name: f
    bb.0:
        liveins: $edi,  $esi

        ; CHECK-NOT: $edi
        %0:gr32 = COPY $edi ; unused
        %1:gr32   =   COPY $esi
        TEST32rr %1, %1, implicit-def $eflags
        JCC_1 %bb.2, 4, implicit $eflags
    bb.1:
        NOOP
    bb.2:
        RET64
        ; the end
...
# last words
";

fn rewritten(rules: &str, input: &str) -> String {
    let folder = Folder::with(&[("in.mir", input), ("p.rules", rules)]);
    folder.run("apply p.rules in.mir --in-place").expect(0, &[]);
    folder.read("in.mir")
}

#[test]
fn only_the_edited_lines_change() {
    let expected = WRITTEN.replace("%0:gr32 = COPY $edi ; unused", "; unused");
    assert_eq!(rewritten(REMOVE_UNUSED, WRITTEN), expected);
    assert_eq!(rewritten(REMOVE_UNUSED, &WRITTEN.replace('\n', "\r\n")), expected.replace('\n', "\r\n"));
    assert_eq!(rewritten("language 1\npass idle { }", WRITTEN), WRITTEN);
    let quoted = |text: &str| text.replace("body:", "\"body\":");
    assert_eq!(rewritten(REMOVE_UNUSED, &quoted(WRITTEN)), quoted(&expected));
}

#[test]
fn a_flag_that_is_no_longer_true_goes() {
    let input = WRITTEN.replace("TEST32rr %1", "TEST32rr killed %1");
    let rules =
        "language 1\npass p { insert(after(instructions(NOOP)[0]), `$eax = COPY ?(registers()[1])`) }";
    assert_eq!(
        rewritten(rules, &input),
        WRITTEN.replace("NOOP\n", "NOOP\n        dead $eax = COPY killed %1\n")
    );
}

#[test]
fn successors_are_written_once_they_cannot_be_inferred() {
    let output = rewritten("language 1\npass p { let b = blocks()\nmove_block(b[2], b[0]) }", WRITTEN);
    let folder = Folder::with(&[("in.mir", &output)]);
    let printed = folder.run("print in.mir").expect(0, &[]).stdout;
    assert!(printed.contains("bb.1:\n    successors: %bb.2("), "{output}");
    assert_eq!(output.matches(';').count(), WRITTEN.matches(';').count());
}

#[test]
fn one_bad_file_keeps_the_whole_folder_as_it_was() {
    let folder = Folder::with(&[
        ("t/a.mir", INPUT),
        ("t/deep/b.mir", "name: ["),
        ("t/notes.txt", ""),
        ("p.rules", REMOVE_UNUSED),
    ]);
    folder.run("apply p.rules t --in-place").expect(2, &["b.mir", "no file was changed"]);
    assert_eq!(folder.read("t/a.mir"), INPUT);
    folder.run("apply p.rules t --in-place --keep-going").expect(2, &["rewrote 1 of 2 files"]);
    assert_eq!(folder.read("t/a.mir"), INPUT.replace("    %0:gr32 = COPY $edi\n", ""));
}

#[test]
fn no_comment_goes_with_its_line() {
    for (line, left) in [
        (
            "%0:gr32 = COPY /* one */ $edi /* a; b */ ; two",
            "; /* one */\n        ; /* a; b */\n        ; two",
        ),
        ("%0:gr32 = COPY $edi ; it's \"so", "; it's \"so"),
        ("/* alone */\n        %0:gr32 = COPY $edi", "/* alone */"),
    ] {
        let [input, expected] = [line, left].map(|it| WRITTEN.replace("%0:gr32 = COPY $edi ; unused", it));
        assert_eq!(rewritten(REMOVE_UNUSED, &input), expected);
    }
    let erase = "language 1\npass p { for i in instructions(INLINEASM) { erase(i) } }";
    let input = WRITTEN.replace("NOOP", "INLINEASM &\"it's; /* x */\", 1 /* sideeffect attdialect */ ; mine");
    assert_eq!(rewritten(erase, &input), WRITTEN.replace("NOOP", "; mine"));
}

#[cfg(unix)]
#[test]
fn a_file_is_rewritten_once_however_many_links_lead_to_it() {
    let folder = Folder::with(&[("d/in.mir", INPUT), ("p.rules", REMOVE_UNUSED)]);
    for (name, to) in [("d/a", "."), ("d/b", "."), ("d/c", ".."), ("d/twin.mir", "in.mir")] {
        std::os::unix::fs::symlink(to, folder.path().join(name)).unwrap();
    }
    folder.run("apply p.rules d d/in.mir --in-place").expect(0, &["rewrote 1 of 1 files"]);
}

#[test]
fn a_class_that_only_the_list_gives_is_written() {
    let input = WRITTEN
        .replace("body:", "registers:\n  - { id: 0, class: gr32 }\nbody:")
        .replace("%0:gr32 = COPY $edi", "INLINEASM &\"\", 1, 10, def %0");
    let output = rewritten("language 1\npass p { set_class(registers()[0], %class.gr32_nosp) }", &input);
    assert_eq!(output, input.replace("class: gr32", "class: gr32_nosp"));
}

#[test]
fn a_flag_of_a_register_is_written_too() {
    let mark = "language 1\npass p { add_flag(registers()[1], \"MARK\") }";
    let listed = WRITTEN.replace("body:", "registers:\n  - { id: 1, class: gr32 }\nbody:");
    for input in [WRITTEN, &listed] {
        let output = rewritten(mark, input);
        assert!(output.contains("- { id: 1, class: gr32, flags: [ MARK ] }"), "{output}");
    }
}

#[test]
fn only_one_of_the_files_need_have_the_function() {
    let other = INPUT.replace("name: f", "name: g");
    let folder = Folder::with(&[("f.mir", INPUT), ("g.mir", &other), ("p.rules", REMOVE_UNUSED)]);
    let run = |names: &str| folder.run(&format!("apply p.rules f.mir g.mir --in-place --function {names}"));
    run("g --function h").expect(2, &["none of the files has a function `h`"]);
    assert_eq!(folder.read("g.mir"), other);
    run("g").expect(0, &["rewrote 1 of 2"]);
    assert!(folder.read("f.mir") == INPUT && !folder.read("g.mir").contains("COPY $edi"));
}

#[test]
fn the_list_of_registers_goes_with_the_last_of_them_if_the_pass_says_so() {
    let input = "# TARGET: x86-64\n---\nname: f\nregisters:\n  - { id: 0, class: gr32 }\nbody: |\n  bb.0:\n    %0 = MOV32ri 1\n    RET64\n...\n";
    let rules = "language 1\npass p { erase(instructions()[0])\nset_property(\"noVRegs\", true) }";
    let text = rewritten(rules, input);
    assert!(text.contains("noVRegs") && !text.contains("id: 0"), "{text}");
}

#[test]
fn a_change_to_one_line_of_a_header_leaves_the_others() {
    let written = WRITTEN.replace(
        "    bb.0:\n",
        "    bb.0:\n        successors:  %bb.2, %bb.1 ; both\n        ; CHECK: liveins\n",
    );
    let rules = "language 1\npass more { add_live_in(entry(), $edx)\n for b in skip(blocks(), 2) { add_live_in(b, $edx) } }";
    let expected = written
        .replace("$edi,  $esi", "$edi, $esi, $edx")
        .replace("    bb.2:\n", "    bb.2:\n        liveins: $edx\n");
    assert_eq!(rewritten(rules, &written), expected);
}
