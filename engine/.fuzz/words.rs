//! Three changes in four are by words and lines, and the rest are libFuzzer's own.

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    if seed.is_multiple_of(4) {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let changed = ruleng::internals::fuzzing::mutate(&data[..size], seed.into());
    let size = changed.len().min(most);
    data[..size].copy_from_slice(&changed[..size]);
    size
});
