//! The few facts that passes need of the IR module, found without parsing it. It has no comments but those that `llc` writes.

use std::sync::Arc;

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

type Attributes = Arc<[(String, String)]>;

/// What the IR says of one function.
#[derive(Clone, Debug)]
pub struct IrFacts {
    /// The keyword of the calling convention: `ccc` if there is none.
    pub convention: String,
    /// The metadata that follows its `!dbg`.
    pub subprogram: Option<String>,
    pub has_personality: bool,
    pub result_type: String,
    /// What stands between the brackets after its name.
    parameter_list: String,
    attributes: Vec<Attributes>,
    module: Arc<ModuleFacts>,
}

/// What holds for every function of a module.
#[derive(Debug, Default)]
struct ModuleFacts {
    triple: Option<String>,
    /// Each `!DIExpression(...)` that has a number, by its `!N`.
    expressions: FxHashMap<String, String>,
    flags: FxHashMap<String, String>,
    /// For each function: the end of `define`, the end of the name, and a bound on the rest.
    headers: FxHashMap<String, [usize; 3]>,
}

impl Default for IrFacts {
    fn default() -> Self {
        let convention = "ccc".to_owned();
        Self {
            convention,
            subprogram: None,
            has_personality: false,
            result_type: String::new(),
            parameter_list: String::new(),
            attributes: Vec::new(),
            module: Arc::default(),
        }
    }
}

impl IrFacts {
    /// A function attribute's value: `""` for a bare one such as `nounwind`. Of several, the last counts.
    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.iter().rev().find_map(|group| {
            let (name, value) = group[..group.partition_point(|(name, _)| name.as_str() <= key)].last()?;
            (name == key).then_some(value.as_str())
        })
    }

    pub fn is_vararg(&self) -> bool {
        self.parameter_list.trim_end().ends_with("...")
    }

    /// The named parameters, as they are spelt.
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        let (mut depth, mut in_string) = (0, false);
        let is_separator = move |mark| {
            in_string ^= mark == '"';
            match mark {
                _ if in_string => {}
                '(' | '[' | '{' | '<' => depth += 1,
                ')' | ']' | '}' | '>' => depth -= 1,
                _ => {}
            }
            mark == ',' && depth == 0 && !in_string
        };
        self.parameter_list.split(is_separator).map(str::trim).filter(|it| !matches!(*it, "" | "..."))
    }

    pub fn triple(&self) -> Option<&str> {
        self.module.triple.as_deref()
    }

    pub fn declares(&self, function: &str) -> bool {
        self.module.headers.contains_key(function)
    }

    pub fn module_flag(&self, name: &str) -> Option<&str> {
        self.module.flags.get(name).map(String::as_str)
    }

    /// The elements of a debug expression, which is written out or is the number of one in the module.
    pub fn expression<'a>(&'a self, spelt: &'a str) -> Option<impl Iterator<Item = &'a str>> {
        let written = self.module.expressions.get(spelt).map_or(spelt, String::as_str);
        let (elements, _) = written.strip_prefix("!DIExpression(")?.split_once(')')?;
        Some(elements.split(',').map(str::trim).filter(|element| !element.is_empty()))
    }
}

/// Where each function's header is, and the attribute groups.
#[derive(Debug, Default)]
pub struct IrIndex {
    groups: FxHashMap<String, Attributes>,
    module: Arc<ModuleFacts>,
}

impl IrIndex {
    pub fn new(ir: &str) -> Self {
        let (mut groups, mut headers) = (FxHashMap::default(), FxHashMap::default());
        // Nothing is read past the next of these, so that an open bracket or quote cannot cost much time.
        let mut starts: Vec<_> =
            ["declare", "define", "attributes"].iter().flat_map(|it| after_keyword(ir, it)).collect();
        starts.sort_unstable();
        headers.reserve(starts.len());
        let ends = starts.iter().skip(1).copied().chain([ir.len()]);
        for (&start, end) in starts.iter().zip(ends) {
            let mut tokens = Tokens(&ir[start..end]);
            if ir[..start].ends_with("attributes") {
                if let Some(group) = tokens.next() {
                    let inside: Vec<_> = tokens.skip(2).take_while(|&token| token != "}").collect();
                    groups.insert(group.to_owned(), attributes(&inside));
                }
            } else if tokens.any(|token| token == "@")
                && let Some(name) = tokens.next()
            {
                let (name, header) = (unquote(name), [start, end - tokens.0.len(), end]);
                if ir[..start].ends_with("define") || !headers.contains_key(&name) {
                    headers.insert(name, header);
                }
            }
        }
        let (expressions, flags) = (numbered_expressions(ir), module_flags(ir));
        let module = ModuleFacts { triple: triple(ir).map(str::to_owned), expressions, flags, headers };
        Self { groups, module: Arc::new(module) }
    }

