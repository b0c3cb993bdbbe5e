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
