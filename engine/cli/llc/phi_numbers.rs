//! Gives back the debug instruction numbers of PHIs. Once `llc` has made copies of its PHIs, it keeps those numbers in
//! a table that MIR does not hold, so a cut there would leave every reference to one without a location.

use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::mir::{Function, InstrId, Module, Reg, VReg};
use crate::target::{Opcode, Target};

/// Whether the module has a reference that could be to a PHI.
pub fn may_be_missing(module: &Module) -> Result<bool, Diagnostic> {
    Ok(module.search(|text| text.find("dbg-instr-ref("))?.is_some())
}

/// The text of `later`, with the number of each PHI of `earlier` on the copy that now defines its result.
pub fn restored(earlier: &Module, later: &Module, target: &Target) -> Result<String, Diagnostic> {
    let mut text: String = later.print_ir().collect();
    for index in 0..later.function_count() {
        let mut function = later.function(index, target, &mut Vec::new())?;
        if let Some(index) = earlier.find_function(&function.name) {
            number_copies(&earlier.function(index, target, &mut Vec::new())?, &mut function);
        }
        later.print_function(&function, target, &mut text);
    }
    Ok(text)
}

fn number_copies(earlier: &Function, later: &mut Function) {
    let numbered = |(id, result)| Some((result, earlier.instr(id).debug_number?));
    let numbers: FxHashMap<_, _> = results(earlier, Opcode::PHI).into_iter().filter_map(numbered).collect();
    for (id, result) in results(later, Opcode::COPY) {
        if let Some(&number) = numbers.get(&result) {
            later.edit(id, |copy| _ = copy.debug_number.get_or_insert(number));
        }
    }
}

/// The instructions with this opcode, each with the register that it defines. One with a name is left out, since its id
/// may differ between two files.
fn results(function: &Function, opcode: Opcode) -> Vec<(InstrId, VReg)> {
    let result = |id| match function.instr(id).operands.first()?.as_reg()?.reg {
        Reg::Virt(reg) if function.vreg(reg).name.is_none() => Some((id, reg)),
        _ => None,
    };
    let code = function.blocks().flat_map(|block| function.code(block));
    code.filter(|&id| function.opcode(id) == opcode).filter_map(result).collect()
}
