//! A pass that the build has compiled must be the one that a run would compile, and stand in for no other.

use std::path::Path;

use super::super::compile::{Probes, compile, unit_count};
use super::super::program::{Code, Program};
use super::super::{RuleFile, RunOptions, check, load, shipped_rules};
use super::for_each_shipped_pass;
use crate::target::Target;

fn is_precompiled(program: &Program) -> bool {
    matches!(program.code, Code::Precompiled(_))
}

#[test]
fn each_shipped_pass_decodes_to_what_its_text_compiles_to() {
    let encoded = |program: &Program| {
        let units: Vec<_> =
            (0..unit_count(program)).map(|it| compile(program, &Probes::default(), it)).collect();
        postcard::to_allocvec(&(&program.header, units)).unwrap()
    };
    let mut compared = 0;
    for_each_shipped_pass(|name, file, target| {
        let built = load(file, target, &[], &RunOptions::default()).unwrap();
        assert!(is_precompiled(&built), "{name} for {}", target.info().name);
        assert!(
            encoded(&built) == encoded(&check(file, target, &[]).unwrap()),
            "{name} for {}",
            target.info().name
        );
        compared += 1;
    });
    assert!(compared > 30);
}

#[test]
fn a_change_to_anything_that_it_depends_on_brings_back_the_checker() {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).map(|()| path).unwrap()
    };
    let shipped = |name| shipped_rules().find(|file| file.0 == name).unwrap().1;
    let (x86, plain) = (Target::shipped("x86-64").unwrap(), RunOptions::default());
    let is_built = |path: &Path, target: &Target, settings: &[_], options: &RunOptions| {
        is_precompiled(&load(&RuleFile::open(path).unwrap(), target, settings, options).unwrap())
    };
    let pass = write("mine.rules", shipped("coalesce"));
    assert!(is_built(&pass, &x86, &[], &plain));

    assert!(!is_built(&pass, &x86, &[("rounds".to_owned(), "1".to_owned())], &plain));
    assert!(!is_built(&pass, &x86, &[], &RunOptions { timed: true, ..plain.clone() }));
    assert!(!is_built(&pass, &x86, &[], &RunOptions { explain: Some("join".to_owned()), ..plain.clone() }));
    assert!(!is_built(&pass, &x86.for_release(16).unwrap().unwrap(), &[], &plain));
    assert!(!is_built(&pass, &Target::load(Path::new("targets/x86-64.ron")).unwrap(), &[], &plain));
    assert!(!is_built(&write("edited.rules", &format!("{}\n", shipped("coalesce"))), &x86, &[], &plain));

    write("lib/stages.rules", shipped("lib/stages"));
    assert!(is_built(&pass, &x86, &[], &plain));
    write("lib/stages.rules", &format!("{}\n", shipped("lib/stages")));
    assert!(!is_built(&pass, &x86, &[], &plain));

    // Another shipped text in its place lacks what the pass calls.
    write("lib/stages.rules", shipped("lib/expressions"));
    assert!(load(&RuleFile::open(&pass).unwrap(), &x86, &[], &plain).is_err());
}
