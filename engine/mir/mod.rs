//! Machine IR in memory, with its reader and printer. Nothing here knows of analyses or rules.

mod block;
mod frame;
mod function;
mod instr;
mod operand;
mod property;
mod text;

pub use block::{Block, BlockId, Edge, LiveIn, Probability};
pub use frame::{JumpTable, Slot, StackObject};
pub use function::{Change, Cursor, Function, Substitution, VRegInfo};
pub use instr::{Extras, Instr, InstrFlags, InstrId, Operands};
pub use operand::{Operand, OperandValue, Reg, RegFlags, RegOperand, TextKind, VReg};
pub use property::Property;
pub use text::{Text, Texts};
