//! Classes of bytes, as tables.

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
