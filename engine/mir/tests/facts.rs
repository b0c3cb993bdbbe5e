//! What is found out about a file: IR facts, properties and the target.

use super::{X86, module};
use crate::mir::testing::function;
use crate::mir::{detect_target, for_each_function};

#[test]
fn ir_facts_come_from_the_header_and_its_groups() {
    let read = |name: &str| {
        let ir = r#"define internal fastcc { i32, i8 } @"a\20b"(ptr byval({ i8 }) %p,
      ...) cold #1 personality ptr @p !dbg !3 {
  }
  define void @plain(ptr %noinline) {
  }
  attributes #1 = { nounwind uwtable(sync) alignstack=16 "frame-pointer"="all" }"#;
        function(X86, &format!("--- |\n  {ir}\n---\nname: {name}\nbody: |\n  bb.0:\n")).1.ir
    };
    let facts = read("a b");
    assert_eq!(
        (&*facts.convention, facts.is_vararg(), facts.subprogram.is_some(), facts.has_personality),
        ("fastcc", true, true, true)
    );
    let values = ["cold", "nounwind", "uwtable", "alignstack", "frame-pointer", "naked"]
        .map(|key| facts.attribute(key));
    assert_eq!(values, [Some(""), Some(""), Some("sync"), Some("16"), Some("all"), None]);
    let facts = read("plain");
    assert_eq!(
        (&*facts.convention, facts.is_vararg(), facts.subprogram.is_some(), facts.attribute("nounwind")),
        ("ccc", false, false, None)
    );
}

#[test]
fn a_convention_need_not_end_in_cc() {
    for name in ["aarch64_vector_pcs", "aarch64_sme_preservemost_from_x0", "amdgpu_kernel", "ptx_device"] {
        let text = format!("--- |\n  define {name} void @f() {{\n  }}\n---\nname: f\nbody: |\n  bb.0:\n");
        assert_eq!(function(X86, &text).1.ir.convention, name);
    }
}

#[test]
fn an_odd_header_gives_the_same_facts() {
    let wide = format!("{{ {} }}", ["i8"; 200].join(", "));
    for header in [
        "define void @f(i8, ...) #0 prefix { i8 } { i8 1 } prologue <{ [1 x {}] }> zeroinitializer",
        "define\n  void @f(i8, ; (one, two\n  ...) /* naked */ #0",
        "define void @f(i8, ...) \"key\"=\"first\" #1 #0",
        &format!("define {wide} @f(i8, ...) #0"),
    ] {
        let text = format!(
            "--- |\n  {header} personality ptr @p {{\n  }}\n  attributes #0 = {{ \"key\"=\"early\" \"key\"=\"last\" }}
  attributes #1 = {{ \"key\"=\"other\" }}\n  /*\n  attributes #0 = {{ naked }}\n  */\n---\nname: f\nbody: |\n  bb.0:\n"
        );
        let facts = function(X86, &text).1.ir;
        let found = (facts.attribute("key"), facts.attribute("naked"), facts.parameters().count());
        assert!(found == (Some("last"), None, 1) && facts.has_personality && facts.is_vararg(), "{header}");
    }
}

#[test]
fn absent_properties_follow_from_the_code() {
    let holds = |keys: &str, lines: &str| {
        let (_, function) = function(X86, &format!("name: f\n{keys}body: |\n  bb.0:\n    {lines}\n"));
        ["isSSA", "noPhis", "noVRegs", "tracksRegLiveness"].map(|key| function.holds(key))
    };
    assert_eq!(holds("", "RET64"), [true, true, true, false]);
    assert_eq!(holds("", "%0:gr32 = PHI\n    %0 = COPY $eax"), [false, false, false, false]);
    assert_eq!(holds("", "%0.sub_8bit:gr32 = COPY $al"), [false, true, false, false]);
    assert_eq!(holds("isSSA: false\ntracksRegLiveness: true\n", "RET64"), [false, true, true, true]);
}

/// The target's name, and whether there was a note.
fn detect(head: &str, line: &str, hint: Option<&str>) -> Option<(String, bool)> {
    let module = module(&format!("{head}\n---\nname: f\nbody: |\n  bb.0:\n    {line}\n")).unwrap();
    detect_target(&module, hint).ok().map(|(target, note)| (target.info().name.clone(), note.is_some()))
}

