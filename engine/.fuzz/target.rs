//! The loader of target files.

#![no_main]

mod words;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ruleng::internals::fuzzing::target_loads(bytes);
});
