//! Writes what a run makes, a function at a time: the output or its diff, and the report.

use super::super::input::Input;
use super::super::output::{Draft, Output};
use super::super::replacement::Replacement;
use crate::analysis::Analysed;
use crate::diagnostic::Diagnostic;
use crate::diff::{Marked, Unified};
use crate::driver::Applied;
use crate::mir::function_text;
use crate::report::{Page, Section};

/// What is wanted besides the output.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub diff: bool,
    pub report: bool,
    /// Those that `--function` names.
    pub functions: &'a [String],
}

/// How one function compares with its input, as far as that is wanted.
#[derive(Default)]
pub struct Comparison {
    lines: Option<Marked>,
    section: Option<Section>,
}

pub struct Results<'a> {
    output: Draft<'a>,
    diff: Option<Unified>,
    report: Option<(Draft<'a>, Page)>,
}

impl Wanted<'_> {
    /// The input is printed first, so that its spelling makes no difference.
    pub fn compare(
        self,
        Input { module, target }: &Input,
        index: usize,
        after: &mut Analysed,
        applied: &Applied,
    ) -> Result<Comparison, Diagnostic> {
        if !self.diff && !self.report {
            return Ok(Comparison::default());
        }
        let before = module.function(index, target, &mut Vec::new())?;
        let lines = self.diff.then(|| Marked::new(&function_text(&before, target), &applied.mir));
        let section = self.report.then(|| {
            let is_chosen = module.function_count() == 1 || self.functions.contains(&before.name);
            let sides = [&mut Analysed::new(before, target.clone()), after];
            Section::new(sides, &applied.trace, is_chosen)
        });
        Ok(Comparison { lines, section })
    }
}

impl<'a> Results<'a> {
    pub fn start(
        Input { module, target }: &Input,
        output: &'a Output,
        as_diff: bool,
        report: Option<&'a Output>,
    ) -> Result<Self, Diagnostic> {
        let diff = as_diff.then(|| Unified::new([module.name(); 2]));
        let mut results = Self { output: output.draft()?, diff, report: None };
        for part in module.print_ir() {
            match &mut results.diff {
                Some(diff) => results.output.write(diff.keep(part))?,
                None => results.output.write(part)?,
            }
        }
        if let Some(report) = report {
            let mut draft = report.draft()?;
            draft.write(Page::head(module.name(), target))?;
            results.report = Some((draft, Page::default()));
        }
        Ok(results)
    }

    pub fn add(&mut self, mir: &str, comparison: Comparison) -> Result<(), Diagnostic> {
        if let Some(((draft, page), section)) = self.report.as_mut().zip(comparison.section) {
            draft.write(page.add(section))?;
        }
        match self.diff.as_mut().zip(comparison.lines) {
            Some((diff, lines)) => self.output.write(diff.add(&lines)),
            None => self.output.write(mir),
        }
    }

    pub fn finish(mut self) -> Result<(), Diagnostic> {
        self.diff.iter_mut().try_for_each(|diff| self.output.write(diff.close()))?;
        let mut replacements = Vec::new();
        if let Some((mut draft, page)) = self.report {
            draft.write(page.end())?;
            replacements.extend(draft.close()?);
        }
        replacements.extend(self.output.close()?);
        Replacement::make_all(&replacements)
    }
}
