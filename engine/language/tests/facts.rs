//! A run converts a shipped fact for a shipped file only as far as it reads it. Here all are converted whole.

use super::super::facts::Converter;
use super::super::{RuleFile, check};
use super::for_each_shipped_pass;
use crate::target::Target;

#[test]
fn shipped_facts_fit_the_shipped_rules_and_can_be_searched_by_opcode() {
    let mut searched = 0;
    let mut convert = |name: &str, file: &RuleFile, target: &Target| {
        let program = match check(file, target, &[]) {
            Ok(program) => program,
            // A pass may write operands that a release lacks.
            Err(_) if target.release().is_some() && name != "coalesce" => return,
            Err(errors) => panic!("{}", errors[0]),
        };
        let converter = Converter::new(target, &program.schema);
        for fact in program.globals.iter().filter_map(|global| global.deferred.as_ref()) {
            let whole =
                fact.whole(converter).unwrap_or_else(|error| panic!("{name}, {}: {error}", fact.name));
            if !fact.can_select_by(0, &program.schema) {
                continue;
            }
            for key in whole.list().iter().step_by(97).map(|entry| &entry.list()[0]) {
                let selected = fact.select(key.get(), converter).unwrap();
                let [all, few] =
                    [&whole, &selected].map(|it| it.items().filter(|entry| entry.list()[0] == *key));
                assert!(all.eq(few));
                searched += 1;
            }
        }
    };
    for_each_shipped_pass(|name, file, target| {
        convert(name, file, target);
        target
            .releases()
            .for_each(|version| convert(name, file, &target.for_release(version).unwrap().unwrap()));
    });
    assert!(searched > 50);
}

#[test]
fn a_fact_that_an_extension_changes_is_converted_at_once() {
    let pass = RuleFile::open("two-address".as_ref()).unwrap();
    let check_with = |fields: &str| {
        let text = format!("(version: 1, extends: \"hexagon-hvx\", {fields})");
        check(&pass, &Target::load_bytes("mine.ron".as_ref(), text.into()).unwrap(), &[])
    };
    assert!(check_with(r#"reserved: ["r20"]"#).unwrap().globals.iter().any(|it| it.deferred.is_some()));
    let errors = check_with(r#"more_facts: {"commutes": ["A2_add"]}"#).err().unwrap();
    assert!(errors[0].to_string().contains("in this fact, which mine.ron sets"), "{}", errors[0]);
}