    /// `None` if the module has no such function.
    pub fn facts(&self, ir: &str, name: &str) -> Option<IrFacts> {
        let &[start, name_end, end] = self.module.headers.get(name)?;
        let mut facts = IrFacts { module: self.module.clone(), ..IrFacts::default() };
        let mut before = Tokens(&ir[start..name_end]).take_while(|&token| token != "@");
        match before.find(|token| is_convention(token)) {
            Some("cc") => facts.convention = format!("cc{}", before.next().unwrap_or_default()),
            Some(keyword) => keyword.clone_into(&mut facts.convention),
            None => {}
        }
        facts.result_type = result_type(&ir[start..name_end]).to_owned();
        let mut after = Tokens(&ir[name_end..end]);
        let parameters = after.next().and_then(|group| group.strip_prefix('(')?.strip_suffix(')'));
        facts.parameter_list = parameters.unwrap_or_default().to_owned();
        let mut rest = Vec::new();
        while let Some(token) =
            after.next().filter(|&it| !matches!(it, "{" | "define" | "declare" | "attributes"))
        {
            rest.push(token);
            if matches!(token, "prefix" | "prologue") {
                // A type and a value, whose braces are not the body's.
                after.skip_term();
                after.skip_term();
            }
        }
        facts.subprogram = rest.windows(2).find(|pair| pair[0] == "!dbg").map(|pair| pair[1].to_owned());
        facts.has_personality = rest.contains(&"personality");
        let own = rest
            .iter()
            .take_while(|token| !matches!(**token, "personality" | "prefix" | "prologue" | "!dbg"));
        let (groups, own): (Vec<&str>, Vec<&str>) = own.partition(|token| token.starts_with('#'));
        facts.attributes.push(attributes(&own));
        facts.attributes.extend(groups.iter().filter_map(|&group| self.groups.get(group).cloned()));
        Some(facts)
    }
}

/// The module's `target triple`.
pub fn triple(ir: &str) -> Option<&str> {
    after_keyword(ir, "target triple").next().and_then(|start| assigned(&ir[start..]))
}

/// The first `target-cpu` that is not empty.
pub fn cpu(ir: &str) -> Option<&str> {
    const KEY: &str = "\"target-cpu\"";
    memmem::find_iter(ir.as_bytes(), KEY).find_map(|start| assigned(&ir[start + KEY.len()..]))
}

fn numbered_expressions(ir: &str) -> FxHashMap<String, String> {
    let nodes = numbered_nodes(ir, "= !DIExpression(");
    nodes.map(|(number, expression)| (number.to_owned(), expression.to_owned())).collect()
}

/// Each is a node such as `!{i32 1, !"wchar_size", i32 4}`.
fn module_flags(ir: &str) -> FxHashMap<String, String> {
    let Some(start) = after_keyword(ir, "!llvm.module.flags").next() else { return FxHashMap::default() };
    let inside = Tokens(&ir[start..]).skip_while(|&token| token != "{").take_while(|&token| token != "}");
    let listed: FxHashSet<_> = inside.filter(|token| token.starts_with('!')).collect();
    let flag = |(_, node): (_, &str)| {
        let mut tokens = Tokens(node).skip_while(|token| !token.starts_with('"'));
        let (name, value) = (tokens.next()?, tokens.nth(2)?);
        (value != "}" && value != "{").then(|| (unquote(name), unquote(value)))
    };
    // As LLVM prints them, they are among the first nodes after their list.
    let nodes = [&ir[start..], &ir[..start]].into_iter().flat_map(|part| numbered_nodes(part, "= !{"));
    nodes.filter(|(number, _)| listed.contains(number)).take(listed.len()).filter_map(flag).collect()
}

/// The `!N` and the rest of each line that defines metadata with this beginning.
fn numbered_nodes<'a>(ir: &'a str, beginning: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    memmem::find_iter(ir.as_bytes(), beginning).filter_map(|at| {
        let before = ir[..at].trim_end_matches([' ', '\t']).trim_end_matches(|it: char| it.is_ascii_digit());
        let indent = before.strip_suffix('!').filter(|before| is_at_line_start(before))?;
        Some((ir[indent.len()..at].trim(), ir[at + 1..].lines().next()?.trim()))
    })
}

