use super::{X86, assert_has, reprint};

pub const CLEAN: &str = "--- |
  define void @f() {
    ret void
  }
  \n  !0 = !{!\"a;b\"}
...
---
name:            f
hasEHContTarget: false
registers:
  - { id: 0, class: gr32, preferred-register: '', flags: [  ] }
  - { id: 1, class: gr32_norex_nosp, preferred-register: '$eax', flags: [  ] }
liveins:
  - { reg: '$edi', virtual-reg: '%0' }
calleeSavedRegisters: [ '$rbx', '$rbp' ]
frameInfo:
  savePoint:
    - point:           '%bb.0'
      registers:       []
stack:
  - { id: 0, name: 'it''s', type: default, offset: -8, size: 4, alignment: 4, \n      stack-id: default }
machineFunctionInfo: {}
body:             |
  bb.0:
    liveins: $edi
  \n    %0:gr32 = COPY $edi
    RET 0
...
";

#[test]
fn llcs_layout_is_kept() {
    assert_eq!(reprint(X86, CLEAN).unwrap(), CLEAN);
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    for text in [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', " \t\n"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.trim_end_matches("\n...\n").to_owned(),
        CLEAN.replace("...\n---\n", ""),
        format!("# é\n{}# end\n", CLEAN.replace('\n', "\n# note\n")),
        CLEAN
            .replace("ret void", "ret void ; CHECK: x\n  ; CHECK: y")
            .replace("RET 0", "RET 0 ; é\n  ; CHECK: z"),
        CLEAN.replace("name:            f", "\"name\":\t\"\\x66\" # the name"),
        CLEAN.replace("\n  - {", "\n- {").replace("'$edi'", "\"$edi\""),
        CLEAN.replace("{ reg: '$edi', virtual-reg: '%0' }", "reg: $edi\n    virtual-reg: '%0'"),
        CLEAN.replace(" [ '$rbx', '$rbp' ]", "\n  - $rbx\n  - $rbp").replace(" {}", ""),
        CLEAN.replace("\n    RET", "\n  \tRET").replace("body:             |", "body: |-"),
        CLEAN.replace("Info: {}", "Info: null").replace("     []", " ~"),
        CLEAN.replace("id: 0", "id: !!int '0'").replace("name:            f", "name: !!str |-\n  f"),
        CLEAN
            .replace("---\n", "--- !!map\n")
            .replace(" [ '$rbx', '$rbp' ]", " !!seq # tag\n  - $rbx\n  - $rbp"),
        CLEAN.replace("id: 0", "id: !!int\n          0").replace("     []", " !!null"),
        CLEAN.replace("id: 0", "\"id\": ! \"0\"").replace("name:            f", "name: ! |-\n  f"),
        CLEAN
            .replace("--- |", "--- ! |")
            .replace("---\n", "--- !\n")
            .replace("name:            f", "name: !\n  f"),
        CLEAN.replace("id: 0", "!!str id: !\t0").replace("name:            f", "! name: f"),
        CLEAN.replace("'%bb.0'", ">-\n        %bb.0"),
        CLEAN.split("body:").next().unwrap().to_owned()
            + "body: \"bb.0:\\n liveins: $edi\\n\\\n  %0 = COPY\n  $edi\\nRET 0\"\n",
    ] {
        assert_eq!(reprint(X86, &text).unwrap_or_else(|error| panic!("{error}")), CLEAN, "{text}");
    }
}

#[test]
fn a_function_may_be_one_flow_map() {
    let text =
        reprint(X86, "{\"name\": \"é\", \"frameInfo\": {\"stackSize\":8}, \"body\": \"bb.0:\\n RET64\"}")
            .unwrap();
    assert_eq!(
        text,
        "---\nname:            \"é\"\nframeInfo:\n  stackSize:       8\nbody:             |\n  bb.0:\n    RET64\n...\n"
    );
}

#[test]
fn names_need_not_be_ascii() {
    let text = "name: 'null'\nstack: [ { id: 0, name: größe }, { id: 1, name: 'a, b' } ]\nbody: |
  bb.0.übrig:
    %zähler:gr8 = KILL %stack.0.größe, %stack.1.a, b, 1, %bb.0.übrig\n...\n";
    let printed = reprint(X86, text).unwrap();
    assert_has(&printed, "  bb.0 (%ir-block.\"übrig\"):");
    assert_has(&printed, "    %zähler:gr8 = KILL %stack.0, %stack.1, 1, %bb.0\n");
    assert_eq!(reprint(X86, &printed).unwrap(), printed);
}

#[test]
fn what_is_hard_to_see_is_named() {
    for (text, cause) in [
        (CLEAN.replace(" = COPY", "\u{a0}= COPY"), "no-break"),
        (CLEAN.replace("Target: false", "Target: \u{a0}false"), "no-break"),
        (CLEAN.replace("'%0'", "‘%0’"), "typographic quote"),
        (CLEAN.replace("...\n---", "...\n\u{feff}---"), "byte-order mark"),
        (format!("{CLEAN}\u{1a}"), "control character"),
        (format!("# note\n{}", CLEAN.replace('\n', "\r")), "carriage return"),
        (format!("```yaml\n{CLEAN}```\n"), "Markdown"),
        (CLEAN.replace("      registers:", "\tregisters:"), "a tab"),
        ("{ ? name : f }".to_owned(), "keys after `?`"),
    ] {
        assert_has(&reprint(X86, &text).unwrap_err().to_string(), cause);
    }
}

#[test]
fn unknown_keys_pass_through() {
    assert_has(&reprint(X86, "name: f\nnovel: { a: [ 1 ] }\n...\n").unwrap(), "novel:\n  a:\n    - 1\n");
}

#[test]
fn json_writes_some_letters_as_two_escapes() {
    let named = |name| reprint(X86, &format!(r#"{{ "name": "{name}", "body": "bb.0:" }}"#));
    assert_eq!(named(r"f\ud83d\ude00").unwrap(), named("f\u{1f600}").unwrap());
    for half in [r"\ud83d", r"\ude00", r"\ud83d\u0041"] {
        assert!(named(half).unwrap_err().to_string().contains("unknown escape"));
    }
}
