//! The strings of one payload. Python would decode an accented one as ASCII, start again wider, then
//! shrink it: that makes `verify` a tenth slower on a 20 KB event in Portuguese.

use pyo3::prelude::*;
use pyo3::types::PyString;

/// The first byte of `ÿ` in UTF-8.
const LAST_LATIN1_LEAD: u8 = 0xc3;

#[derive(Default)]
pub struct Strings {
    latin1: Vec<u8>,
}

impl Strings {
    pub fn get<'py>(&mut self, py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyString>> {
        if text.is_ascii() {
            return from_latin1(py, text.as_bytes());
        }
        self.latin1.resize(self.latin1.len().max(text.len()), 0);
        let (mut length, mut previous, mut highest) = (0, 0, 0);
        // Without a branch, since no processor can guess where the accents fall. A letter's second
        // byte writes over its first.
        for byte in text.bytes() {
            self.latin1[length] =
                std::hint::select_unpredictable(byte.is_ascii(), byte, (previous << 6) | (byte & 0x3f));
            length += usize::from(byte < 0xc0);
            (previous, highest) = (byte, highest.max(byte));
        }
        if highest <= LAST_LATIN1_LEAD { from_latin1(py, &self.latin1[..length]) } else { Ok(PyString::new(py, text)) }
    }
}

#[allow(unsafe_code, reason = "pyo3 has no wrapper for this call")]
fn from_latin1<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyString>> {
    // SAFETY: the pointer and the length are one slice's, and the result is a new str or null.
    unsafe {
        let text = pyo3::ffi::PyUnicode_DecodeLatin1(bytes.as_ptr().cast(), bytes.len() as isize, std::ptr::null());
        Ok(Bound::from_owned_ptr_or_err(py, text)?.cast_into_unchecked())
    }
}
