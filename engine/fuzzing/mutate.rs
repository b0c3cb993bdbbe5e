//! Changes a text by words and lines, so that much of the result gets past the parser.

use crate::checkers::generate::Random;

/// Numbers at the ends of their ranges, and marks that open or close something.
const ODD_WORDS: &[&str] = &[
    "0",
    "1",
    "2",
    "-1",
    "63",
    "64",
    "255",
    "256",
    "65535",
    "65536",
    "2147483647",
    "4294967295",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "",
    " ",
    "\n",
    "\r",
    "\t",
    "\0",
    "é",
    "\u{feff}",
    "\"",
    "'",
    "`",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ",",
    ":",
    ";",
    "#",
    "_",
    "...",
    "---",
];

/// The same seed gives the same change.
pub fn mutate(text: &[u8], seed: u64) -> Vec<u8> {
    let mut random = Random::seeded(seed);
    (0..=random.below(3)).fold(text.to_vec(), |text, _| change(&text, &mut random))
}

fn change(text: &[u8], random: &mut Random) -> Vec<u8> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let by_lines = random.one_in(3);
    let mut pieces: Vec<&[u8]> = match by_lines {
        true => text.split_inclusive(|&byte| byte == b'\n').collect(),
        false => text.chunk_by(|a, b| is_in_word(a) && is_in_word(b)).collect(),
    };
    // A word is mostly replaced by one that stands after the same mark, and so is likely of the same kind.
    let places: Vec<_> = (1..pieces.len()).filter(|&at| by_lines || is_in_word(&pieces[at][0])).collect();
    if places.is_empty() {
        return [text, random.pick(ODD_WORDS).as_bytes()].concat();
    }
    let (at, any) = (*random.pick(&places), random.below(pieces.len()));
    let kind =
        |at: usize| (pieces[at - 1], pieces[at][0].is_ascii_digit(), pieces[at][0].is_ascii_uppercase());
    let alike: Vec<_> = places.iter().copied().filter(|&it| by_lines || kind(it) == kind(at)).collect();
    let other = *random.pick(&alike);
    match random.below(16) {
        0..=5 => pieces[at] = pieces[other],
        6..=7 => pieces.swap(at, other),
        8..=9 => _ = pieces.remove(at),
        10..=11 => pieces.insert(at, pieces[other]),
        12..=13 => pieces[at] = random.pick(ODD_WORDS).as_bytes(),
        14 => pieces.insert(any, random.pick(ODD_WORDS).as_bytes()),
        _ => _ = pieces.drain(any..pieces.len().min(any + 1 + random.below(12))),
    }
    pieces.concat()
}
