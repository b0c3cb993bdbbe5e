//! Keeps a memory operand from naming a stack object that its instruction no longer does.

use crate::mir::{Function, InstrId, Slot};

/// The access may now be to another stack object, or reach the same from another's address. `llc` would reorder it
/// by the object that its memory operand names.
pub fn forget_address(function: &mut Function, id: InstrId, slot: Slot) {
    let mut memory = function.instr(id).memory.clone();
    for access in &mut memory {
        let text = function.texts.get(*access);
        if let Some(bare) = without_address(text).filter(|_| Slot::in_memory(text) == Some(slot)) {
            *access = function.texts.intern(&bare);
        }
    }
    function.edit(id, |instr| instr.memory = memory);
}

/// Without the offset, `llc` would take the alignment of the base for that of the access. So the latter is spelt out.
fn without_address(access: &str) -> Option<String> {
    let (head, address) = access.strip_suffix(')')?.split_once(" %")?;
    let number = |text: &str| text.trim().parse::<u64>().ok();
    // A quoted name may hold a comma.
    let mut items = address.rsplit('"').next()?.split(',').map(str::trim);
    let offset = items.next()?.rsplit_once(['+', '-']).and_then(|it| number(it.1)).unwrap_or(0);
    let (bases, mut kept): (Vec<_>, Vec<_>) =
        items.map(str::to_owned).partition(|it| it.starts_with("basealign "));
    let size =
        head.split_once(" (s").and_then(|it| number(it.1.split(')').next()?)).map(|bits| bits.div_ceil(8));
    let base =
        bases.first().and_then(|it| number(it.strip_prefix("basealign")?)).or(size.filter(|_| offset != 0));
    if let Some(both) = base.map(|it| it | offset).filter(|_| !kept.iter().any(|it| it.starts_with("align ")))
    {
        kept.insert(0, format!("align {}", both & both.wrapping_neg()));
    }
    kept.insert(0, head.rsplit_once(' ')?.0.to_owned());
    Some(kept.join(", ") + ")")
}

#[cfg(test)]
#[test]
fn an_access_without_its_address_claims_no_more_alignment() {
    for address in ["%stack.1 + 4", "%stack.1+4,basealign 16", "%stack.1.\"a, b\" - 4, align 4, basealign 16"]
    {
        assert_eq!(
            without_address(&format!("(load (s128) from {address})")).unwrap(),
            "(load (s128), align 4)"
        );
    }
}
