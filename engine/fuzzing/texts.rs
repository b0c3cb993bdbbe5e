//! The properties of the three kinds of file.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::{functions, limited, open, read_back, show, shown};
use crate::analysis::Analysed;
use crate::checkers::equiv::Checker;
use crate::checkers::generate::{self, Random, Stage};
use crate::checkers::{check_target, verify};
use crate::diagnostic::Source;
use crate::driver::Pipeline;
use crate::language::{RuleFile, lint};
use crate::mir::{Function, Module, decode, function_text, target_error};
use crate::target::Target;

/// What is read can be verified and printed, and the printed text is read and printed as itself.
pub fn mir_reads_back(bytes: &[u8]) -> bool {
    let Some((module, target)) = open(bytes) else { return false };
    let Some(read) = shown(functions(&module, &target)) else { return false };
    let print =
        |module: &Module, all: &[Function]| module.assemble(all.iter().map(|it| function_text(it, &target)));
    let printed = print(&module, &read);
    let (module, again) = read_back(&printed, &target);
    assert_eq!(print(&module, &again), printed, "printing a second time changes the text");
    for function in read {
        let source = function.source.clone();
        show(&verify(&mut Analysed::new(function, target.clone()), &source));
    }
    true
}

/// A rule file that is accepted runs for a few steps on generated code, and what it writes is read back.
pub fn rules_run(bytes: &[u8]) -> bool {
    static INPUTS: LazyLock<[(Arc<Target>, [Module; 2]); 3]> = LazyLock::new(|| {
        ["x86-64", "gfx908", "hexagon-hvx"].map(|name| {
            let target = Target::shipped(name).expect("a shipped target");
            let modules = [Stage::Ssa, Stage::Allocated].map(|stage| {
                let text = generate::varied_module(&target, &mut Random::seeded(3), stage);
                Module::read(Source::new("in.mir", text)).expect("generated code is read")
            });
            (target, modules)
        })
    });
    let file = decode("in.rules", bytes).and_then(|text| RuleFile::parse("in.rules", text));
    let Some(file) = shown(file) else { return false };
    let Some((target, modules)) = INPUTS.iter().find(|it| file.serves(&it.0.info().family)) else {
        return false;
    };
    let pipeline = Pipeline::new(&[file], target.clone(), &[], limited(20_000));
    let Ok(pipeline) = pipeline.map_err(|errors| show(&errors)) else { return false };
    show(&lint(&pipeline.passes[0]));
    for module in modules {
        if let Some(applied) = shown(pipeline.apply(module, 1).map_err(|failure| failure.diagnostic)) {
            show(&applied.messages);
            read_back(&applied.mir, target);
        }
    }
    true
}

/// What loads, as a target or as a release of one, answers every question. A head start from a shipped target changes nothing.
pub fn target_loads(bytes: &[u8]) -> bool {
    // Such a path could name any file on the machine.
    if bytes.windows(2).any(|pair| matches!(pair, b"\"/" | b"./") || pair[0] == b'\\') {
        return false;
    }
    assert!(Target::loads_alike_from_nothing(Path::new("in.ron"), bytes));
    let loaded = Target::load_bytes(Path::new("in.ron"), bytes.to_vec()).map_err(target_error);
    let release = || Target::shipped("hexagon-hvx")?.for_release_in(bytes.to_vec()).ok();
    let Some(target) = shown(loaded).or_else(release) else { return false };
    show(&check_target(&target, &Source::new("in.ron", String::from_utf8_lossy(bytes))));
    shown(Checker::new(&target));
    ask_everything(&target);
    true
}

fn ask_everything(target: &Target) {
    const FEW: usize = 6;
    let indices: Vec<_> = target.subregs().take(FEW).collect();
    for register in target.registers().take(64) {
        assert_eq!(target.register(target.register_name(register)), Some(register));
        assert!(target.overlaps(register, register));
        assert!(target.minimal_class(register).is_none_or(|class| target.class_contains(class, register)));
        target.units(register).iter().for_each(|&unit| _ = target.register_name(target.unit_root(unit)));
        for (index, part) in target.sub_registers(register) {
            assert_eq!(target.sub_register(register, index), Some(part));
            target.super_registers(part).for_each(|whole| _ = target.register_name(whole));
        }
    }
    for (a, b) in target.classes().take(FEW).flat_map(|a| target.classes().take(FEW).map(move |b| (a, b))) {
        let both = target.common_subclass(a, b);
        assert!(both.is_none_or(|it| target.is_subclass(it, a) && target.is_subclass(it, b)));
        for &index in &indices {
            assert!(target.matching_super_class(a, b, index).is_none_or(|it| target.is_subclass(it, a)));
            target.subreg_class(a, index);
            target.common_super_class(a, index, b, indices[0]);
            target.decompose_lanes(index, target.compose_lanes(index, target.class_desc(b).lanes));
        }
    }
    for desc in target.opcodes().take(200).map(|opcode| target.desc(opcode)) {
        assert!(
            desc.operands
                .iter()
                .filter_map(|it| it.tied_to)
                .all(|def| usize::from(def) < desc.operands.len())
        );
    }
    target.fact_names().for_each(|name| assert!(target.fact(name).is_some()));
    target.older();
}
