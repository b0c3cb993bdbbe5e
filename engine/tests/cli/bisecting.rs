//! Which firing `--validate` blames, and where `--max-firings` ends a pass.

use crate::apply::{INPUT, RELOAD};
use crate::folder::Folder;

/// Wrong for the constant that `--set wrong-at` names, but only once the plan is carried out.
const PLANNER: &str = "language 1
param wrong_at: int = 0
state planned: [(instr, int)]
rule plan {
  match load: `_ = MOV32ri ?n:int`
  do    push(planned, (load, if n == wrong_at { 0 } else { n }))
}
pass p {
  each plan
  for (load, n) in planned { set_operand(operands(load)[1], n) }
}
";

fn folder(rules: &str) -> Folder {
    Folder::with(&[("in.mir", INPUT), ("p.rules", rules)])
}

#[test]
fn the_firing_that_broke_the_function_is_named() {
    let folder = folder(RELOAD);
    assert_eq!(
        folder.run("apply p.rules in.mir --validate --check-debug --verify").expect(0, &[]).stderr,
        ""
    );
    let parts =
        ["changed what `f` computes", "firing 2 of the pass, of the rule `reload`, broke it\n", "MOV32ri 6"];
    folder.run("apply p.rules in.mir --validate --set wrong-at=6").expect(1, &parts);
    folder.run("apply p.rules in.mir --validate --set wrong-at=6 --max-firings 1").expect(0, &[]);
}

#[test]
fn so_is_the_firing_that_planned_it() {
    for (wrong, firing) in [(5, "firing 1 of"), (6, "firing 2 of")] {
        let command = format!("apply p.rules in.mir --validate --set wrong-at={wrong}");
        folder(PLANNER).run(&command).expect(1, &[firing, "what the pass's statements then made of it"]);
    }
}

#[test]
fn a_pass_that_finishes_commits_what_it_has_planned() {
    let zeros = |options: &str| {
        let command = format!("apply p.rules in.mir --set wrong-at=5 --check-debug {options}");
        folder(PLANNER).run(&command).expect(0, &[]).stdout.matches("MOV32ri 0").count()
    };
    assert_eq!(
        ["--max-firings 1", "--max-firings 1 --finish", "--max-firings 0 --finish"].map(zeros),
        [0, 1, 0]
    );
}

#[test]
fn no_rule_is_blamed_for_the_statements_of_the_pass() {
    let wrong = "set_operand(operands(instructions(MOV32ri)[0])[1], 0)";
    let says = |body: &str, words| {
        let rules = format!(
            "language 1\nrule idle(i: instr) {{ where opcode(i) == MOV32ri do }}\npass p {{ {body} }}"
        );
        folder(&rules).run("apply p.rules in.mir --validate").expect(1, &[words]);
    };
    says(&format!("{wrong}\neach idle"), "no rule had fired yet");
    says(&format!("each idle\n{wrong}"), "firing 2 of the pass, of the rule `idle`, was the last before");
    // Without firings, this loop would never end.
    says(&format!("while not idle(instructions()[1]) {{ }}\n{wrong}"), "was the last before");
}

#[test]
fn nor_is_one_that_leaves_its_work_for_a_later_firing_to_complete() {
    let rules = r#"language 1
        state taken: [(reg, int)]
        rule take { match load: `?r:reg = MOV32ri ?n:int` do push(taken, (r, n)) erase(load) }
        rule put(it: (reg, int)) { do insert(start(entry()), `?(it.0) = MOV32ri ?(it.1 & 5)`) }
        pass p { each take
                 each put in taken }"#;
    let ran = folder(rules).run("apply p.rules in.mir --validate").expect(1, &["no one firing can be named"]);
    assert!(!ran.stderr.contains("`take`"), "{}", ran.stderr);
}

#[test]
fn firings_after_which_the_pass_cannot_end_are_passed_over() {
    let rules = "language 1
        rule spoil(i: instr) { do set_operand(operands(i)[1], 0) }
        rule idle(i: instr) { do }
        rule mend(i: instr) { do erase(i) }
        pass p {
          let (load, extra) = (instructions(MOV32ri)[0], new_block(entry()))
          spoil(load)
          let jump = insert(start(entry()), `JMP_1 ?extra`)[0]
          remove_block(extra)
          for _ in 0..40 { idle(load) }
          mend(jump)
        }";
    folder(rules)
        .run("apply p.rules in.mir --validate")
        .expect(1, &["firing 1 of the pass, of the rule `spoil`"]);
}
