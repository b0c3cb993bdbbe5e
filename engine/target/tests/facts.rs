//! The shipped facts agree with the opcodes that they describe.

use super::shipped;
use crate::target::*;

fn for_each_record(fact: &str, check: impl Fn(&Target, &Fact, &[Fact])) {
    let mut count = 0;
    for target in Target::shipped_infos().iter().map(|info| shipped(&info.name)) {
        let Some(Fact::List(records)) = target.fact(fact) else { panic!("{target:?} has no list `{fact}`") };
        records.iter().for_each(|record| check(&target, record, &records));
        count += records.len();
    }
    assert!(count > 0);
}

fn text<'a>(record: &'a Fact, field: &str) -> &'a str {
    record.get(field).and_then(Fact::as_text).unwrap_or_else(|| panic!("no `{field}` in {record:?}"))
}

fn number(record: &Fact, field: &str) -> Option<usize> {
    record.get(field).map(|value| value.as_int().unwrap() as usize)
}

fn desc<'a>(t: &'a Target, record: &Fact, field: &str) -> &'a OpcodeDesc {
    t.desc(t.opcode(text(record, field)).unwrap_or_else(|| panic!("unknown `{field}` in {record:?}")))
}

#[test]
fn branches() {
    for_each_record("branches", |t, branch, all| {
        let own = desc(t, branch, "opcode");
        let condition = branch.get("condition").map_or(0, |list| list.as_list().unwrap().len());
        assert!(own.flags.contains(OpcodeFlags::TERMINATOR | OpcodeFlags::BRANCH), "{branch:?}");
        assert_eq!(own.flags.contains(OpcodeFlags::BARRIER), text(branch, "kind") == "jump", "{branch:?}");
        assert_eq!(own.operands.len(), condition + 1, "{branch:?}");
        assert_eq!(own.operands[number(branch, "target").unwrap()].class, None, "{branch:?}");
        if text(branch, "kind") == "conditional" {
            let inverse = all.iter().find(|other| other.get("opcode") == branch.get("inverse")).unwrap();
            assert_eq!(inverse.get("inverse"), branch.get("opcode"));
            assert_eq!(desc(t, inverse, "opcode"), own);
        }
        for setup in branch.get("setup").and_then(Fact::as_list).unwrap_or_default() {
            let setup = t.desc(t.opcode(setup.as_text().unwrap()).unwrap());
            assert!(own.implicit_uses.iter().all(|register| setup.implicit_defs.contains(register)));
        }
    });
}

#[test]
fn commutes() {
    for_each_record("commutes", |t, form, _| {
        let (before, after) = (desc(t, form, "opcode"), desc(t, form, "becomes"));
        assert_eq!(
            (before.operands.len(), &before.implicit_defs),
            (after.operands.len(), &after.implicit_defs)
        );
        for index in ["first", "second"].map(|field| number(form, field).unwrap()) {
            assert!(index >= before.defs && before.operands[index].class.is_some(), "{form:?}");
        }
    });
}

#[test]
fn copies() {
    for_each_record("copies", |t, copy, _| {
        let own = desc(t, copy, "opcode");
        assert_eq!((own.defs, own.operands.len(), own.implicit_defs.len()), (1, 2, 0), "{copy:?}");
        assert_eq!(copy.get("masked").is_some(), !own.implicit_uses.is_empty(), "{copy:?}");
    });
}

#[test]
fn spills() {
    for_each_record("spills", |t, spill, _| {
        let class = t.class(text(spill, "class")).unwrap();
        assert!(number(spill, "bytes").unwrap() <= t.class_desc(class).spill_size as usize, "{spill:?}");
        for (side, flag) in [("save", OpcodeFlags::MAY_STORE), ("restore", OpcodeFlags::MAY_LOAD)] {
            let own = desc(t, spill, side);
            let operand = |role| number(spill, &format!("{side}_{role}")).map(|index| own.operands[index]);
            assert!(own.flags.contains(flag), "{spill:?}");
            let allowed = operand("value").unwrap().class.unwrap();
            assert!(t.members(class).iter().all(|&member| t.class_contains(allowed, member)), "{spill:?}");
            assert!(
                operand("slot").is_some() && operand("offset").is_none_or(|it| it.class.is_none()),
                "{spill:?}"
            );
        }
    });
    let t = shipped("gfx908");
    let pseudos = t.opcodes().filter(|&opcode| glob_matches("SI_SPILL_*_SAVE", t.opcode_name(opcode)));
    assert_eq!(t.fact("spills").unwrap().as_list().unwrap().len(), pseudos.count());
}

#[test]
fn lane_moves() {
    for_each_record("lane_moves", |t, lane_move, _| {
        let tied =
            desc(t, lane_move, "opcode").operands.iter().position(|operand| operand.tied_to == Some(0));
        assert_eq!(number(lane_move, "old"), tied);
        assert_eq!(text(lane_move, "kind") == "write", tied.is_some());
    });
}
