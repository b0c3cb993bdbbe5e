//! The short cuts of the reader and the printer must agree with the long ways.

use super::{X86, reprint};
use crate::mir::push_number;

const BODY: &str = "  bb.0:
    %0:gr64 = MOV64rm $rsp, 1, $noreg, 1234567, $noreg :: (load (s64))
    undef %1.sub_32bit:gr64 = MOV32ri 12345678
    dead renamable $eax = COPY killed %1.sub_32bit, implicit-def dead $eflags, implicit killed %0
    KILL 0, 007, %1:gr64, undef $noreg, implicit-def %0
";

#[test]
fn a_line_means_the_same_near_the_end_of_the_body_as_far_from_it() {
    let read = |body: &str, padding: usize| {
        let registers = "registers:\n  - { id: 0, class: gr64 }\n  - { id: 1, class: gr64 }";
        let text = format!("name: f\n{registers}\nbody: |\n{body}  ;{}\n...\n", " ".repeat(padding));
        reprint(X86, &text).map_err(|error| error.to_string())
    };
    for line in BODY.lines().skip(1) {
        for at in 4..line.len() {
            for other in ["", " ", ",", ":", ".", "(", "0", "x", "-", "é", ";", "\r"] {
                let body = format!("  bb.0:\n{line}\n{}{other}{}\n", &line[..at], &line[at + 1..]);
                assert_eq!(read(&body, 0), read(&body, 200), "{body}");
            }
        }
    }
}

#[test]
fn a_line_means_the_same_after_another_of_its_opcode() {
    let lines = [
        "%0:gr32 = ADD32rr %0, %1, implicit-def $eflags",
        "%0:gr32 = ADD32rr %0(tied-def 0), %1, implicit-def $eflags",
        "%0:gr32 = ADD32rr %0, implicit-def $eflags, %1",
        "%0:gr32 = ADD32rr implicit-def $eflags, %0, @g",
        "%0:gr32 = ADD32rr %0, implicit-def $eflags, @g",
        "implicit-def $eflags = ADD32rr def %0, %0, %1",
        "%0:gr32 = SUBREG_TO_REG 0, %1, 1",
        "DBG_VALUE debug-use %0, $noreg",
    ];
    let print = |first: &str, second: &str| {
        let registers = "registers:\n  - { id: 0, class: gr32 }\n  - { id: 1, class: gr32 }";
        let body = format!("  bb.0:\n    %0 = KILL\n    {first}\n    {second}\n  ;{:200}\n", "");
        let text = format!("name: f\nhasEHContTarget: false\n{registers}\nbody: |\n{body}...\n");
        reprint(X86, &text).unwrap().lines().nth_back(1).unwrap().trim().to_owned()
    };
    for second in lines {
        let alone = print("", second);
        lines.iter().for_each(|first| assert_eq!(print(first, second), alone, "after {first}"));
    }
    assert_eq!(print(lines[0], lines[2]), "%0:gr32 = ADD32rr %0, %1:gr32, implicit-def $eflags");
}

#[test]
fn a_named_register_changes_how_no_other_is_printed() {
    let print = |more| reprint(X86, &format!("name: f\nbody: |\n{BODY}{more}...\n")).unwrap();
    let named = "    %a:gr8 = IMPLICIT_DEF\n";
    assert_eq!(print(named).replace(named, ""), print(""));
}

#[test]
fn numbers_are_written_in_full() {
    for number in (0..11_000).chain([u32::MAX]) {
        let mut text = "é".to_owned();
        push_number(&mut text, number);
        assert_eq!(text, format!("é{number}"));
    }
}

#[test]
fn a_register_is_listed_alike_in_the_layout_of_llc_and_in_another() {
    let read = |hint: &str, gap: &str| {
        let entry =
            |id| format!("  - {{ id: {id}, class: gr64,{gap}preferred-register: '{hint}', flags: [  ] }}\n");
        reprint(X86, &format!("name: f\nregisters:\n{}{}body: |\n{BODY}...\n", entry(1), entry(0))).unwrap()
    };
    for hint in ["", "$rax", "$", "%0", "$rax ", "$r''x"] {
        assert_eq!(read(hint, " "), read(hint, "  "));
    }
    assert!(read("$rax", " ").contains("{ id: 1, class: gr64, preferred-register: '$rax', flags: [  ] }"));
}
