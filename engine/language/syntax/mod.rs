//! From the text of a rule file to its syntax tree.

mod advice;
pub mod ast;
mod encoded;
mod expr;
mod item;
mod nesting;
mod quote;
mod stmt;
mod word;

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Mutex;

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::Pair;

use crate::limits::{EXPRESSION_PARTS, RULE_BYTES, RULE_NESTING};
use ast::{Name, Span};
#[cfg(not(embedded))]
pub use encoded::encode;
pub use encoded::{decode, decode_imports, with_file};

/// The version of the language that this engine reads.
pub const VERSION: u32 = 1;

/// Many times what a file without faults needs.
const CALLS_PER_BYTE: usize = 400;

#[derive(pest_derive::Parser)]
#[grammar = "engine/language/syntax/grammar.pest"]
struct Grammar;

type Parsed<T> = Result<T, Fault>;
type Node<'s> = Pair<'s, Rule>;

/// Why a text is no rule file.
pub struct Fault {
    pub message: String,
    pub range: Range<usize>,
    /// Another place that has to do with it, and how.
    pub cause: Option<(Range<usize>, String)>,
    pub help: Vec<String>,
}

impl Fault {
    fn new(message: impl Into<String>, range: Range<usize>) -> Self {
        Self { message: message.into(), range, cause: None, help: Vec::new() }
    }

    fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }
}

/// Parses a file, whose spans will carry the number `file`.
pub fn parse(text: &str, file: usize) -> Parsed<ast::File> {
    let builder = Builder { text, file, open_parts: Cell::new(0) };
    let header = builder.start(Rule::header).map_err(|error| {
        error.help(format!("a rule file starts with the version of its language: `language {VERSION}`"))
    })?;
    let version = child(&header, Rule::number);
    if version.as_str() != VERSION.to_string() {
        let message =
            format!("this ruleng reads version {VERSION} of the language, not {}", version.as_str());
        return Err(builder.error(&version, message));
    }
    builder.check_limits()?;
    let file = builder.start(Rule::file)?;
    nesting::check_tree(&file)?;
    builder.file(file)
}

struct Builder<'s> {
    text: &'s str,
    file: usize,
    /// The parts of the expressions that are being built.
    open_parts: Cell<usize>,
}

