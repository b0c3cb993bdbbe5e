//! What an instruction carries besides its operands: labels, other clauses, and entries of the function's lists.

use rustc_hash::FxHashSet;

use crate::mir::{CLAUSES, Function, Instr, InstrId, Text};
use crate::target::{OpcodeFlags, Target};

pub fn add_label(function: &mut Function, id: InstrId, name: &str) {
    // `llc` prints a symbol without the quotes that it would need to read it back.
    let spell = |byte: u8| match byte.is_ascii_alphanumeric() || b"_.".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("${byte:02X}"),
    };
    let name: String = name.bytes().map(spell).collect();
    let clause = function.texts.intern(&format!("pre-instr-symbol <mcsymbol {name}>"));
    add_clause(function, id, clause);
}

/// For each instruction that a pass is about to insert.
pub fn note_copy(function: &mut Function, instr: &Instr) {
    instr.extras.iter().for_each(|extras| function.copied_clauses.extend(&extras.clauses));
}

/// A label that the pass has copied, and left on both instructions.
pub fn repeated_label(function: &Function) -> Option<(InstrId, &str)> {
    let code = function
        .blocks()
        .take_while(|_| !function.copied_clauses.is_empty())
        .flat_map(|block| function.code(block));
    let all = code.flat_map(|id| clauses(function, id).iter().map(move |&clause| (id, clause)));
    let mut labels = all.filter(|it| is_copied_label(function, it.1));
    let mut seen = FxHashSet::default();
    labels.find(|it| !seen.insert(it.1)).map(|(id, label)| (id, function.texts.get(label)))
}

/// Labels go to the ends of the code that replaces `old`, and what is said of a call to the one call in it.
pub fn pass_on_extras(function: &mut Function, target: &Target, old: InstrId, new: &[InstrId]) {
    let Some(extras) = function.instr(old).extras.as_deref().cloned() else { return };
    let is_call = |id: &&InstrId| target.desc(function.opcode(**id)).flags.contains(OpcodeFlags::CALL);
    let call = only(new.iter().filter(is_call));
    if let Some(call) = call.filter(|_| !extras.entries.is_empty()) {
        function.edit(call, |instr| instr.extras.get_or_insert_default().entries = extras.entries);
    }
    for clause in extras.clauses {
        let is_indirect = |&id: &InstrId| {
            let operands = &function.instr(id).operands;
            operands.iter().any(|it| !it.is_implicit() && it.as_reg().is_some_and(|reg| !reg.is_def()))
        };
        let heir = match keyword(function, clause) {
            "pre-instr-symbol" => new.first().copied(),
            "post-instr-symbol" => new.last().copied(),
            "cfi-type" => call.filter(is_indirect),
            "heap-alloc-marker" => call,
            _ => only(new.iter()),
        };
        // A copy of `old` has it already, and a symbol can be defined only once.
        let has_it = |id| id != old && clauses(function, id).contains(&clause);
        let may_be_elsewhere = is_copied_label(function, clause);
        let is_taken = new.iter().copied().any(has_it)
            || may_be_elsewhere && function.blocks().flat_map(|block| function.code(block)).any(has_it);
        if !is_taken {
            heir.into_iter().for_each(|id| add_clause(function, id, clause));
        }
    }
}

/// `llc` reads one clause of each kind, in a fixed order.
fn add_clause(function: &mut Function, id: InstrId, clause: Text) {
    let rank = |&clause: &Text| CLAUSES.iter().position(|&it| it == keyword(function, clause));
    if let Err(at) = clauses(function, id).binary_search_by_key(&rank(&clause), rank) {
        function.edit(id, |instr| instr.extras.get_or_insert_default().clauses.insert(at, clause));
    }
}

fn is_copied_label(function: &Function, clause: Text) -> bool {
    function.copied_clauses.contains(&clause) && keyword(function, clause).ends_with("-instr-symbol")
}

fn clauses(function: &Function, id: InstrId) -> &[Text] {
    function.instr(id).extras.as_ref().map_or(&[], |extras| &extras.clauses)
}

fn keyword(function: &Function, clause: Text) -> &'static str {
    CLAUSES.into_iter().find(|it| function.texts.get(clause).starts_with(it)).unwrap_or_default()
}

fn only<'a>(mut ids: impl Iterator<Item = &'a InstrId>) -> Option<InstrId> {
    ids.next().copied().filter(|_| ids.next().is_none())
}
