//! A run converts a shipped fact for a shipped file only as far as it reads it. Here all are converted whole.

use super::super::check;
use super::super::facts::Converter;
use super::for_each_shipped_pass;

#[test]
fn shipped_facts_fit_the_shipped_rules_and_can_be_searched_by_opcode() {
    let mut searched = 0;
    for_each_shipped_pass(|name, file, target| {
        let program = check(file, target, &[]).unwrap_or_else(|errors| panic!("{}", errors[0]));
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
    });
    assert!(searched > 50);
}
