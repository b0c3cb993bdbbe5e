//! Looks at the IR in a file that `llc` has printed.

use rustc_hash::FxHashSet;

pub const OPENING: &str = "--- |";

/// The first document, which holds the IR, and the rest.
pub fn split(mir: &str) -> Option<(&str, &str)> {
    Some(mir.split_at(mir.strip_prefix(OPENING).and(mir.find("\n...\n"))? + 1))
}

/// Whether a function that the module defines may be called by name.
pub fn calls_own_function(ir: &str) -> bool {
    let (definitions, others): (Vec<_>, Vec<_>) =
        ir.lines().partition(|line| line.trim_start().starts_with("define "));
    let defined: FxHashSet<_> = definitions.into_iter().flat_map(applied_names).collect();
    others.into_iter().flat_map(applied_names).any(|name| defined.contains(name))
}

/// The global names in a line that a round bracket follows.
fn applied_names(line: &str) -> impl Iterator<Item = &str> {
    line.split('@').skip(1).filter_map(|rest| Some(rest.split_once('(')?.0))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_call_of_a_defined_function_counts() {
        let calls = |instruction| {
            super::calls_own_function(&format!(
                "  declare void @outer()\n  define void @\"in ner\"() {{\n    {instruction}\n    ret void\n  }}\n"
            ))
        };
        assert!(calls("tail call void @\"in ner\"()"));
        assert!(!calls("call void @outer()") && !calls("store ptr @\"in ner\", ptr addrspace(1) null"));
    }
}
