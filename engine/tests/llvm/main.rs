//! The tests that need LLVM 22. Run them with `cargo test --test llvm --features internals`.

mod analyses;
mod targets;
#[cfg(feature = "internals")]
mod targets_oracle;
