//! Every pass, on generated code.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ruleng::internals::fuzzing::passes_keep_values(bytes);
});
