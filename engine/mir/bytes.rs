//! Classes of bytes, and a fast search.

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
    const STEP: usize = 32;
    let mut start = 0;
    while let Some(chunk) = bytes[start..].first_chunk::<{ STEP + 1 }>()
        && (0..STEP).fold(0, |any, at| any | u8::from(test(chunk[at], chunk[at + 1]))) == 0
    {
        start += STEP;
    }
    bytes[start..].windows(2).position(|pair| test(pair[0], pair[1])).map(|at| start + at)
}
