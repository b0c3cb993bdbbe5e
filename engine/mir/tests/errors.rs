use super::yaml::CLEAN;
use super::{X86, assert_has, reprint};

#[track_caller]
fn check(text: &str, place: (usize, usize), parts: &[&str]) {
    let error = reprint(X86, text).unwrap_err();
    assert_eq!(error.location(), Some(("test.mir", place.0, place.1)), "{error}");
    parts.iter().for_each(|part| assert_has(&error.to_string(), part));
}

#[track_caller]
fn check_line(line: &str, column: usize, parts: &[&str]) {
    check(
        &format!("name: f\nstack: [ {{ id: 1 }} ]\nbody: |\n bb.0:\n {line}\n...\n"),
        (5, column + 1),
        parts,
    );
}

#[test]
fn wrong_names_get_the_nearest_right_one() {
    check_line("KILL $eaxx", 6, &["no register `$eaxx`", "`$eax`?"]);
    check_line("KILL eax", 6, &["`$eax`?"]);
    check_line("KILL kiled $eax", 6, &["`killed`?"]);
    check_line("frame-setpu RET64", 1, &["no flag", "`frame-setup`?"]);
    check_line("KILL %0:gr33", 9, &["no register class", "`gr32`?"]);
    check_line("KILL %0.sub_8bt:gr32", 9, &["`sub_8bit`?"]);
    check_line("KILL csr_65", 6, &["`csr_64`?"]);
    check_line("JMP_1 %bb.1", 7, &["no block `%bb.1`", "`%bb.0`?"]);
    check_line("KILL %stack.2", 6, &["`%stack.1`?"]);
    check("name: f\nliveins: [ { reg: $edii } ]\n...\n", (2, 19), &["`$edi`?"]);
}

#[test]
fn malformed_instructions_are_placed() {
    check_line("KILL %0", 6, &["`%0` is never given a class"]);
    check_line("%0:gr32 = COPY %0:gr64", 19, &["`gr32` before"]);
    check_line("$eax.sub_8bit = IMPLICIT_DEF", 1, &["physical register"]);
    check_line("$eax MOV32ri 1", 6, &["expected `=`"]);
    check_line("KILL 1 2", 8, &["expected `,`"]);
    check_line("KILL é", 6, &["expected an operand"]);
    check_line("KILL &\"a", 7, &["quote is never closed"]);
    check_line("KILL :: (load (s8)", 9, &["bracket is never closed"]);
    check_line("BUNDLE {", 8, &["bundle is never closed"]);
    check_line("KILL %const.0", 6, &["no entry 0"]);
    check_line("KILL %jump-table.0", 6, &["no entry 0"]);
    check_line("bb.0:", 1, &["defined twice"]);
}

#[test]
fn a_sigil_or_a_keyword_needs_more_whatever_ends_the_operand() {
    for ending in ["", ", 1", "; note", "/* note */", "}", ":: (load (s8))"] {
        for sigil in ['&', '@', '!'] {
            check_line(&format!("KILL {sigil}{ending}"), 7, &["expected a name or a number"]);
        }
        check_line(&format!("KILL i32{ending}"), 9, &["expected more after `i32`"]);
    }
}

#[test]
fn a_file_may_not_end_at_the_key_of_its_body() {
    check("name: f\nbody: ", (2, 6), &["the body has no blocks"]);
}

#[test]
fn limits_are_named() {
    check_line("KILL %99999999:gr32", 7, &["limit of 4194303"]);
    check_line("bb.99999999:", 4, &["limit of 2097151"]);
    check_line("KILL 18446744073709551616", 6, &["64 bits"]);
    check(&format!("name: f\nx: {}", "[".repeat(100_000)), (2, 67), &["limit of 64"]);
}

#[test]
fn a_place_far_to_the_right_is_given_without_its_line() {
    let text = format!("name: f\nbody: |\n bb.0:\n KILL {}$eaxx\n...\n", "1, ".repeat(5000));
    check(&text, (4, 15_007), &["test.mir:4:15007", "`$eax`?"]);
    assert!(reprint(X86, &text).unwrap_err().to_string().len() < 200);
}

#[test]
fn malformed_files_are_placed() {
    check("; ModuleID = 'a'\ndefine void @f() {\n", (1, 1), &["LLVM IR", "-stop-before"]);
    check("name: f\nname: g\n", (2, 1), &["given twice"]);
    check("name: f\n---\nname: f\n", (3, 7), &["defined twice"]);
    check("alignment: 4\n", (1, 1), &["`name` is missing"]);
    check("name: f\nstack: &a []\n", (2, 8), &["anchors"]);
    check("name: f\rbody: |\r", (1, 8), &["carriage return"]);
}

#[test]
fn a_file_cut_anywhere_but_after_an_instruction_is_refused() {
    let (ir_end, body) = (CLEAN.find("...").unwrap(), CLEAN.find("bb.0:\n").unwrap());
    let accepted = (1..CLEAN.len()).filter(|&end| reprint(X86, &CLEAN[..end]).is_ok());
    for kept in accepted.filter(|&end| end > "--- |".len() + 3).map(|end| CLEAN[..end].trim_end()) {
        let is_between_documents = kept.len() > ir_end && kept.ends_with(['.', '-']);
        let ends_a_line =
            ["bb.0:", "liveins:", "$edi", "$di", "RET 0", "..."].iter().any(|end| kept.ends_with(end));
        assert!(is_between_documents || (kept.len() > body && ends_a_line), "{kept}");
    }
}

#[test]
fn no_change_of_one_byte_panics_or_prints_what_cannot_be_read() {
    for at in 0..CLEAN.len() {
        for other in ["", "\n", "é", "\"", "'", "{", "(", ":", "\\", "\0", "-", "%", ","] {
            let text = format!("{}{other}{}", &CLEAN[..at], &CLEAN[at + 1..]);
            match reprint(X86, &text) {
                Ok(printed) => assert_eq!(reprint(X86, &printed).ok(), Some(printed), "{text}"),
                Err(error) => assert_has(&error.to_string(), "test.mir:"),
            }
        }
    }
}
