//! Machine IR in memory, with its reader and printer. Nothing here knows of analyses or rules.

mod block;
mod bytes;
#[cfg(embedded)]
mod detect;
mod dialect;
mod facts;
mod fault;
mod frame;
mod function;
mod instr;
mod ir;
mod module;
mod operand;
mod parallel;
mod patch;
mod print;
mod property;
mod read;
#[cfg(embedded)]
mod release;
pub mod schema;
mod setting;
mod store;
mod successors;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod text;
mod words;
mod written;
mod yaml;

pub use block::{Attributes, Block, BlockId, Edge, Edges, LiveIn, Probability};
use bytes::{
    as_text, byte_set, find_pair, into_text, is_identifier_byte, is_name_byte, push_number,
    with_alphanumerics,
};
#[cfg(embedded)]
pub use detect::{detect_target, detect_target_assuming};
pub use fault::oddity;
pub use frame::{JumpTable, Slot, StackObject};
pub use function::{Change, Cursor, Function, Substitution, VRegInfo};
pub use instr::{Instr, InstrFlags, InstrId, Memory, Operands, asm_group_size, is_debug_clause};
pub use ir::{IrFacts, quote, unquote};
pub use module::{Growing, Module};
pub use operand::{Immediate, Operand, OperandValue, Reg, RegFlags, RegOperand, TextKind, VReg};
pub use parallel::{Jobs, Worker, for_each_function, for_each_function_with, is_needless};
pub use print::{Tracker, code_text, function_text, instr_text, operand_text, reg_text};
pub use property::Property;
pub use read::{CLAUSES, decode};
#[cfg(embedded)]
pub use release::{for_release, target_error};
pub use text::{Text, Texts, spread};
