//! Writes an input straight to its file. A child's peak memory starts at this process's, which must stay small.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use crate::machine::Machine;

const DEBUG_MODULE: &str = r#"--- |
  define void @f() !dbg !3 { ret void }
  !llvm.dbg.cu = !{!0}
  !llvm.module.flags = !{!2}
  !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
  !1 = !DIFile(filename: "f.c", directory: ".")
  !2 = !{i32 2, !"Debug Info Version", i32 3}
  !3 = distinct !DISubprogram(name: "f", file: !1, unit: !0, spFlags: DISPFlagDefinition)
  !4 = !DILocalVariable(name: "x", scope: !3)
  !5 = !DILocation(line: 2, scope: !3)
...
"#;

pub struct Writer {
    file: BufWriter<File>,
    pub machine: &'static Machine,
    /// The physical registers that each block lists.
    live_ins: String,
    /// The keys that follow the body are written from these.
    slots: Vec<(usize, &'static str)>,
    tables: Vec<Vec<usize>>,
}

impl Writer {
    pub fn new(path: &Path, machine: &'static Machine) -> Self {
        let file = BufWriter::new(File::create(path).unwrap());
        Self { file, machine, live_ins: String::new(), slots: Vec::new(), tables: Vec::new() }
    }

    pub fn text(&mut self, text: &str) {
        self.file.write_all(text.as_bytes()).unwrap();
    }

    /// Must come first in a file that has debug values.
    pub fn debug_module(&mut self) {
        self.text(DEBUG_MODULE);
    }

    /// Starts a function and its block 0.
    pub fn begin(&mut self, name: &str, live_ins: &str) {
        self.text(&format!("---\nname: {name}\ntracksRegLiveness: true\n{}body: |\n", self.machine.header));
        self.live_ins = live_ins.into();
        self.lines("bb.0:");
    }

    /// Changes the live-ins of the blocks to come.
    pub fn set_live_ins(&mut self, live_ins: &str) {
        self.live_ins = live_ins.into();
    }

    pub fn lines(&mut self, lines: &str) {
        for line in lines.lines().map(str::trim) {
            let is_label = line.starts_with("bb.");
            writeln!(self.file, "{}{line}", if is_label { "  " } else { "    " }).unwrap();
            if is_label && !self.live_ins.is_empty() {
                writeln!(self.file, "    liveins: {}", self.live_ins).unwrap();
            }
        }
    }

    pub fn debug_value(&mut self, place: &str) {
        emit!(self, "DBG_VALUE {place}, $noreg, !4, !DIExpression(), debug-location !5");
    }

    /// Makes a spill slot of this many bytes, on this stack.
    pub fn slot(&mut self, bytes: usize, stack: &'static str) -> String {
        self.slots.push((bytes, stack));
        format!("%stack.{}", self.slots.len() - 1)
    }

    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    /// Makes a jump table and gives its number. Its blocks become the successors of the block just started.
    pub fn table(&mut self, blocks: Vec<usize>) -> usize {
        self.text("    successors: ");
        self.list(blocks.iter().map(|block| format!("%bb.{block}")));
        self.text("\n");
        self.tables.push(blocks);
        self.tables.len() - 1
    }

    pub fn list(&mut self, items: impl Iterator<Item = String>) {
        for (index, item) in items.enumerate() {
            write!(self.file, "{}{item}", if index == 0 { "" } else { ", " }).unwrap();
        }
    }

    pub fn end(&mut self) {
        for (id, (bytes, stack)) in std::mem::take(&mut self.slots).into_iter().enumerate() {
            self.text(if id == 0 { "stack:\n" } else { "" });
            let fields = format!("size: {bytes}, alignment: {}, stack-id: {stack}", bytes.min(128));
            self.text(&format!("  - {{ id: {id}, type: spill-slot, {fields} }}\n"));
        }
        for (id, blocks) in std::mem::take(&mut self.tables).into_iter().enumerate() {
            self.text(if id == 0 { "jumpTable:\n  kind: block-address\n  entries:\n" } else { "" });
            self.text(&format!("    - {{ id: {id}, blocks: [ "));
            self.list(blocks.iter().map(|block| format!("'%bb.{block}'")));
            self.text(" ] }\n");
        }
        self.text("...\n");
    }
}
