//! Classes of bytes, and fast ways to search and to write them.

use std::str::Utf8Error;

/// May this byte be part of a register's name?
#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    static SET: [bool; 256] = with_alphanumerics(b"_-");
    SET[usize::from(byte)]
}

/// May this byte be part of an opcode, or of the name of a block or a stack object?
#[inline]
pub fn is_identifier_byte(byte: u8) -> bool {
    static SET: [bool; 256] = with_alphanumerics(b"_-.$");
    SET[usize::from(byte)]
}

pub const fn byte_set(mut bytes: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    while let [byte, rest @ ..] = bytes {
        set[*byte as usize] = true;
        bytes = rest;
    }
    set
}

pub const fn with_alphanumerics(bytes: &[u8]) -> [bool; 256] {
    let (mut set, mut byte) = (byte_set(bytes), 0_u8);
    while byte.is_ascii() {
        set[byte as usize] |= byte.is_ascii_alphanumeric();
        byte += 1;
    }
    set
}

/// The first index whose byte and the next one pass a test. With `&` and `|` in place of `&&` and `||`, the
/// test compiles to vector instructions.
#[inline]
pub fn find_pair(bytes: &[u8], test: impl Fn(u8, u8) -> bool) -> Option<usize> {
    const STEP: usize = 64;
    // Hidden from the optimiser, which would otherwise shuffle the first bytes where it can load the next ones.
    let nexts = std::hint::black_box(bytes.get(1..)?);
    let mut chunks = bytes.as_chunks::<STEP>().0.iter().zip(nexts.as_chunks::<STEP>().0);
    let count = chunks.len();
    let found =
        chunks.position(|(firsts, nexts)| (0..STEP).fold(false, |any, at| any | test(firsts[at], nexts[at])));
    let start = found.unwrap_or(count) * STEP;
    bytes[start..]
        .iter()
        .zip(&nexts[start..])
        .position(|(&first, &next)| test(first, next))
        .map(|at| start + at)
}

/// The same as [`str::from_utf8`], but several times faster for ASCII.
#[inline]
pub fn as_text(bytes: &[u8]) -> Result<&str, Utf8Error> {
    // SAFETY: ASCII is UTF-8.
    if bytes.is_ascii() { Ok(unsafe { str::from_utf8_unchecked(bytes) }) } else { str::from_utf8(bytes) }
}

pub fn into_text(bytes: Vec<u8>) -> Option<String> {
    // SAFETY: it has just been checked.
    as_text(&bytes).is_ok().then(|| unsafe { String::from_utf8_unchecked(bytes) })
}

/// Appends a number in decimal.
#[inline(always)]
pub fn push_number(out: &mut String, number: u32) {
    if number >= 10_000 {
        return out.push_str(itoa::Buffer::new().format(number));
    }
    // The digits are worked out side by side, and all four are stored, since a branch on their count is mispredicted.
    let pairs = (number / 100) | ((number % 100) << 16);
    let tens = (pairs * 103) >> 10 & 0x000f_000f;
    let digits = tens | (pairs - 10 * tens) << 8;
    let zeros = (digits | 1 << 24).trailing_zeros() / 8;
    // SAFETY: only ASCII is added, and only that is cut off again.
    let bytes = unsafe { out.as_mut_vec() };
    bytes.extend_from_slice(&((digits | 0x3030_3030) >> (8 * zeros)).to_le_bytes());
    bytes.truncate(bytes.len() - zeros as usize);
}
