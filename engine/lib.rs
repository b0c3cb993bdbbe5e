//! Applies machine passes, written as rule files, to LLVM machine IR. [`Passes`] does from Rust what
//! `ruleng apply` does from a shell.

mod analysis;
mod checkers;
mod cli;
mod diagnostic;
mod diff;
mod driver;
mod facade;
#[cfg(any(test, feature = "internals"))]
mod fuzzing;
mod language;
mod limits;
mod mir;
mod report;
mod rewrite;
mod spool;
mod stack;
mod target;

#[doc(hidden)]
pub use cli::{exit_status, main};
pub use diagnostic::{Diagnostic, Severity};
pub use facade::{Output, Passes};

/// The engine's modules, for benchmarks and fuzz targets. They carry no promise of stability.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub mod analysis {
        pub use crate::analysis::*;
    }
    pub mod checkers {
        pub use crate::checkers::*;
    }
    pub mod diagnostic {
        pub use crate::diagnostic::*;
    }
    pub mod fuzzing {
        pub use crate::fuzzing::*;
    }
    pub mod mir {
        pub use crate::mir::*;
    }
    pub mod rewrite {
        pub use crate::rewrite::*;
    }
    pub mod target {
        pub use crate::target::*;
    }
}
