//! The property of the built-ins: a pass may call them in any order, with any arguments of the right types.

use std::sync::{Arc, LazyLock};

use super::arguments::{Arguments, HELPERS, KEPT};
use super::{functions, limited, read_back, show, shown};
use crate::analysis::Analysed;
use crate::checkers::equiv::Checker;
use crate::checkers::generate::{self, Random, Stage};
use crate::checkers::verify;
use crate::diagnostic::{Diagnostic, Source};
use crate::driver::without_debug;
use crate::language::{self, Builtin, Effect, Kind, RuleFile, RunOptions, Runner, Type, builtins};
use crate::mir::{Function, Module, function_text};
use crate::target::Target;

/// The bytes choose a target, a pass and the code that it runs on.
pub fn calls_survive(bytes: &[u8]) -> bool {
    let random = &mut Random::steered(bytes);
    let target = Target::shipped(&random.pick(Target::shipped_infos()).name).expect("a shipped target");
    let (stage, calls) =
        (*random.pick(&[Stage::Ssa, Stage::OutOfSsa, Stage::Allocated]), random_calls(random));
    let text = generate::varied_module(&target, random, stage);
    let module = Module::read(Source::new("in.mir", text)).expect("generated code is read");
    calls_survive_on(calls, &module, &target, random)
}

/// Runs the calls on one function, less those that are refused, and tells whether any was left. They leave no analysis
/// stale, and code that can be checked, printed and read. Debug information makes no difference to it.
pub(super) fn calls_survive_on(
    mut calls: Vec<String>,
    module: &Module,
    target: &Arc<Target>,
    random: &mut Random,
) -> bool {
    let all = shown(functions(module, target)).unwrap_or_default();
    let Some(before) = all.get(random.below(all.len().max(1))).filter(|it| it.entry().is_some()) else {
        return false;
    };
    let mut code = loop {
        let error = match run(&calls, before.clone(), target) {
            Ok(code) => break code,
            Err(error) => error,
        };
        let line = error.location().filter(|it| it.0 == NAME).map_or(0, |it| it.1);
        show(&[error]);
        let Some(refused) = line.checked_sub(FIRST_LINE).filter(|&it| it < calls.len()) else { return false };
        calls.remove(refused);
    };
    code.compare_with_fresh().unwrap_or_else(|difference| panic!("{difference}"));
    show(&verify(&mut code, &before.source));
    // Making a checker takes longer than all the rest.
    if random.one_in(8) {
        shown(Checker::new(target)).map(|checker| checker.compare(before, code.function()));
    }
    read_back(&module.assemble([function_text(code.function(), target)]), target);

    let has_calls = !calls.is_empty();
    calls.retain(|call| !call.starts_with("debug"));
    let plain = run(&calls, without_debug(before.clone()), target).unwrap_or_else(|error| panic!("{error}"));
    let [with, without] = [code, plain].map(|it| function_text(&without_debug(it.into_function()), target));
    assert_eq!(with, without, "debug information makes a difference");
    has_calls
}

fn run(calls: &[String], function: Function, target: &Arc<Target>) -> Result<Analysed, Diagnostic> {
    let file = RuleFile::parse(NAME, &pass_of(calls)).unwrap_or_else(|error| panic!("{error}"));
    let pass = language::check(&file, target, &[]).map_err(|mut errors| errors.remove(0))?;
    let (source, mut code) = (function.source.clone(), Analysed::new(function, target.clone()));
    // Only an analysis that has been asked for can go stale.
    code.compare_with_fresh().expect("nothing has changed");
    let options = RunOptions { trace: true, ..limited(1_000_000).run };
    Runner::new(&pass, options).run(&mut code, &source).map_err(|failure| failure.diagnostic)?;
    Ok(code)
}

const NAME: &str = "calls.rules";
/// Each call has a line of its own.
const FIRST_LINE: usize = 2;

fn pass_of(calls: &[String]) -> String {
    let mut text = format!("language 1\n{}{HELPERS}", calls.join("\n"));
    KEPT.map(Type::from).iter().for_each(|ty| text += &format!("state kept_{ty}: [{ty}]\n"));
    text += "pass calls {
        kept_instr = instructions()
        kept_operand = every_operand()
        kept_block = blocks()
        kept_reg = registers()
        kept_slot = slots()
        kept_point = [write_point(i) for i in kept_instr]
        kept_place = [at for i in kept_instr, at in [before(i), after(i), end(block(i))]]\n";
    let names = calls.iter().filter_map(|call| call.split(' ').find(|word| word.ends_with("()")));
    names.for_each(|name| text += &format!("{name}\n"));
    text + "}\n"
}

/// Each is an action. Half of them edit.
pub(super) fn random_calls(random: &mut Random) -> Vec<String> {
    static BUILTINS: LazyLock<[Vec<&Builtin>; 2]> = LazyLock::new(|| {
        [true, false]
            .map(|edits| builtins().filter(|it| it.effect.edits() == edits && is_callable(it)).collect())
    });
    let (count, focus) = (1 + random.below(16), random.below(256));
    let action = |number| {
        let group = random.pick(&*BUILTINS);
        let builtin = random.pick(group);
        let is_debug = match builtin.effect {
            Effect::ReadDebug | Effect::EditDebug => true,
            Effect::Edit => false,
            _ => random.one_in(4),
        };
        let clauses = vec![format!("some focus = pick(instructions(), {focus})")];
        let body = call(builtin, Arguments { random, clauses, is_debug });
        format!("{}action call_{number}() {{ {body} }}", if is_debug { "debug " } else { "" })
    };
    (0..count).map(action).collect()
}

/// The collections have tests of their own.
fn is_callable(builtin: &Builtin) -> bool {
    fn is_plain(ty: &Type) -> bool {
        !matches!(ty.kind, Kind::Variable(_) | Kind::Spans) && ty.parts.iter().all(is_plain)
    }
    builtin.effect.edits() || builtin.types().parameters.iter().all(is_plain)
}

/// An ordinary answer is stored in the function, where it can be compared.
fn call(builtin: &Builtin, mut arguments: Arguments) -> String {
    let types = builtin.types();
    let call = format!("{}({})", builtin.name(), arguments.each(&types.parameters));
    let statement = match &types.result {
        ty if ty.kind == Kind::Nothing => call,
        _ if arguments.is_debug => format!("let answer = {call}"),
        ty if KEPT.contains(&ty.kind) => format!("kept_{ty} = [{call}] + kept_{ty}"),
        _ => format!("set_property(\"answers.{}\", [{call}])", builtin.name()),
    };
    format!("if {} {{ {statement} }}", arguments.clauses.join(", "))
}
