//! A self-contained HTML page about one run: the code before and after, the firings, the CFG and the live ranges.
//!
//! The page has no script and loads nothing. All text from the input goes through [`Escaped`].

mod cfg;
mod ranges;

use std::fmt::{self, Write};

use similar::DiffTag;

use crate::analysis::Analysed;
use crate::driver::Step;
use crate::mir::function_text;
use crate::target::Target;

const SIDES: [&str; 2] = ["Before", "After"];
/// How many functions start out unfolded.
const UNFOLDED: usize = 3;

/// What a page knows of the functions so far. Its methods give the text that comes next.
#[derive(Default)]
pub struct Page {
    unchanged: Vec<String>,
    shown: usize,
}

/// One function's part of a page.
pub struct Section {
    name: String,
    /// None if the function is only named.
    html: Option<String>,
}

impl Page {
    pub fn head(name: &str, target: &Target) -> String {
        let name = Escaped(name);
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{name}</title>\n<style>\n{}</style>\n<h1>{name} <small>{}</small></h1>\n",
            include_str!("page.css"),
            Escaped(&target.info().name)
        )
    }

    pub fn add(&mut self, Section { name, html }: Section) -> String {
        let Some(html) = html else {
            self.unchanged.push(name);
            return String::new();
        };
        self.shown += 1;
        let (open, name) = (if self.shown <= UNFOLDED { " open" } else { "" }, Escaped(&name));
        format!("<details class=\"function\"{open}><summary><h2>{name}</h2></summary>\n{html}</details>\n")
    }

    pub fn end(self) -> String {
        match self.unchanged.is_empty() {
            true => "</html>\n".to_owned(),
            false => format!("<p>Unchanged: {}</p>\n</html>\n", Escaped(&self.unchanged.join(", "))),
        }
    }
}

impl Section {
    /// A function in which the passes changed nothing is drawn only if the user chose it.
    pub fn new(sides: [&mut Analysed; 2], steps: &[Step], is_chosen: bool) -> Self {
        let name = sides[0].function().name.clone();
        let texts = sides.each_ref().map(|side| function_text(side.function(), side.target()));
        let is_drawn = is_chosen || steps.iter().any(|step| !step.diff.is_empty()) || texts[0] != texts[1];
        let html = is_drawn.then(|| {
            let mut html = String::new();
            function(&mut html, sides, texts, steps).expect("a string takes any text");
            html
        });
        Self { name, html }
    }
}

fn function(
    page: &mut String,
    mut sides: [&mut Analysed; 2],
    [before, after]: [String; 2],
    steps: &[Step],
) -> fmt::Result {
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
    Ok(())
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
