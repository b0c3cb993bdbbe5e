//! Describes a generated function's variable by references to instructions, as X86 code does from `-O1` on.

use std::fmt::Write;

use super::Random;

/// Turns most `DBG_VALUE`s into references: to the instruction before if that defines the register, else to a `DBG_PHI`.
pub fn with_references(function: &str, random: &mut Random) -> String {
    let mut lines: Vec<_> =
        function.replace("\nisSSA:", "\ndebugInstrRef: true\nisSSA:").lines().map(str::to_owned).collect();
    for at in 1..lines.len() {
        let Some((indent, operands)) = lines[at].split_once("DBG_VALUE ") else { continue };
        let [place, offset, rest] = operands.splitn(3, ", ").collect::<Vec<_>>()[..] else { continue };
        if random.one_in(4) {
            continue;
        }
        let (variable, location) = rest.split_once("!DIExpression()").expect("as the generator writes it");
        let reference = format!(
            "{indent}DBG_INSTR_REF {variable}!DIExpression(DW_OP_LLVM_arg, 0), dbg-instr-ref({at}, 0){location}"
        );
        let defined = lines[at - 1].trim_start().split_once(" = ").filter(|it| it.0 == place);
        let is_generic = |code: &str| ["COPY", "PHI", "IMPLICIT_DEF"].iter().any(|it| code.starts_with(it));
        if let Some((_, code)) = defined.filter(|(_, code)| !is_generic(code) && !code.contains(" :: ")) {
            let comma = if code.contains(' ') { "," } else { "" };
            _ = write!(lines[at - 1], "{comma} debug-instr-number {at}");
            lines[at] = reference;
        } else {
            let bits = if offset == "0" { ", 32" } else { "" };
            lines[at] = format!("{indent}DBG_PHI {place}, {at}{bits}\n{reference}");
        }
    }
    lines.join("\n") + "\n"
}
