//! Writes a program as MIR of one stage.

use std::fmt::Write;

use petgraph::unionfind::UnionFind;

use super::program::{End, Program, Statement, Use, Var};
use super::samples::{Class, SCRATCH, Samples};
use super::{Stage, metadata};
use crate::target::Target;

struct Writer<'a> {
    target: &'a Target,
    samples: &'a Samples,
    program: &'a Program<'a>,
    stage: Stage,
    function: usize,
    /// The class of each virtual register.
    classes: Vec<&'a str>,
    /// The register that holds each variable now.
    names: Vec<String>,
    lines: Vec<String>,
}

/// One function's YAML document.
pub fn function(
    target: &Target,
    samples: &Samples,
    program: &Program,
    stage: Stage,
    function: usize,
) -> String {
    let (classes, names, lines) = Default::default();
    let mut writer = Writer { target, samples, program, stage, function, classes, names, lines };
    let body = writer.body();
    let mut text = format!("---\nname: f{function}\ntracksRegLiveness: true\n");
    _ = writeln!(text, "isSSA: {}\nnoVRegs: {}", stage == Stage::Ssa, stage == Stage::Allocated);
    text += if writer.classes.is_empty() { "registers: []\n" } else { "registers:\n" };
    for (id, class) in writer.classes.iter().enumerate() {
        _ = writeln!(text, "  - {{ id: {id}, class: {class} }}");
    }
    let spilled: Vec<_> = (0..program.variables.len()).filter(|&var| writer.slot(var).is_some()).collect();
    text += if spilled.is_empty() && program.locals.is_empty() { "stack: []\n" } else { "stack:\n" };
    for (id, &var) in spilled.iter().enumerate() {
        let class = program.variables[var].class;
        let desc = target.class_desc(target.class(&class.name).expect("a class of the target"));
        let stack_id = class.spill.as_ref().and_then(|it| it.stack_id.as_deref()).unwrap_or("default");
        let layout =
            format!("size: {}, alignment: {}, stack-id: {stack_id}", desc.spill_size, desc.spill_align);
        _ = writeln!(text, "  - {{ id: {id}, type: spill-slot, {layout} }}");
    }
    for (id, (size, alignment)) in (spilled.len()..).zip(&program.locals) {
        _ = writeln!(text, "  - {{ id: {id}, size: {size}, alignment: {alignment} }}");
    }
    if program.has_calls {
        text += "frameInfo:\n  adjustsStack: true\n  hasCalls: true\n";
    }
    samples.header.iter().for_each(|line| _ = writeln!(text, "{line}"));
    format!("{text}body: |\n{body}...\n")
}

/// Blocks.
impl<'a> Writer<'a> {
    fn body(&mut self) -> String {
        let program = self.program;
        let live_ins = program.live_ins();
        let homes: Vec<_> = program.variables.iter().map(|it| format!("${}", it.register)).collect();
        let count = program.blocks.len();
        let (mut at_start, mut at_end) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let mut code = vec![None; count];
        // A block with one predecessor goes on with its registers, so that one is written first.
        let mut open = vec![(0, homes)];
        while let Some((block, names)) = open.pop() {
            if code[block].is_some() {
                continue;
            }
            self.names = names;
            if self.stage != Stage::Allocated && program.predecessors(block).len() > 1 {
                at_start[block] = live(&live_ins[block]).map(|var| (var, self.destination(var))).collect();
            }
            self.block(block, &live_ins[block]);
            at_end[block].clone_from(&self.names);
            code[block] = Some(std::mem::take(&mut self.lines));
            open.extend(
                program.blocks[block].end.successors().into_iter().map(|to| (to, self.names.clone())),
            );
        }

        let mut webs = UnionFind::new(self.classes.len());
        let mut text = String::new();
        for (block, lines) in code.into_iter().enumerate() {
            let successors = program.blocks[block].end.successors().into_iter().map(|to| format!("%bb.{to}"));
            let is_physical =
                |&var: &Var| block == 0 || self.stage == Stage::Allocated && self.slot(var).is_none();
            let registers = live(&live_ins[block])
                .filter(is_physical)
                .map(|var| format!("${}", program.variables[var].register));
            _ = writeln!(
                text,
                "  bb.{block}:\n    successors: {}\n    liveins: {}",
                list(successors),
                list(registers)
            );
            for (var, name) in &at_start[block] {
                if self.stage == Stage::OutOfSsa {
                    for from in program.predecessors(block) {
                        webs.union(number(name), number(&at_end[from][*var]));
                    }
                    continue;
                }
                let incoming = program
                    .predecessors(block)
                    .into_iter()
                    .map(|from| format!("{}, %bb.{from}", at_end[from][*var]));
                _ = writeln!(text, "    {name} = PHI {}", list(incoming));
            }
            lines.iter().flatten().for_each(|line| _ = writeln!(text, "    {line}"));
        }
        renamed(&text, &webs)
    }

