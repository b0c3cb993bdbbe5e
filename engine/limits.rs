//! The limits on what an input may ask of ruleng. Each holds for the whole process, and has a flag that raises it.

use std::sync::atomic::{AtomicU64, Ordering};

pub struct Limit {
    /// Without its dashes.
    pub flag: &'static str,
    pub description: &'static str,
    pub default: u64,
    /// The most that the flag may ask for: what the stack, or the width of an id, allows.
    pub ceiling: u64,
    value: AtomicU64,
}

macro_rules! limits {
    ($($name:ident: $flag:literal, $default:expr, $ceiling:expr, $description:literal;)*) => {
        $(pub static $name: Limit = Limit {
            flag: $flag,
            description: $description,
            default: $default,
            ceiling: $ceiling,
            value: AtomicU64::new($default),
        };)*
        pub static ALL: &[&Limit] = &[$(&$name),*];
    };
}

limits! {
    // MIR.
    MIR_BYTES: "max-mir-bytes", 1 << 32, 1 << 48, "Bytes in a MIR file";
    DOCUMENT_BYTES: "max-document-bytes", 1 << 31, (1 << 32) - 16, "Bytes in one machine function, or in the IR module";
    YAML_NESTING: "max-yaml-nesting", 64, 500, "Lists and maps within each other in MIR";
    YAML_KEYS: "max-yaml-keys", 1000, 100_000, "Keys in one map in MIR";
    REGISTER_NUMBER: "max-register-number", (1 << 22) - 1, (1 << 30) - 1, "The number of a virtual register in MIR";
    BLOCK_NUMBER: "max-block-number", (1 << 21) - 1, (1 << 30) - 1, "The number of a block in MIR";

    // Rule files.
    RULE_BYTES: "max-rule-bytes", 1 << 20, 1 << 30, "Bytes in a rule file";
    RULE_NESTING: "max-rule-nesting", 100, 1000, "Brackets within brackets in a rule file";
    EXPRESSION_PARTS: "max-expression-parts", 500, 2000, "Operands and operators in an expression and in those around it";
    EXPRESSIONS: "max-expressions", 2_000_000, 1 << 31, "Expressions in a pass, with an arm counted once for each of its alternatives";
    TYPE_PARTS: "max-type-parts", 1000, 10_000, "Types within the type of one expression";
    IMPORTS: "max-imports", 1000, 100_000, "Files that one pass imports";

    // Running passes.
    CALL_DEPTH: "max-call-depth", 10_000, 10_000_000, "Calls within calls in a pass";
    ROUNDS: "max-rounds", 1000, 1 << 40, "Rounds of a `repeat` that states no number";
    SECONDS: "max-seconds", 300, 1 << 32, "Seconds of one pass on one function";
    ITEMS: "max-items", 1 << 26, 1 << 31, "Items in a list, or bytes in a text, that a pass makes";
    ADDITIONS: "max-additions", 1_000_000, 1 << 31, "Instructions, blocks, registers and warnings that a pass makes, beyond 16 for each in its input";

    // Target files.
    TARGET_BYTES: "max-target-bytes", 1 << 26, 1 << 31, "Bytes in all the files of a target";
    TARGET_FILES: "max-target-files", 1000, 100_000, "Files that a target extends and includes";
    TARGET_DEPTH: "max-target-depth", 64, 1000, "Target files that extend or include one another in a chain";
    TARGET_NESTING: "max-target-nesting", 128, 512, "Levels of values within values in a target file";
    TARGET_ENTRIES: "max-target-entries", 100_000_000, 1 << 31, "Entries that a target's families, ranges and patterns expand to";
}

pub fn are_default() -> bool {
    ALL.iter().all(|limit| limit.value.load(Ordering::Relaxed) == limit.default)
}

impl Limit {
    pub fn get(&self) -> usize {
        usize::try_from(self.value.load(Ordering::Relaxed)).unwrap_or(usize::MAX)
    }

    pub fn set(&self, value: u64) {
        self.value.store(value, Ordering::Relaxed);
    }

    /// What to tell a user who has passed the limit.
    pub fn advice(&self) -> String {
        match self.get() as u64 >= self.ceiling {
            true => format!("`--{}` can raise this limit no further", self.flag),
            false => format!("`--{} N` raises this limit", self.flag),
        }
    }
}
