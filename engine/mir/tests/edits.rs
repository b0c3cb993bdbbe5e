//! What is printed after a pass has changed a function.

use super::{X86, assert_has, nth, printed};
use crate::mir::testing::function;
use crate::mir::{
    Block, BlockId, Cursor, Instr, Operand, Property, Reg, RegFlags, Slot, StackObject, VReg, VRegInfo,
};
use crate::target::{Opcode, SubReg};

const FUNCTION: &str = "name: f
registers:
  - { id: 1, class: gr32 }
stack:
  - { id: 3, name: x, size: 4 }
callSites:
  - { bb: 1, offset: 0, fwdArgRegs:
      - { arg: 0, reg: '$edi' } }
jumpTable:
  kind: block-address
  entries:
    - id: 0
      blocks: [ '%bb.5', '%bb.7' ]
body: |
  bb.0:
    %1 = MOV32rm %stack.3, 1, $noreg, 0, $noreg :: (load (s32) from %stack.3)
    %0:gr32 = COPY %1
  bb.5:
    CALL64pcrel32 @g, csr_64
    RET64
  bb.7:
";

#[test]
fn the_register_list_follows_classes_and_new_registers() {
    let (target, mut function) = function(X86, FUNCTION);
    function.vreg_mut(VReg(1)).class = target.class("gr32_abcd");
    let [used, _unused] =
        [(); 2].map(|()| function.add_vreg(VRegInfo { class: target.class("gr8"), ..VRegInfo::default() }));
    let def = Operand::register(Reg::Virt(used), SubReg::NONE, RegFlags::DEF);
    let end = Cursor { block: function.entry().unwrap(), before: None };
    function.insert(end, Instr::new(Opcode::IMPLICIT_DEF, [def]));
    let text = printed(&function, &target);
    assert_has(&text, "registers:\n  - { id: 1, class: gr32_abcd }\n  - { id: 2, class: gr8 }\nstack:");
    assert_has(&text, "%1:gr32_abcd = MOV32rm %stack.3.x,");
}

#[test]
fn steps_over_debug_instructions_follow_every_edit() {
    let (_, mut function) = function(X86, FUNCTION);
    let (block, mut seed) = (BlockId(7), 1_usize);
    let mut random = |bound: usize| {
        seed = (seed * 75 + 74) % 65537;
        seed % bound
    };
    for _ in 0..2000 {
        let all: Vec<_> = function.all_instrs(block).collect();
        let at = Cursor { block, before: all.get(random(all.len() + 1)).copied() };
        let opcode = if random(4) == 0 { Opcode::KILL } else { Opcode::DBG_VALUE };
        match all.get(random(40)) {
            Some(&id) if random(3) == 0 => function.move_instr(id, at),
            Some(&id) => function.erase(id),
            None => _ = function.insert(at, Instr::new(opcode, [])),
        }
        let all: Vec<_> = function.all_instrs(block).collect();
        let is_code = |&&id: &&_| !function.instr(id).is_debug();
        for (index, &id) in all.iter().enumerate() {
            assert_eq!(function.next_code(id), all[index + 1..].iter().find(is_code).copied());
            assert_eq!(function.previous_code(id), all[..index].iter().rfind(is_code).copied());
        }
    }
}

#[test]
fn call_sites_follow_their_calls() {
    let (target, mut function) = function(X86, FUNCTION);
    let call = nth(&function, 2);
    function.insert(Cursor { block: BlockId(5), before: Some(call) }, Instr::new(Opcode::KILL, []));
    function.add_block(BlockId(8), Block::default(), Some(BlockId(0)));
    assert_has(
        &printed(&function, &target),
        "{ bb: 2, offset: 1, fwdArgRegs: \n      - { arg: 0, reg: '$edi' } }",
    );
    function.erase(call);
    assert_has(&printed(&function, &target), "callSites:       []\n");
}

#[test]
fn call_sites_may_give_a_blocks_number() {
    let (target, function) = function(X86, &FUNCTION.replace("bb: 1", "bb: 5"));
    assert_has(&printed(&function, &target), "{ bb: 1, offset: 0,");
}

#[test]
fn a_call_site_goes_to_the_call_that_takes_its_registers() {
    for written in [1, 2] {
        let text = format!(
            "name: f\ncallSites: [ {{ bb: {written}, offset: 0, fwdArgRegs: [ {{ arg: 0, reg: $edi }} ] }} ]
body: |\n bb.0:\n bb.2:\n  CALL64pcrel32 @g, csr_64\n bb.1:\n  CALL64pcrel32 @h, csr_64, implicit $edi\n"
        );
        let (target, function) = function(X86, &text);
        assert_has(&printed(&function, &target), "{ bb: 2, offset: 0,");
    }
}

#[test]
fn nothing_refers_to_what_was_removed() {
    let (target, mut function) = function(X86, FUNCTION);
    function.remove_block(BlockId(7));
    function.stack.clear();
    let text = printed(&function, &target);
    assert_has(&text, "blocks:          [ '%bb.5' ]\n");
    assert_has(&text, "stack:           []\n");
    assert_has(&text, "0, $noreg\n");
}

#[test]
fn new_keys_go_where_llc_puts_them() {
    let (target, mut function) = function(X86, FUNCTION);
    function.set_property("frameInfo.stackSize", Property::Scalar("8".into())).unwrap();
    function.set_property("noPhis", Property::Scalar("true".into())).unwrap();
    let fields = Property::Map(vec![("callee-saved-register".into(), Property::Scalar("$rbx".into()))]);
    function.stack.insert(Slot { fixed: true, id: 0 }, StackObject { fields });
    let text = printed(&function, &target);
    assert_has(&text, "name:            f\nnoPhis:          true\nregisters:");
    assert_has(
        &text,
        "frameInfo:\n  stackSize:       8\nfixedStack:\n  - { id: 0, callee-saved-register: '$rbx' }\nstack:",
    );
}
