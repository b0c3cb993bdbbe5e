//! After any edits the answers are a fresh database's, and only the queries that an edit concerns rerun.

use salsa::Database;

use super::random::Random;
use super::{analysed, instr};
use crate::analysis::Analysed;
use crate::mir::{BlockId, Cursor, Instr, Operand, Probability, Reg, RegFlags, VReg};
use crate::target::{Opcode, SubReg};

#[test]
fn random_edits_leave_what_a_fresh_database_finds() {
    for seed in 0..60 {
        let random = &mut Random(seed);
        let analysed = &mut random.function(false);
        for step in 0..120 {
            random.edit(analysed);
            let block = random.pick(&analysed.function().blocks().collect::<Vec<_>>());
            let (reg, id) =
                (random.vreg(analysed.function()), random.cursor(analysed.function(), block).before);
            // Single queries leave the indexes partly up to date, and none at all leaves a batch of edits.
            match random.below(12) {
                0 | 1 => analysed
                    .compare_with_fresh()
                    .unwrap_or_else(|it| panic!("seed {seed}, edit {step}: {it}")),
                2 => _ = analysed.interval(reg).clone(),
                3 => _ = analysed.predecessors(block),
                4 => _ = id.map(|id| analysed.units_live_before(id)),
                5 => _ = analysed.occurrences(reg),
                _ => {}
            }
        }
    }
}

#[test]
fn points_stay_in_order_when_gaps_run_out() {
    let analysed = &mut analysed("gfx908", LOOP);
    let random = &mut Random(0);
    let mut before = instr(analysed, 1, 1);
    for step in 0..3000 {
        let id = analysed
            .function_mut()
            .insert(Cursor { block: BlockId(1), before: Some(before) }, naming(Opcode::KILL, 0));
        assert!(analysed.point(id) < analysed.point(before));
        before = random.pick(&[id, before]);
        if step % 100 == 0 {
            analysed.compare_with_fresh().unwrap();
        }
    }
}

const LOOP: &str = "
    bb.0:
      %0:vgpr_32 = IMPLICIT_DEF
      %1:vgpr_32 = IMPLICIT_DEF
    bb.1:
      %2:vgpr_32 = COPY %1
      S_NOP 0, implicit %0, implicit %1, implicit %2
      S_CBRANCH_SCC1 %bb.1, implicit undef $scc
    bb.2:
      S_ENDPGM 0, implicit %0";

/// Asks every query before and after an edit, and checks which ran the second time.
fn check(edit: impl FnOnce(&mut Analysed), expected: &[&str]) {
    let analysed = &mut analysed("gfx908", LOOP);
    let ask_all = |analysed: &mut Analysed| {
        analysed.compare_with_fresh().unwrap();
        let inputs = analysed.inputs.as_ref().unwrap();
        let executed = std::mem::take(&mut *inputs.db.executed.lock().unwrap());
        let describe = |key: salsa::DatabaseKeyIndex| {
            let query = inputs.db.ingredient_debug_name(key.ingredient_index());
            let is_key = |&reg: &VReg| {
                inputs
                    .known_register(reg)
                    .is_some_and(|it| salsa::plumbing::AsId::as_id(&it) == key.key_index())
            };
            analysed
                .function
                .vregs()
                .find(is_key)
                .map_or(query.to_string(), |reg| format!("{query} %{}", reg.index()))
        };
        executed.into_iter().map(describe).collect::<Vec<_>>()
    };
    assert!(ask_all(analysed).contains(&"interval %1".to_owned()));
    edit(analysed);
    assert_eq!(ask_all(analysed), expected);
}

fn naming(opcode: Opcode, reg: u32) -> Instr {
    Instr::new(opcode, [Operand::register(Reg::Virt(VReg(reg)), SubReg::NONE, RegFlags::empty())])
}

fn insert(analysed: &mut Analysed, new: Instr) {
    let before = Some(instr(analysed, 1, 1));
    analysed.function_mut().insert(Cursor { block: BlockId(1), before }, new);
}

fn change_flags(analysed: &mut Analysed, flags: RegFlags) {
    let id = instr(analysed, 1, 1);
    analysed.function_mut().edit(id, |instr| instr.operands[1].as_reg_mut().unwrap().flags |= flags);
}

#[test]
fn a_new_use_reruns_only_its_register() {
    check(|analysed| insert(analysed, naming(Opcode::KILL, 1)), &["interval %1"]);
}

#[test]
fn a_changed_use_reruns_no_other_register_of_its_instruction() {
    check(|analysed| change_flags(analysed, RegFlags::UNDEF), &["interval %0"]);
}

#[test]
fn a_debug_instruction_reruns_nothing() {
    check(|analysed| (0..100).for_each(|_| insert(analysed, naming(Opcode::DBG_VALUE, 1))), &[]);
}

#[test]
fn a_kill_flag_reruns_nothing() {
    check(|analysed| change_flags(analysed, RegFlags::KILLED), &[]);
}

#[test]
fn a_change_of_layout_reruns_nothing() {
    check(|analysed| analysed.function_mut().move_block(BlockId(2), Some(BlockId(0))), &[]);
}

#[test]
fn a_probability_reruns_only_the_frequencies() {
    check(
        |analysed| analysed.function_mut().successors_mut(BlockId(1))[0].probability = Probability(7),
        &["frequencies"],
    );
}

#[test]
fn an_edge_spares_the_registers_of_one_block() {
    let expected =
        ["cfg", "dominators", "post_dominators", "loops", "frequencies", "interval %0", "interval %1"];
    check(|analysed| _ = analysed.function_mut().successors_mut(BlockId(1)).remove(0), &expected);
}
