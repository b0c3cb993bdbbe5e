//! Functions share the YAML that they spell alike, and none may notice.

use super::{X86, assert_has, module, printed, reprint};
use crate::mir::Property;
use crate::target::Target;

const BODY: &str = "body: |\n  bb.0:\n    RET 0\n";

#[test]
fn a_function_reads_the_same_after_any_other() {
    let headers = [
        "alignment: 4\nisSSA: true\n",
        "alignment: 4\n  8\nisSSA: true\n",
        "alignment: 4\n# no\n\nisSSA: true\n",
        "alignment: 4,\nisSSA: true\n",
        "isSSA: true\nalignment: 4\n",
        "alignment: 4\nisSSA: true\nalignment: 4\n",
        "frameInfo:\n  stackSize: 8\n",
        "frameInfo:\n  stackSize: 8\n  hasCalls: true\n",
        "frameInfo:\n  savePoint: '%bb.0'\n",
        "frameInfo:\n  savePoint: '%bb.1'\n",
        "frameInfo:\n  savePoint: \"\\x25bb.1\"\n",
        "constants:\n",
        "constants:\n- id: 0\n",
        "machineFunctionInfo:\nalignment: 4\nisSSA: true\n",
        "machineFunctionInfo: 'a\nalignment: 4\nisSSA: true'\n",
        "calleeSavedRegisters: [ '$rbx' ]\n",
        "unknown: 1\n",
    ];
    let in_braces = "{\nname: f,\nalignment: 4,\nisSSA: true,\nbody: 'bb.0:'\n}\n".to_owned();
    let with_two_blocks = |header| format!("name: f\n{header}{BODY}  bb.1:\n    RET 0\n");
    let target = Target::shipped(X86).unwrap();
    for first in headers.map(with_two_blocks).into_iter().chain([in_braces]) {
        for second in headers {
            let module = || module(&format!("---\n{first}...\n---\nname: g\n{second}{BODY}...\n")).unwrap();
            let [alone, after] = [1, 0].map(|start| {
                let (module, mut warnings) = (module(), Vec::new());
                (start..1).for_each(|index| _ = module.function(index, &target, &mut Vec::new()));
                let function = module.function(1, &target, &mut warnings).map_err(|error| error.to_string());
                (function.map(|function| printed(&function, &target)), warnings.len())
            });
            assert_eq!(after, alone, "after\n{first}");
        }
    }
}

#[test]
fn an_edit_of_a_shared_setting_stays_in_its_function() {
    let function = |name| format!("---\nname: {name}\nisSSA: true\nframeInfo:\n  stackSize: 8\n{BODY}...\n");
    let (module, target) =
        (module(&(function("f") + &function("g"))).unwrap(), Target::shipped(X86).unwrap());
    let [mut f, g] = [0, 1].map(|index| module.function(index, &target, &mut Vec::new()).unwrap());
    assert!(std::ptr::eq(f.property("frameInfo").unwrap(), g.property("frameInfo").unwrap()));
    f.set_property("frameInfo.stackSize", Property::Scalar("16".into())).unwrap();
    f.set_property("isSSA", Property::Scalar("false".into())).unwrap();
    assert_has(&printed(&f, &target), "isSSA:           false\nframeInfo:\n  stackSize:       16\n");
    assert_has(&printed(&g, &target), "isSSA:           true\nframeInfo:\n  stackSize:       8\n");
}

#[test]
fn a_key_may_have_any_number_of_values() {
    let function = |number| {
        format!(
            "---\nname:            f{number}\nalignment:       {}\nbody:             |\n...\n",
            number % 20
        )
    };
    let text: String = (0..50).map(function).collect();
    assert_eq!(reprint(X86, &text).unwrap(), text);
}
