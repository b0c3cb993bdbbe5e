//! Cuts the text of a function into the pieces that are kept or replaced whole, and finds the comments in them.

/// How the lines of a block's header start.
pub const HEADER_PARTS: [&str; 3] = ["bb.", "successors:", "liveins:"];

/// A key of the YAML with its value, the header of a block, or one instruction.
#[derive(Default)]
pub struct Piece<'t> {
    /// The comments and empty lines before it.
    pub lead: Vec<&'t str>,
    pub lines: Vec<&'t str>,
}

/// A function's document. The last key is `body:`, and the last piece of the body has only a lead.
pub struct Pieces<'t> {
    pub keys: Vec<Piece<'t>>,
    pub body: Vec<Piece<'t>>,
    pub rest: Vec<&'t str>,
}

impl<'t> Pieces<'t> {
    pub fn of(document: &'t str) -> Self {
        let (mut keys, mut body, mut lead) = (Vec::<Piece>::new(), Vec::<Piece>::new(), Vec::new());
        let mut lines = document.split_inclusive('\n').peekable();
        while keys.last().is_none_or(|piece| piece.key() != "body")
            && let Some(line) = lines.next()
        {
            let is_comment =
                line.trim().is_empty() || line.trim_start().starts_with('#') || line.starts_with("---");
            add(&mut keys, &mut lead, line, is_comment, line.starts_with([' ', '\t', '-']));
        }
        while let Some(line) = lines.next_if(|line| line.starts_with([' ', '\t', '\r', '\n'])) {
            let code = line.trim();
            let continues = HEADER_PARTS[1..].iter().any(|part| code.starts_with(part));
            let has_no_code = split_code(code).all(|part| is_comment(part) || part.trim().is_empty());
            add(&mut body, &mut lead, line, has_no_code || code.starts_with('#'), continues);
        }
        body.push(Piece { lead, lines: Vec::new() });
        Self { keys, body, rest: lines.collect() }
    }
}

fn add<'t>(
    pieces: &mut Vec<Piece<'t>>,
    lead: &mut Vec<&'t str>,
    line: &'t str,
    is_comment: bool,
    continues: bool,
) {
    match pieces.last_mut() {
        _ if is_comment => lead.push(line),
        Some(last) if continues => last.lines.extend(lead.drain(..).chain([line])),
        _ => pieces.push(Piece { lead: std::mem::take(lead), lines: vec![line] }),
    }
}

impl<'t> Piece<'t> {
    pub fn key(&self) -> &'t str {
        self.lines[0].split(':').next().unwrap_or_default().trim().trim_matches(['"', '\''])
    }

    pub fn is_label(&self) -> bool {
        self.block_number().is_some()
    }

    pub fn starts_same_block(&self, other: &Self) -> bool {
        self.is_label() && self.block_number() == other.block_number()
    }

    fn block_number(&self) -> Option<&'t str> {
        self.lines
            .first()?
            .trim_start()
            .strip_prefix(HEADER_PARTS[0])?
            .split(|it: char| !it.is_ascii_digit())
            .next()
    }

    pub fn lines_with(&self, start: &str) -> Vec<&'t str> {
        self.lines.iter().copied().filter(|line| line.trim_start().starts_with(start)).collect()
    }

    /// The comments within the lines of a key. A quote opens a scalar only where one can start.
    pub fn key_comments(&self) -> impl Iterator<Item = &'t str> {
        self.lines.iter().filter_map(|line| {
            let (mut quote, mut previous) = (None, ' ');
            for (at, letter) in line.char_indices() {
                match (quote, letter) {
                    (None, '#') if previous.is_whitespace() => return Some(&line[at..]),
                    (None, '"' | '\'') if " \t[{,'".contains(previous) => quote = Some(letter),
                    (Some('"'), '"') if previous == '\\' => {}
                    (Some(open), _) if open == letter => quote = None,
                    _ => {}
                }
                previous = letter;
            }
            None
        })
    }

    /// Those within the lines of a label or an instruction, each with its mark.
    pub fn code_comments(&self) -> impl Iterator<Item = &'t str> {
        self.lines.iter().flat_map(|line| split_code(line)).filter(|part| is_comment(part))
    }
}

/// Cuts a line of a body into its comments, its quoted names and what is between them.
pub fn split_code(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let past = |start: usize, end: &str| rest[start..].find(end).map(|at| start + at + end.len());
        let length = match rest.as_bytes() {
            [] => return None,
            [b';', ..] => None,
            [b'/', b'*', ..] => past(2, "*/"),
            [b'"', ..] => past(1, "\""),
            [_, later @ ..] => later.iter().position(|byte| b";/\"".contains(byte)).map(|at| at + 1),
        };
        let part;
        (part, rest) = rest.split_at(length.unwrap_or(rest.len()));
        Some(part)
    })
}

pub fn is_comment(part: &str) -> bool {
    part.starts_with(';') || part.starts_with("/*")
}