    fn block(&mut self, index: usize, live_in: &[bool]) {
        let block = &self.program.blocks[index];
        for var in live(live_in).filter(|_| index == 0) {
            self.set_from(var, &format!("${}", self.program.variables[var].register));
        }
        block.statements.iter().for_each(|statement| self.statement(statement));
        let jump_to = match &block.end {
            End::Jump(to) => *to,
            End::Branch { result, condition, taken, other } => {
                let class = condition.template.writes.as_ref().filter(|_| result.is_none());
                let scratch = class.map(|name| self.scratch(self.samples.class(name), 0));
                let sources = self.sources(condition);
                let result = result.map(|var| self.destination(var)).or(scratch).unwrap_or_default();
                self.expand(condition, &result, &sources);
                let branch = self.lines.pop().expect("a condition ends in its branch");
                self.lines.push(branch.replace("{block}", &format!("%bb.{taken}")));
                *other
            }
            End::Exit(exit) => {
                let sources = self.sources(exit);
                return self.expand(exit, "", &sources);
            }
        };
        if block.always_jumps || jump_to != index + 1 {
            self.lines.push(self.samples.jump.replace("{block}", &format!("%bb.{jump_to}")));
        }
    }
}

/// Statements.
impl<'a> Writer<'a> {
    fn statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Compute(dst, ref used) => self.compute(dst, used),
            Statement::Constant(dst, number) => {
                let text = self.class(dst).constant.as_ref().expect("a class with variables has constants");
                self.set(dst, |dst| text.replace("{0}", dst).replace("{n}", &number.to_string()));
            }
            Statement::Undefine(dst) => self.set(dst, |dst| format!("{dst} = IMPLICIT_DEF")),
            Statement::Copy { dst, src } => {
                let src = self.source(src, 0);
                self.set_from(dst, &src);
            }
            Statement::Swap(one, other) if self.stage == Stage::Ssa => self.names.swap(one, other),
            Statement::Swap(one, other) => {
                let (kept, first) = (self.scratch(self.class(one), 0), self.source(one, 0));
                self.copy(&kept, &first);
                let second = self.source(other, 1);
                self.set_from(one, &second);
                self.set_from(other, &kept);
            }
            Statement::Build { dst, ref parts } => {
                let parts =
                    parts.iter().enumerate().map(|(at, part)| part.map(|var| self.source(var, at))).collect();
                self.build(dst, parts);
            }
            Statement::Insert { dst, part, src } => {
                let (whole, src) = (self.source(dst, SCRATCH - 1), self.source(src, 0));
                if self.stage == Stage::Ssa {
                    let index = self.index(dst, part);
                    return self
                        .set(dst, |dst| format!("{dst} = INSERT_SUBREG {whole}, {src}, %subreg.{index}"));
                }
                self.copy(&self.part(&whole, dst, part), &src);
                self.save(dst, &whole);
            }
            Statement::Extract { dst, src, part } => {
                let whole = self.source(src, 0);
                self.set_from(dst, &self.part(&whole, src, part));
            }
            Statement::SwapParts(var) => {
                let whole = self.source(var, 0);
                let narrow =
                    self.samples.class(&self.class(var).parts.as_ref().expect("a class with parts").class);
                let parts = [1, 0].map(|part| {
                    let kept = self.scratch(narrow, part);
                    self.copy(&kept, &self.part(&whole, var, part));
                    Some(kept)
                });
                self.build(var, parts.into());
            }
            Statement::Describe(var) => {
                let place =
                    self.slot(var).map_or(format!("{}, $noreg", self.names[var]), |slot| slot + ", 0");
                let [_, variable, location] = metadata(self.function);
                self.lines.push(format!(
                    "DBG_VALUE {place}, !{variable}, !DIExpression(), debug-location !{location}"
                ));
            }
        }
    }

    fn compute(&mut self, dst: Option<Var>, used: &Use) {
        let mut sources = self.sources(used);
        let Some(dst) = dst else { return self.expand(used, "", &sources) };
        let is_two_address = used.template.tied && self.stage != Stage::Ssa;
        let is_read = |sources: &[Var]| is_two_address && sources.contains(&dst);
        let is_detour = is_read(used.sources.get(1..).unwrap_or_default());
        let result = match is_read(&used.sources) {
            _ if is_detour => self.scratch(self.class(dst), SCRATCH - 1),
            true => sources[0].clone(),
            false => self.destination(dst),
        };
        if is_two_address {
            let tied = std::mem::replace(&mut sources[0], result.clone());
            self.copy(&result, &tied);
        }
        self.expand(used, &result, &sources);
        if is_detour { self.set_from(dst, &result) } else { self.save(dst, &result) }
    }

    fn build(&mut self, dst: Var, parts: Vec<Option<String>>) {
        let whole = self.destination(dst);
        let defined = parts.iter().enumerate().filter_map(|(at, part)| Some((at, part.as_ref()?)));
        if self.stage == Stage::Ssa {
            let operands = list(defined.map(|(at, part)| format!("{part}, %subreg.{}", self.index(dst, at))));
            return self.lines.push(format!("{whole} = REG_SEQUENCE {operands}"));
        }
        for (at, part) in defined {
            let copy = format!("{} = COPY {part}", self.part(&whole, dst, at));
            self.lines.push(match self.stage {
                _ if at > 0 => copy,
                Stage::Allocated => format!("{copy}, implicit-def {whole}"),
                Stage::Ssa | Stage::OutOfSsa => format!("undef {copy}"),
            });
        }
        self.save(dst, &whole);
    }

    fn expand(&mut self, used: &Use, result: &str, sources: &[String]) {
        for line in &used.template.lines {
            let line = line.replace("{0}", result).replace("{n}", &used.number.to_string());
            self.lines.push(
                sources
                    .iter()
                    .zip(1..)
                    .fold(line, |line, (name, at)| line.replace(&format!("{{{at}}}"), name)),
            );
        }
    }
}