/// The string in `= "string"`.
fn assigned(text: &str) -> Option<&str> {
    let mut tokens = Tokens(&text[..text.floor_char_boundary(1024)]);
    tokens.next().filter(|&token| token == "=")?;
    Some(tokens.next()?.trim_matches('"')).filter(|value| !value.is_empty())
}

/// The ends of this keyword where it starts a line.
fn after_keyword<'a>(ir: &'a str, keyword: &'a str) -> impl Iterator<Item = usize> {
    let starts_line = |&start: &usize| is_at_line_start(&ir[..start]);
    let ends =
        memmem::find_iter(ir.as_bytes(), keyword).filter(starts_line).map(|start| start + keyword.len());
    ends.filter(|&end| ir[end..].starts_with([' ', '\t', '\n', '=']))
}

fn is_at_line_start(before: &str) -> bool {
    matches!(before.trim_end_matches([' ', '\t']).bytes().last(), None | Some(b'\n'))
}

fn is_convention(word: &str) -> bool {
    let is_numbered =
        word.strip_prefix("cc").is_some_and(|number| number.bytes().all(|it| it.is_ascii_digit()));
    let is_keyword = word.ends_with("cc")
        || ["aarch64_", "amdgpu_", "spir_", "ptx_"].iter().any(|it| word.starts_with(it));
    is_numbered || (is_keyword && !word.starts_with('%'))
}

/// Reads `bare`, `key=value`, `key(value)` and their quoted forms, and sorts them by key.
fn attributes(mut tokens: &[&str]) -> Attributes {
    let mut found = Vec::new();
    while let [key, rest @ ..] = tokens {
        let value;
        (value, tokens) = match rest {
            ["=", value, rest @ ..] => (unquote(value), rest),
            [value, rest @ ..] if value.starts_with('(') => (value.trim_matches(['(', ')']).to_owned(), rest),
            [value, rest @ ..] if matches!(*key, "align" | "section" | "gc") => (unquote(value), rest),
            _ => (String::new(), rest),
        };
        found.push((unquote(key), value));
    }
    found.sort_by(|one, other| one.0.cmp(&other.0));
    found.into()
}

/// A name in quotes, with escapes as LLVM spells them.
pub fn quote(name: &str) -> String {
    let spell = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", name.bytes().map(spell).collect::<String>())
}

/// Removes quotes and resolves escapes such as `\01`.
pub fn unquote(token: &str) -> String {
    let (mut rest, mut bytes) = (token.trim_matches('"'), Vec::new());
    if !rest.as_bytes().contains(&b'\\') {
        return rest.to_owned();
    }
    while let Some((plain, escaped)) = rest.split_once('\\') {
        let code = escaped.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok());
        bytes.extend(plain.bytes().chain([code.unwrap_or(b'\\')]));
        rest = if code.is_some() { &escaped[2..] } else { escaped.strip_prefix('\\').unwrap_or(escaped) };
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}

const MARKS: [bool; 256] = super::byte_set(b"\"(){}[]<>=@,;");

/// Words, strings, whole groups in round brackets, and single marks.
struct Tokens<'a>(&'a str);

/// The last term before the name of a function, with what qualifies a pointer.
fn result_type(header: &str) -> &str {
    let (mut tokens, mut found) = (Tokens(header), header);
    while let Some(token) = Tokens(tokens.0).next().filter(|&token| token != "@") {
        if !(token == "addrspace" || token.starts_with(['(', '*', '"'])) {
            found = tokens.0;
        }
        tokens.skip_term();
    }
    found[..found.len() - tokens.0.len()].trim()
}

impl Tokens<'_> {
    /// Passes over one token, or all up to the bracket that closes it.
    fn skip_term(&mut self) {
        let mut depth = 0;
        self.find(|&token| {
            depth +=
                i32::from(matches!(token, "{" | "[" | "<")) - i32::from(matches!(token, "}" | "]" | ">"));
            depth <= 0
        });
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let mut text = self.0.trim_ascii_start();
        while text.starts_with(';') {
            text = text.split_once('\n')?.1.trim_ascii_start();
        }
        let length = match text.bytes().next()? {
            b'"' => text[1..].find('"')? + 2,
            b'(' => {
                let (mut depth, mut in_string) = (0, false);
                let closes = |byte| {
                    in_string ^= byte == b'"';
                    depth += i32::from(!in_string && byte == b'(') - i32::from(!in_string && byte == b')');
                    depth == 0
                };
                text.bytes().position(closes)? + 1
            }
            _ => text
                .bytes()
                .position(|byte| byte <= b' ' || MARKS[usize::from(byte)])
                .unwrap_or(text.len())
                .max(1),
        };
        self.0 = &text[length..];
        Some(&text[..length])
    }
}
