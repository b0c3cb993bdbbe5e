//! A self-contained HTML page about one run: the code before and after, the firings, the CFG and the live ranges.
//!
//! The page has no script and loads nothing. All text from the input goes through [`Escaped`].

mod cfg;
mod ranges;

use std::fmt::{self, Write};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use similar::DiffTag;

use crate::analysis::Analysed;
use crate::diagnostic::Diagnostic;
use crate::driver::Step;
use crate::mir::{Module, function_text};
use crate::target::Target;

const SIDES: [&str; 2] = ["Before", "After"];
/// How many functions start out unfolded.
const UNFOLDED: usize = 3;

/// Both modules have the same functions. Those in which the passes changed nothing are only named.
pub fn page(modules: [&Module; 2], target: &Arc<Target>, steps: &[Step]) -> Result<String, Diagnostic> {
    let (name, count) = (Escaped(modules[0].name()), modules[0].function_count());
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{name}</title>\n<style>\n{}</style>\n<h1>{name} <small>{}</small></h1>\n",
        include_str!("page.css"),
        Escaped(&target.info().name)
    );
    let (mut unchanged, mut shown) = (Vec::new(), 0);
    let mut by_function = FxHashMap::<_, Vec<_>>::default();
    steps.iter().for_each(|step| by_function.entry(step.function.as_str()).or_default().push(step));
    for index in 0..count {
        let name = modules[0].function_name(index);
        let steps = by_function.get(name).map_or(&[][..], Vec::as_slice);
        let [before, after] = modules.map(|module| module.function(index, target, &mut Vec::new()));
        let mut sides = [before?, after?].map(|function| Analysed::new(function, target.clone()));
        if count > 1 && steps.iter().all(|step| step.diff.is_empty()) && have_same_yaml(&sides) {
            unchanged.push(name);
            continue;
        }
        function(&mut page, &mut sides, steps, shown < UNFOLDED).expect("a string takes any text");
        shown += 1;
    }
    if !unchanged.is_empty() {
        _ = writeln!(page, "<p>Unchanged: {}</p>", Escaped(&unchanged.join(", ")));
    }
    Ok(page + "</html>\n")
}

/// The steps of a large function leave its YAML out.
fn have_same_yaml(sides: &[Analysed; 2]) -> bool {
    let [before, after] = sides.each_ref().map(|side| function_text(side.function(), side.target()));
    before.split("\nbody:").next() == after.split("\nbody:").next()
}

fn function(page: &mut String, sides: &mut [Analysed; 2], steps: &[&Step], is_open: bool) -> fmt::Result {
    let name = Escaped(&sides[0].function().name);
    writeln!(
        page,
        "<details class=\"function\"{}><summary><h2>{name}</h2></summary>",
        if is_open { " open" } else { "" }
    )?;
    let [before, after] = sides.each_ref().map(|side| function_text(side.function(), side.target()));
    writeln!(page, "<h3>Code</h3>")?;
    side_by_side(page, &before, &after)?;
    type Draw = fn(&mut String, &mut Analysed) -> fmt::Result;
    for (title, draw) in [("Live ranges, lane by lane", ranges::draw as Draw), ("Control flow", cfg::draw)] {
        writeln!(page, "<h3>{title}</h3><div class=\"pair\">")?;
        for (side, caption) in sides.iter_mut().zip(SIDES) {
            write!(page, "<figure><figcaption>{caption}</figcaption>")?;
            draw(page, side)?;
            writeln!(page, "</figure>")?;
        }
        writeln!(page, "</div>")?;
    }
    writeln!(page, "<h3>Firings</h3>")?;
    for step in steps {
        let open = if step.diff.is_empty() { "" } else { " open" };
        write!(page, "<details{open}><summary>{}</summary><pre>", Escaped(&step.title()))?;
        for line in step.diff.lines() {
            let class = if line.starts_with('-') {
                "old"
            } else if line.starts_with('+') {
                "new"
            } else {
                "same"
            };
            writeln!(page, "<span class=\"{class}\">{}</span>", Escaped(line))?;
        }
        writeln!(page, "</pre></details>")?;
    }
    writeln!(page, "</details>")
}

/// The whole body, and those lines of the YAML that changed.
fn side_by_side(page: &mut String, before: &str, after: &str) -> fmt::Result {
    let [before, after] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
    let body = before.iter().position(|line| line.starts_with("body:")).unwrap_or(0);
    writeln!(page, "<table><tr><th>{}</th><th>{}</th></tr>", SIDES[0], SIDES[1])?;
    for (tag, old, new) in crate::diff::operations(&before, &after).iter().map(|change| change.as_tag_tuple())
    {
        for offset in
            (0..old.len().max(new.len())).filter(|offset| tag != DiffTag::Equal || old.start + offset > body)
        {
            let lines = [before[old.clone()].get(offset), after[new.clone()].get(offset)];
            write!(page, "<tr>")?;
            for (line, class) in lines.into_iter().zip(["old", "new"]) {
                let class = if tag == DiffTag::Equal || line.is_none() { "same" } else { class };
                write!(
                    page,
                    "<td class=\"{class}\">{}</td>",
                    Escaped(line.map_or("", |line| line.trim_end()))
                )?;
            }
            writeln!(page, "</tr>")?;
        }
    }
    writeln!(page, "</table>")
}

/// Text that stays text in HTML and in SVG.
struct Escaped<'t>(&'t str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(out, "&#{};", u32::from(character)),
            plain => out.write_char(plain),
        })
    }
}
