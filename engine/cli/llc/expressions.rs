//! Gives the debug expressions of MIR numbers. For each one that is spelt out, `llc`'s reader copies its table of all
//! the module's metadata, which takes minutes for a few megabytes.

use std::fmt::Write;

use indexmap::IndexSet;

const OPENING: &str = "!DIExpression(";

/// The same MIR with each expression of its functions defined in the IR. None if there is none.
pub fn numbered(mir: &str) -> Option<String> {
    let (ir, functions) = super::ir::split(mir)?;
    if !functions.contains(OPENING) {
        return None;
    }
    // Functions have metadata of their own too.
    let first = mir.lines().filter_map(defined_number).max()? + 1;
    let (mut expressions, mut rest) = (IndexSet::new(), String::with_capacity(functions.len()));
    for line in functions.split_inclusive('\n') {
        // Elsewhere it could be a part of inline assembly. A stack object's variable has one in the YAML.
        let is_debug = |&at: &usize| {
            line.trim_start().starts_with("DBG_") || line[..at].ends_with("debug-info-expression: '")
        };
        let found = line.find(OPENING).filter(is_debug).and_then(|at| Some((at, at + line[at..].find(')')?)));
        match found {
            Some((start, last)) => {
                let number = first + expressions.insert_full(&line[start..=last]).0;
                _ = write!(rest, "{}!{number}{}", &line[..start], &line[last + 1..]);
            }
            None => rest += line,
        }
    }
    let definitions = expressions.iter().zip(first..).map(|(text, number)| format!("  !{number} = {text}\n"));
    (!expressions.is_empty()).then(|| [ir, &definitions.collect::<String>(), &rest].concat())
}

fn defined_number(line: &str) -> Option<usize> {
    line.trim_start_matches([' ', '-', '\'', '"']).strip_prefix('!')?.split_once(" = ")?.0.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::numbered;

    #[test]
    fn each_expression_gets_one_number_past_all_others() {
        let mir = |definitions: &str, [empty, plus]: [&str; 2]| {
            format!(
                "--- |\n  !3 = !{{}}\n{definitions}...\n---\nmachineMetadataNodes:\n  - '!7 = !{{}}'
                 stack: [ {{ id: 0, debug-info-expression: '{empty}' }} ]\nbody: |
                 DBG_VALUE $edi, $noreg, !3, {empty}, debug-location !3\n INLINEASM &\"!DIExpression()\", 1
                 DBG_INSTR_REF !3, {plus}, dbg-instr-ref(1, 0)\n DBG_VALUE 0, $noreg, !3, {empty}\n"
            )
        };
        let spelt = ["!DIExpression()", "!DIExpression(DW_OP_plus_uconst, 8)"];
        let expected = mir(&format!("  !8 = {}\n  !9 = {}\n", spelt[0], spelt[1]), ["!8", "!9"]);
        assert_eq!(numbered(&mir("", spelt)).as_ref(), Some(&expected));
        assert_eq!(numbered(&expected), None);
    }
}
