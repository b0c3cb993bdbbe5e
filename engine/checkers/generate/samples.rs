//! The target's fact `samples`: the classes and instructions from which functions are made up.

use serde::Deserialize;

use crate::checkers::records::Reader;
use crate::diagnostic::Diagnostic;
use crate::target::Target;

/// How many of a class's registers hold no variable: one for each source of an instruction, and its result.
pub const SCRATCH: usize = 3;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Samples {
    pub triple: String,
    /// Further lines for the YAML of each function.
    #[serde(default)]
    pub header: Vec<String>,
    pub classes: Vec<Class>,
    pub operations: Vec<Template>,
    /// Each is a comparison and a branch to `{block}`.
    pub conditions: Vec<Template>,
    pub jump: String,
    /// It reads one variable.
    pub exit: Template,
    /// With its frame set-up. It changes no register of a class.
    pub call: Option<Template>,
    #[serde(default)]
    pub regions: Vec<Region>,
}

/// A construct of structured control flow, such as an `if` that only some threads enter.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Region {
    /// The classes of its own variables. Its templates name them by number.
    pub variables: Vec<String>,
    /// Each but the first starts a block, and each goes on to the next.
    pub steps: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    pub first: Vec<Template>,
    /// May any code stand between `first` and `last`?
    pub nests: bool,
    pub last: Vec<Template>,
    /// With the number of the step to which it may go.
    pub branch: Option<(Template, usize)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Class {
    pub name: String,
    /// [`SCRATCH`] registers, then one for each variable. No register of another class overlaps them.
    pub registers: Vec<String>,
    /// The registers in which the first variables arrive. Each is that variable's own.
    #[serde(default)]
    pub arguments: usize,
    pub constant: Option<String>,
    pub spill: Option<Spill>,
    pub parts: Option<Parts>,
}

/// The texts name the register `{0}` and the stack object `{slot}`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spill {
    pub save: String,
    pub restore: String,
    pub stack_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parts {
    pub class: String,
    pub indices: Vec<String>,
}

/// Lines of MIR with `{0}` for the result, `{1}` and on for the sources, and `{n}` for a small number.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Template {
    pub lines: Vec<String>,
    pub writes: Option<String>,
    #[serde(default)]
    pub reads: Vec<String>,
    /// Is the first source tied to the result?
    #[serde(default)]
    pub tied: bool,
}

impl Samples {
    pub fn new(target: &Target) -> Result<Self, Diagnostic> {
        let reader = Reader { target, fact: "samples" };
        let samples: Self = reader.decode()?;
        if samples.classes.is_empty() { Err(reader.error("there are no classes")) } else { Ok(samples) }
    }

    pub fn class(&self, name: &str) -> &Class {
        let class = self.classes.iter().find(|class| class.name == name);
        class.unwrap_or_else(|| panic!("the fact `samples` does not describe the class `{name}`"))
    }
}
