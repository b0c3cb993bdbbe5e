//! What is allowed in a rule file but unlikely to be meant: definitions that nothing uses, and rules that cannot fire.
//!
//! Rules that overlap need no check of their own, since every choice between rules is written in order.

use super::program::{
    Capture, Clause, Code, Definition, Expr, OpcodePattern, OperandPattern, Pattern, Program, Shape, Trees,
};
use super::value::Tag;
use crate::diagnostic::Diagnostic;

const SHOWN: usize = 100;

/// A rule of a choice is compared with this many of the first.
const COMPARED: usize = 500;

/// Only the file that was asked for is judged, since a library serves other passes too.
pub fn lint(program: &Program) -> Vec<Diagnostic> {
    let Code::Trees(trees) = &program.code else { return Vec::new() };
    let (routines, definitions) = (&program.routines, &trees.definitions);
    let (mut warnings, mut has_more) = (trees.doubts.clone(), false);
    let mut warn = |message: String, span, label: &str| {
        if warnings.len() < SHOWN {
            warnings.push(program.point(Diagnostic::warning(message), span, label));
        } else if !std::mem::replace(&mut has_more, true) {
            warnings.push(Diagnostic::note("the file has more warnings"));
        }
    };
    let all = routines.iter().zip(definitions.iter().zip(used(trees)));
    for (routine, (definition, is_used)) in all.filter(|(routine, _)| routine.span.file == 0) {
        if !is_used && !program.is_library {
            warn(format!("the pass never uses `{}`", routine.name), routine.span, "");
        }
        if let Some(index) = definition.conditions.iter().position(is_false) {
            warn(
                format!("`{}` can never fire", routine.name),
                definition.outline[index].0,
                "this is always false",
            );
        }
    }
    for name in trees.unnamed.iter().filter(|name| name.span.file == 0 && !program.is_library) {
        warn(format!("the pass never uses `{}`", name.text), name.span, "");
    }
    for choice in &trees.choices {
        for (index, &(rule, span)) in choice.iter().enumerate().filter(|(_, (_, span))| span.file == 0) {
            if let Some(&(earlier, _)) = choice[..index.min(COMPARED)]
                .iter()
                .find(|(earlier, _)| shadows(&definitions[*earlier], &definitions[rule]))
            {
                let label =
                    format!("`{}` comes first, and fires whenever this would", routines[earlier].name);
                warn(format!("`{}` can never fire here", routines[rule].name), span, &label);
            }
        }
    }
    warnings
}

fn used(trees: &Trees) -> Vec<bool> {
    let mut used = vec![false; trees.definitions.len()];
    let mut pending = trees.roots.clone();
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut used[index], true) {
            pending.extend(&trees.definitions[index].calls);
        }
    }
    used
}

fn is_false(clause: &Clause) -> bool {
    match clause {
        Clause::Test(Expr::Value(value)) => value.is(Tag::False),
        Clause::Some(_, Expr::Value(value)) => value.is_none(),
        _ => false,
    }
}

/// Whether the first rule's pattern alone shows that it fires on all that the second does.
fn shadows(first: &Definition, second: &Definition) -> bool {
    match (&first.conditions[..], second.conditions.first()) {
        ([], _) => true,
        ([Clause::Match(Expr::Local(0), general, _)], Some(Clause::Match(Expr::Local(0), special, _))) => {
            general.len() <= special.len()
                && general.iter().zip(special).all(|(general, special)| covers(general, special))
        }
        _ => false,
    }
}

fn covers(general: &Pattern, special: &Pattern) -> bool {
    let has_opcodes = match (&general.opcode, &special.opcode) {
        (OpcodePattern::Dynamic(capture), _) => is_free(capture),
        (OpcodePattern::Among(all), OpcodePattern::Among(some)) => {
            some.opcodes.iter().all(|&opcode| all.admits(opcode))
                && some.sets.iter().all(|set| all.sets.contains(set))
        }
        _ => false,
    };
    has_opcodes
        && special.flags.contains(general.flags)
        && covers_operands(&general.results, &special.results)
        && covers_operands(&general.inputs, &special.inputs)
}

fn covers_operands(general: &[OperandPattern], special: &[OperandPattern]) -> bool {
    match (general, special) {
        ([], []) => true,
        ([OperandPattern { shape: Shape::Rest(_, None), flags }], _) => {
            special.iter().all(|it| it.flags.contains(*flags))
        }
        ([one, general @ ..], [other, special @ ..]) => {
            other.flags.contains(one.flags)
                && covers_shape(&one.shape, &other.shape)
                && covers_operands(general, special)
        }
        _ => false,
    }
}

fn covers_shape(general: &Shape, special: &Shape) -> bool {
    use Shape::*;
    let takes = |general: &Capture, special: &Capture| match (general, special) {
        (Capture::Equal(Expr::Value(one)), Capture::Equal(Expr::Value(other))) => one == other,
        _ => is_free(general),
    };
    match (general, special) {
        (_, Rest(..)) => false,
        (Operand(capture), _) => is_free(capture),
        (Register(reg, sub), Register(other_reg, other_sub)) => {
            takes(reg, other_reg) && takes(sub, other_sub)
        }
        (Int(one), Int(other)) | (Block(one), Block(other)) => takes(one, other),
        (Slot(one), Slot(other)) | (SubReg(one), SubReg(other)) => takes(one, other),
        _ => false,
    }
}

fn is_free(capture: &Capture) -> bool {
    !matches!(capture, Capture::Equal(_))
}
