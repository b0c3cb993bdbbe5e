//! What a pass spells out for the function, and how the function is spelt for a pass.

use super::{LOOP, analysed_after, apply};
use crate::limits::YAML_NESTING;
use crate::mir::{function_text, testing};

const HEADER: &str = "name: f
liveins: [{ reg: '$edi' }, { reg: '$esi' }]
stack: [{ id: 0, size: 8 }]
body: |
  bb.0:
    RET64 0
";

/// The whole function, as it is read back after these statements.
fn after(statements: &str) -> Result<String, String> {
    let rules = format!(
        "debug action locate(at: text) {{ set_location(instructions()[0], at) }}\npass p {{ {statements} }}"
    );
    let (code, _) = analysed_after(&rules, HEADER).map_err(|error| error.message().to_owned())?;
    let (target, function) = testing::function("x86-64", &function_text(code.function(), code.target()));
    Ok(function_text(&function, &target))
}

#[test]
fn a_text_that_is_no_mir_is_refused() {
    for (statement, cause) in [
        (r#"set_memory(instructions()[0], ["x"])"#, "`x` is no memory operand: expected a memory operand"),
        (r#"set_memory(instructions()[0], ["(load (s8)) }"])"#, "expected the end of the memory operand"),
        (r#"insert(end(entry()), `NOOP :: ?("(load")`)"#, "this bracket is never closed"),
        (r#"locate("7")"#, "`7` is no source location: expected metadata"),
        (r#"set_attribute(entry(), "align", "16)")"#, "`align 16)` is no attribute of a block"),
        (r#"set_attribute(entry(), "a\nb", "")"#, "is no attribute of a block"),
    ] {
        let error = after(statement).unwrap_err();
        assert!(error.contains(cause), "{statement}: {error}");
    }
}

#[test]
fn a_text_may_hold_several_items() {
    let text = after(
        r#"set_memory(instructions()[0], ["(load  (s8)),(store (s8))"])
        set_attribute(entry(), "align", "16, landing-pad")
        locate(" !7")"#,
    );
    let expected =
        "bb.0 (align 16, landing-pad):\n    RET64 0, debug-location !7 :: (load (s8)), (store (s8))\n";
    assert!(text.as_ref().unwrap().contains(expected), "{text:?}");
}

#[test]
fn a_number_in_a_path_sets_an_item_of_a_list() {
    let text = after(
        r#"set_property("liveins.0.reg", $edx)
        set_property("liveins.2.reg", $ecx)
        set_property("calleeSavedRegisters.0", $rbx)"#,
    );
    let expected = "liveins:\n  - { reg: '$edx' }\n  - { reg: '$esi' }\n  - { reg: '$ecx' }\ncalleeSavedRegisters: [ '$rbx' ]\n";
    assert!(text.as_ref().unwrap().contains(expected), "{text:?}");
}

#[test]
fn a_property_that_would_be_lost_or_not_read_is_refused() {
    for (statement, cause) in [
        (r#"set_property("liveins.3.reg", $ecx)"#, "a list of 2 has no place `3`"),
        (r#"set_property("liveins.reg", $ecx)"#, "a list of 2 has no place `reg`"),
        (r#"set_property("liveins.0.reg", "x")"#, "in `liveins`: "),
        (r#"set_property("calleeSavedRegisters", $rbx)"#, "in `calleeSavedRegisters`: expected a list"),
        (r#"set_property("name", "g")"#, "`name` is no property"),
        (r#"set_property("stack.0.size", 4)"#, "`stack` is no property"),
        (r#"set_property("jumpTable", ["entries": [1]])"#, "`jumpTable.entries` is no property"),
        (r#"set_property("frameInfo.savePoint", "%bb.9")"#, "there is no block %bb.9"),
        (r#"set_property(slots()[0], "id", 1)"#, "cannot be `id`"),
        (r#"new_slot(["id": 1])"#, "cannot be `id`"),
        (r#"new_slot(["size": -1])"#, "`size` must be a number that is not negative"),
        (r#"set_property(slots()[0], "offset", "far")"#, "`offset` must be a number"),
        (r#"set_property("frameInfo", 3)"#, "`frameInfo` must be a map"),
        (r#"set_property("frameInfo", ["hasCalls": 2])"#, "`hasCalls` must be `true` or `false`"),
        (r#"set_property("isSSA.x", true)"#, "`isSSA` must be `true` or `false`"),
        (r#"set_property("tracksDebugUserValues", 2)"#, "must be `true` or `false`"),
        (r#"set_attribute(entry(), "align", "0")"#, "`align` must be a power of two"),
        (r#"set_attribute(entry(), "align", "3")"#, "`align` must be a power of two"),
    ] {
        let error = after(statement).unwrap_err();
        assert!(error.contains(cause), "{statement}: {error}");
    }
}

#[test]
fn a_key_that_llc_lacks_gets_one_warning() {
    for (statement, key) in [
        (r#"for n in 0..2 { set_property("frameInfo.stacksize", n) }"#, "stacksize"),
        (r#"for n in 0..2 { set_property(slots()[0], "colour", n) }"#, "colour"),
        (r#"set_property("isFine", true)"#, "isFine"),
        (r#"set_attribute(entry(), "cold", "")"#, "cold"),
    ] {
        let (_, run) = apply(&format!("pass p {{ {statement} }}"), HEADER).unwrap();
        let messages: Vec<_> = run.messages.iter().map(|it| it.message()).collect();
        assert_eq!(messages, [format!("llc will not read `{key}`")]);
    }
}

#[test]
fn a_path_counts_towards_the_limit_on_nesting() {
    for subject in ["", "slots()[0], "] {
        let set = |depth| after(&format!(r#"set_property({subject}"{}", 1)"#, vec!["a"; depth].join(".")));
        let refusal = (YAML_NESTING.get() - 4..).find_map(|depth| set(depth).err()).unwrap();
        assert!(refusal.contains("YAML may nest at most") && set(YAML_NESTING.get() - 4).is_ok());
    }
}

#[test]
fn the_text_of_an_instruction_tells_nothing_of_debug_information() {
    let mir = LOOP.replace("MOV32ri 7", "MOV32ri 7, debug-instr-number 1, debug-location !7");
    let (_, run) = apply(r#"pass p { warn(entry(), "{instructions()[1]}") }"#, &mir).unwrap();
    assert_eq!(run.messages[0].message(), "p: %1:gr32 = MOV32ri 7");
}
