//! The tests that need LLVM 22, and some older releases. Run them with `cargo test --test llvm --features internals`.

mod analyses;
mod cuts;
mod end_to_end;
mod frames;
#[cfg(feature = "internals")]
mod generated;
mod older;
mod older_cuts;
mod roundtrip;
mod targets;
#[cfg(feature = "internals")]
mod targets_oracle;
mod unrecorded;
mod variables;
