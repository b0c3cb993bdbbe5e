//! ruleng

mod analysis;
mod cli;
mod diagnostic;
mod mir;
mod rewrite;
mod target;

#[doc(hidden)]
pub use cli::main;

/// The engine's modules, for benchmarks and fuzz targets. They carry no promise of stability.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub mod target {
        pub use crate::target::*;
    }
}
