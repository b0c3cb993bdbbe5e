//! The parser, the checker and the evaluator of rule files.

#![no_main]

mod words;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ruleng::internals::fuzzing::rules_run(bytes);
});
