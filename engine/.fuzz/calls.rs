//! The built-ins, with arguments of any value.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ruleng::internals::fuzzing::calls_survive(bytes);
});
