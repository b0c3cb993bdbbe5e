//! Says what a file is that is not UTF-8 text.

use std::str::Utf8Error;

use crate::diagnostic::{Diagnostic, Source};

const BINARY: &str = "it seems to be a binary file";

/// The text of a whole file, without its byte-order mark.
pub fn decode<'a>(name: &str, bytes: &'a [u8]) -> Result<&'a str, Diagnostic> {
    refuse_other_encodings(name, bytes)?;
    let text = str::from_utf8(bytes).map_err(|error| not_utf8(name, bytes, 1, error))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// Looks at the first bytes of a file.
pub fn refuse_other_encodings(name: &str, start: &[u8]) -> Result<(), Diagnostic> {
    let (kind, help) = match start {
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => {
            ("LLVM bitcode, not machine IR", "make MIR from it with `llc -stop-before=PASS`")
        }
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => ("UTF-32 text", "save it as UTF-8"),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, ..] | [1..=127, 0, 1..=127, 0, ..] => {
            ("UTF-16 text", "save it as UTF-8")
        }
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] | [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            ("compressed", "unpack it, or pipe it in and give `-` as the input")
        }
        [0, 0, 0, 0, ..] => ("not UTF-8 text", BINARY),
        _ => return Ok(()),
    };
    Err(Diagnostic::error(format!("{name} is {kind}")).help(help))
}

/// For bytes that start at this line of the file.
pub fn not_utf8(name: &str, bytes: &[u8], line: usize, error: Utf8Error) -> Diagnostic {
    let (message, at) = (Diagnostic::error(format!("{name} is not UTF-8 text")), error.valid_up_to());
    match bytes.contains(&0) {
        true => message.help(BINARY),
        false => message
            .at(&Source::part(name, String::from_utf8_lossy(bytes), line), at..at + 3)
            .help("save it as UTF-8"),
    }
}
