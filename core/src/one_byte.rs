//! JSON with one byte to a letter, which JavaScript engines take fastest.

use alloc::string::String;
use alloc::vec::Vec;

/// The same JSON with each letter outside ASCII as `\uXXXX`. What was not JSON stays not JSON.
pub fn escape_non_ascii(json: &str) -> String {
    String::from_utf8(one_byte_json(json, 0x7f)).unwrap_or_default()
}

/// The same JSON in Latin-1, with other letters as `\uXXXX`. What was not JSON stays not JSON.
pub fn latin1_json(json: &str) -> Vec<u8> {
    one_byte_json(json, 0xff)
}

fn one_byte_json(json: &str, highest: u8) -> Vec<u8> {
    let (mut out, mut rest) = (Vec::with_capacity(json.len() + json.len() / 4), json);
    loop {
        let (ascii, other) = rest.split_at(ascii_run(rest.as_bytes()));
        out.extend_from_slice(ascii.as_bytes());
        let mut letters = other.chars();
        match letters.next() {
            None => return out,
            Some(letter) if letter <= char::from(highest) => out.push(letter as u8),
            // An escape after a stray backslash would mend it.
            Some(_) if ascii.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1 => out.push(b'?'),
            Some(letter) => letter.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| out.extend(escape(unit))),
        }
        rest = letters.as_str();
    }
}

fn ascii_run(text: &[u8]) -> usize {
    let (words, tail) = text.as_chunks();
    for (index, word) in words.iter().enumerate() {
        let high_bits = u64::from_le_bytes(*word) & 0x8080_8080_8080_8080;
        if high_bits != 0 {
            return 8 * index + high_bits.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + tail.iter().take_while(|byte| byte.is_ascii()).count()
}

fn escape(unit: u16) -> [u8; 6] {
    let digit = |shift: u8| b"0123456789abcdef"[usize::from(unit >> shift) % 16];
    [b'\\', b'u', digit(12), digit(8), digit(4), digit(0)]
}