/// Registers.
impl<'a> Writer<'a> {
    /// Sets a variable by one instruction, which `line` writes given the register.
    fn set(&mut self, var: Var, line: impl FnOnce(&str) -> String) {
        let register = self.destination(var);
        self.lines.push(line(&register));
        self.save(var, &register);
    }

    fn set_from(&mut self, var: Var, register: &str) {
        if self.slot(var).is_some() {
            return self.save(var, register);
        }
        let destination = self.destination(var);
        self.copy(&destination, register);
    }

    fn copy(&mut self, dst: &str, src: &str) {
        self.lines.extend((dst != src).then(|| format!("{dst} = COPY {src}")));
    }

    fn sources(&mut self, used: &Use) -> Vec<String> {
        used.sources.iter().enumerate().map(|(at, &var)| self.source(var, at)).collect()
    }

    /// The register from which to read a variable. If that is spilled, it is reloaded into scratch register `at`.
    fn source(&mut self, var: Var, at: usize) -> String {
        let Some((slot, spill)) = self.slot(var).zip(self.class(var).spill.as_ref()) else {
            return self.names[var].clone();
        };
        let register = self.scratch(self.class(var), at);
        self.lines.push(spill.restore.replace("{0}", &register).replace("{slot}", &slot));
        register
    }

    /// The register in which to compute a variable's next value.
    fn destination(&mut self, var: Var) -> String {
        if self.stage != Stage::Allocated || self.slot(var).is_some() {
            self.names[var] = self.scratch(self.class(var), SCRATCH - 1);
        }
        self.names[var].clone()
    }

    fn save(&mut self, var: Var, register: &str) {
        if let Some((slot, spill)) = self.slot(var).zip(self.class(var).spill.as_ref()) {
            self.lines.push(spill.save.replace("{0}", register).replace("{slot}", &slot));
        }
    }

    /// A new virtual register, or one of the class's scratch registers.
    fn scratch(&mut self, class: &'a Class, at: usize) -> String {
        if self.stage == Stage::Allocated {
            return format!("${}", class.registers[at]);
        }
        self.classes.push(&class.name);
        format!("%{}", self.classes.len() - 1)
    }

    fn slot(&self, var: Var) -> Option<String> {
        let variables = &self.program.variables;
        let number = || variables[..var].iter().filter(|it| it.is_spilled).count();
        (self.stage == Stage::Allocated && variables[var].is_spilled).then(|| format!("%stack.{}", number()))
    }

    /// A part of `whole`, which is a register of the variable's class.
    fn part(&self, whole: &str, var: Var, part: usize) -> String {
        let (target, index) = (self.target, self.index(var, part));
        let physical =
            || target.sub_register(target.register(whole.strip_prefix('$')?)?, target.subreg(index)?);
        physical().map_or(format!("{whole}.{index}"), |part| format!("${}", target.register_name(part)))
    }

    fn index(&self, var: Var, part: usize) -> &'a str {
        &self.class(var).parts.as_ref().expect("a class with parts").indices[part]
    }

    fn class(&self, var: Var) -> &'a Class {
        self.program.variables[var].class
    }
}

/// LLVM wants the values of one register to be connected. So out of SSA too, each value is given a register
/// of its own, and here those that a PHI would join become one.
fn renamed(text: &str, webs: &UnionFind<usize>) -> String {
    let mut pieces = text.split('%');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |done, piece| {
        let rest = piece.trim_start_matches(|it: char| it.is_ascii_digit());
        let web = piece[..piece.len() - rest.len()].parse().map(|register| webs.find(register).to_string());
        done + "%" + &web.unwrap_or_default() + rest
    })
}

fn number(register: &str) -> usize {
    register[1..].parse().expect("a virtual register")
}

fn live(is_live: &[bool]) -> impl Iterator<Item = Var> {
    (0..is_live.len()).filter(|&var| is_live[var])
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