#[test]
fn the_target_comes_from_the_ir_then_the_run_line_then_the_hint_then_the_names() {
    let is = |name: &str, noted| Some((name.to_owned(), noted));
    let ir = "--- |\n  target triple = \"amdgcn--\"\n  attributes #0 = { \"target-cpu\"=\"gfx803\" }";
    assert_eq!(detect(&format!("# RUN: llc -mtriple=hexagon\n{ir}"), "RET64", None), is("gfx803", false));
    assert_eq!(
        detect("# RUN: llc -march amdgcn \\\n# RUN: --mcpu=gfx803", "", Some("x86")),
        is("gfx803", false)
    );
    assert_eq!(detect("# RUN: llc -mtriple=amdgcn -mcpu=gfx900", "", None), is("gfx908", true));
    assert_eq!(
        detect(&ir.replace("  attr", "  ; \"target-cpu\"=\"gfx908\"\n  attr"), "", None),
        is("gfx803", false)
    );
    assert_eq!(detect("", "RET64", Some("amdgpu")), is("gfx908", true));
    assert_eq!(detect("", "RETQ", None), is("x86-64", true));
    assert_eq!(detect("", "$r0 = A2_tfrsi 1", None), is("hexagon-hvx", true));
    assert_eq!(detect("# RUN: llc -mcpu=generic", "$r0 = A2_tfrsi 1", None), is("hexagon-hvx", true));
    let label = "--- |\n  define void @f() {\n  DRY_RUN: ; -mtriple=sparc\n    ret void\n  }";
    assert_eq!(detect(label, "RET64", None), is("x86-64", true));
    assert_eq!(detect("", "KILL", None), None);
    assert_eq!(detect("# RUN: llc -mtriple=sparc", "RET64", None), None);
}

#[test]
fn functions_are_mapped_in_the_order_of_the_file() {
    let text: String = (1..20).map(|length| format!("---\nname: {}\n", "f".repeat(length))).collect();
    let module = module(&text).unwrap();
    let mut lengths = Vec::new();
    let length = |index| Ok::<_, ()>(module.function_name(index).len());
    let sink = |length| {
        lengths.push(length);
        Ok(())
    };
    for_each_function(&module, 0..19, 3.into(), length, sink).unwrap();
    assert_eq!(lengths, (1..20).collect::<Vec<_>>());
}

#[test]
fn parameters_are_split_at_the_outermost_commas() {
    let parameters = |list: &str| {
        let ir = format!("define void @f({list}) {{ ret void }}");
        let facts = crate::mir::ir::IrIndex::new(&ir).facts(&ir, "f").unwrap();
        facts.parameters().map(str::to_owned).collect::<Vec<_>>()
    };
    let named =
        ["<{ i8, i8 }> %\"a, (b\"", "ptr byval({ i32, [2 x i8] }) captures(address, provenance)", "i1"];
    assert_eq!(parameters(&named.join(", ")), named);
    assert_eq!(parameters("i32 %0, ..."), ["i32 %0"]);
    assert!(parameters("").is_empty() && parameters("...").is_empty());
}

#[test]
fn module_flags_are_the_listed_nodes_with_a_number_or_a_string() {
    let ir = "define void @f() { ret void }
        !2 = !{i32 1, !\"width\", i32 -8}
        !llvm.module.flags = !{!2, !10,
                               !11}
        !1 = !{i32 1, !\"unlisted\", i32 1}
        !10 = !{i32 1, !\"abi\", !\"a, b\"} ; a comment
        !11 = !{i32 5, !\"node\", !1}";
    let facts = crate::mir::ir::IrIndex::new(ir).facts(ir, "f").unwrap();
    let values = ["width", "abi", "unlisted", "node"].map(|name| facts.module_flag(name));
    assert_eq!(values, [Some("-8"), Some("a, b"), None, None]);
}

#[test]
fn the_result_type_is_told_from_the_words_before_it() {
    for kind in ["void", "[5 x { i8, i8 }]", "<{ i8 }>", "%pair", "%\"a b\"", "ptr addrspace(1)", "i8 (i8)*"]
    {
        let ir = format!("define internal cc 10 noundef range(i8 0, 2) {kind} @f() {{ ret void }}");
        assert_eq!(crate::mir::ir::IrIndex::new(&ir).facts(&ir, "f").unwrap().result_type, kind);
    }
}
