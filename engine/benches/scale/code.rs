//! Writes the parts of a graph in one machine's instructions.

use crate::machine::Machine;
use crate::writer::Writer;

/// A value is the number of its virtual register.
pub struct Code<'a> {
    pub out: &'a mut Writer,
    is_allocated: bool,
    has_debug_values: bool,
    count: usize,
}

impl<'a> Code<'a> {
    pub fn new(out: &'a mut Writer, is_allocated: bool) -> Self {
        Self { out, is_allocated, has_debug_values: false, count: 0 }
    }

    pub fn with_debug_values(&mut self) -> &mut Self {
        self.out.debug_module();
        self.has_debug_values = true;
        self
    }

    pub fn begin(&mut self, name: &str) -> usize {
        let Machine { value, arguments, class, .. } = self.out.machine;
        self.out.begin(name, &format!("{value}, {arguments}"));
        self.count = 0;
        if !self.is_allocated {
            self.out.set_live_ins("");
            emit!(self.out, "%0:{class} = COPY {value}\n{}", self.out.machine.ssa_arguments);
        }
        0
    }

    /// Continues block `at`, and ends in block `at + 3`. Both ways end alike.
    pub fn diamond(&mut self, value: usize, at: usize) -> usize {
        self.branch(value, at + 2);
        let inputs = [at + 1, at + 2].map(|block| self.arm(value, block, at + 3));
        self.block(at + 3);
        self.phi(&inputs)
    }

    /// Starts block `at`, and ends in the block after its cases.
    pub fn switch(&mut self, value: usize, at: usize, cases: usize) -> usize {
        self.dispatch(at, cases);
        let inputs: Vec<_> = (1..=cases).map(|case| self.arm(value, at + case, at + cases + 1)).collect();
        self.block(at + cases + 1);
        self.phi(&inputs)
    }

    pub fn dispatch(&mut self, at: usize, cases: usize) {
        self.block(at);
        let table = self.out.table((at + 1..=at + cases).collect());
        self.fill(&self.out.machine.switch.unwrap().replace("?n", &table.to_string()), 0);
    }

    fn arm(&mut self, value: usize, block: usize, join: usize) -> (usize, usize) {
        self.block(block);
        let result = self.work(value);
        self.tail(result);
        self.jump(join);
        (result, block)
    }

    pub fn tail(&mut self, value: usize) {
        for offset in ["0", "4", "8"].into_iter().take(if self.is_allocated { 3 } else { 1 }) {
            self.fill(&self.out.machine.store.replace("?n", offset), value);
            self.describe(value);
        }
    }

    pub fn work(&mut self, value: usize) -> usize {
        let result = self.fresh();
        self.work_into(result, value)
    }

    pub fn work_into(&mut self, result: usize, value: usize) -> usize {
        let machine = self.out.machine;
        if self.is_allocated {
            // Each VGPR that holds spilled SGPRs is listed in every block, so their number must not grow too.
            let slot = match machine.family {
                "amdgpu" if self.out.slot_count() >= 100 => format!("%stack.{}", result % 100),
                "amdgpu" => self.out.slot(4, "sgpr-spill"),
                _ => self.out.slot(4, "default"),
            };
            self.fill(&machine.allocated_work.replace("?slot", &slot), value);
            if self.has_debug_values {
                self.out.debug_value(&slot);
            }
        } else {
            self.fill(&machine.ssa_work.replace("?out", &self.name(result)), value);
        }
        self.describe(result);
        result
    }

    fn describe(&mut self, value: usize) {
        if self.has_debug_values {
            self.out.debug_value(&self.name(value));
        }
    }

    pub fn phi(&mut self, inputs: &[(usize, usize)]) -> usize {
        let result = self.fresh();
        if !self.is_allocated {
            self.out.text(&format!("    %{result}:{} = PHI ", self.out.machine.class));
            self.out.list(inputs.iter().map(|(value, block)| format!("%{value}, %bb.{block}")));
            self.out.text("\n");
        }
        result
    }

    pub fn block(&mut self, block: usize) {
        emit!(self.out, "bb.{block}:");
    }

    pub fn branch(&mut self, value: usize, to: usize) {
        let machine = self.out.machine;
        let text = if self.is_allocated { machine.allocated_branch } else { machine.ssa_branch };
        self.fill(&text.replace("?to", &format!("%bb.{to}")), value);
    }

    pub fn jump(&mut self, to: usize) {
        self.out.lines(&self.out.machine.jump.replace("?to", &format!("%bb.{to}")));
    }

    pub fn exit(&mut self, value: usize) {
        if !self.is_allocated {
            emit!(self.out, "{} = COPY %{value}", self.out.machine.value);
        }
        self.out.lines(self.out.machine.exit);
    }

    pub fn finish(&mut self, value: usize) {
        self.exit(value);
        self.out.end();
    }

    fn fill(&mut self, text: &str, value: usize) {
        let mut text = text.replace("?in", &self.name(value)).replace("?n", &(4 * self.count).to_string());
        text = text.replace("?base", if self.is_allocated { self.out.machine.base } else { "%base" });
        for name in ["?a", "?b"] {
            if text.contains(name) {
                text = text.replace(name, &format!("%{}", self.fresh()));
            }
        }
        self.out.lines(&text);
    }

    fn name(&self, value: usize) -> String {
        if self.is_allocated { self.out.machine.value.into() } else { format!("%{value}") }
    }

    pub fn fresh(&mut self) -> usize {
        self.count += 1;
        self.count
    }
}
