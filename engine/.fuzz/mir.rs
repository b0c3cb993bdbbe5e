//! The MIR reader, the printer and the verifier.

#![no_main]

mod words;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ruleng::internals::fuzzing::mir_reads_back(bytes);
});
