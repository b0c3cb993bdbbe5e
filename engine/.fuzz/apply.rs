//! Every pass, on any MIR.

#![no_main]

mod words;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ruleng::internals::fuzzing::passes_survive(bytes);
});