impl<'s> Builder<'s> {
    fn start(&self, rule: Rule) -> Parsed<Node<'s>> {
        // A fault deep inside brackets can make the parser try each level twice. Its limit holds for the whole process.
        static PARSING: Mutex<()> = Mutex::new(());
        let _alone = PARSING.lock();
        pest::set_call_limit(NonZeroUsize::new(CALLS_PER_BYTE * (self.text.len() + 1000)));
        let parsed = Grammar::parse(rule, self.text);
        pest::set_call_limit(None);
        match parsed {
            Ok(mut nodes) => Ok(nodes.next().expect("a rule that matches gives a node")),
            Err(error) => Err(self.syntax_error(error)),
        }
    }

    fn check_limits(&self) -> Parsed<()> {
        let text = self.text;
        if text.len() > RULE_BYTES.get() {
            let message = format!("a rule file may have at most {} bytes", RULE_BYTES.get());
            return Err(Fault::new(message, 0..0).help(RULE_BYTES.advice()));
        }
        nesting::check_text(text)
    }

    fn syntax_error(&self, error: pest::error::Error<Rule>) -> Fault {
        let (InputLocation::Pos(start) | InputLocation::Span((start, _))) = error.location;
        let rest = &self.text[start..];
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let token = &rest[..rest.ceil_char_boundary(word.max(1))];
        let found = match token.trim() {
            _ if rest.is_empty() => "the end of the file".to_owned(),
            "" => "a blank".to_owned(),
            token => format!("`{token}`"),
        };
        let mut expected = Vec::new();
        match error.variant {
            ErrorVariant::ParsingError { positives, .. } => {
                for description in positives.into_iter().filter_map(describe) {
                    if !expected.contains(&description) {
                        expected.push(description);
                    }
                }
            }
            ErrorVariant::CustomError { .. } => {
                let limits = format!(
                    "brackets may nest {} deep (`--{}`), and an expression may have {} parts (`--{}`)",
                    RULE_NESTING.get(),
                    RULE_NESTING.flag,
                    EXPRESSION_PARTS.get(),
                    EXPRESSION_PARTS.flag
                );
                return Fault::new(
                    "there is a syntax error here, or the brackets nest too deeply",
                    start..start,
                )
                .help(limits);
            }
        }
        if expected.iter().any(|it| it == "an expression") {
            expected.retain(|it| {
                !["a name", "a number", "a text in quotes", "quoted instructions"].contains(&it.as_str())
            });
        }
        let is_for_name = expected.iter().any(|it| it == "a name")
            || self.text[..start].ends_with('?')
            || rest[word..].starts_with(" in ");
        if is_for_name && Grammar::parse(Rule::reserved, token).is_ok() {
            let message = format!("{found} is a word of the language, so it cannot be a name");
            return Fault::new(message, start..start + token.len());
        }
        let message = match expected.is_empty() {
            true => format!("syntax error at {found}"),
            false => format!("expected {}, but found {found}", expected.join(" or ")),
        };
        advice::advise(Fault::new(message, start..start + token.len()), self.text, start)
    }

    fn span(&self, node: &Node) -> Span {
        let start = node.as_span().start();
        Span { file: self.file, start: start as u32, end: (start + node.as_str().trim_end().len()) as u32 }
    }

    fn name(&self, node: &Node) -> Name {
        Name { text: node.as_str().into(), span: self.span(node) }
    }

    fn names(&self, node: &Node, rule: Rule) -> Vec<Name> {
        children(node, rule).map(|name| self.name(&name)).collect()
    }

    fn error(&self, node: &Node, message: impl Into<String>) -> Fault {
        Fault::new(message, self.span(node).range())
    }
}

/// What to call a part of the grammar that was expected. Parts that could only prolong what came before get no name.
fn describe(rule: Rule) -> Option<String> {
    use Rule::*;
    let description = match rule {
        expr | clause | argument | entry | arm | arm_body | order_key | assignment | prefix => {
            "an expression"
        }
        binding | for_loop | query | while_loop | repeat_loop | each | demand | jump => "a statement",
        EOI | routine | modifier | routine_kind | import | pass | record | enumeration | global
        | global_kind => "a definition",
        k_import | k_pass | k_record | k_enum => "a definition",
        k_let | k_var | k_for | k_while | k_repeat | k_each | k_require | k_ensure => "a statement",
        k_some | k_descending | k_by | k_or | k_at_most | k_no => return None,
        k_if | k_case | k_any | k_all | k_closure | constant | brackets | parentheses => "an expression",
        name | dashed_name | llvm_pass | binder | parameter => "a name",
        type_name | list_type | tuple_type | named_type => "a type",
        block | rule_body => "`{`",
        text => "a text in quotes",
        quote => "quoted instructions",
        number | position => "a number",
        line => "an instruction or the closing backquote",
        term | splice | flag => "an operand",
        header => "`language`",
        _ => return format!("{rule:?}").strip_prefix("k_").map(|keyword| format!("`{keyword}`")),
    };
    Some(description.to_owned())
}

fn children<'s>(node: &Node<'s>, rule: Rule) -> impl Iterator<Item = Node<'s>> + use<'s> {
    node.clone().into_inner().filter(move |child| child.as_rule() == rule)
}

fn find<'s>(node: &Node<'s>, rule: Rule) -> Option<Node<'s>> {
    children(node, rule).next()
}

fn child<'s>(node: &Node<'s>, rule: Rule) -> Node<'s> {
    find(node, rule).expect("the grammar demands this part")
}

fn first_child<'s>(node: &Node<'s>) -> Node<'s> {
    node.clone().into_inner().next().expect("the grammar demands a part")
}
