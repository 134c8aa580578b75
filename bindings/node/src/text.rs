//! A string argument. napi's `String` measures the text, allocates, and reads it again, which makes
//! a small verification a fifth slower.

use napi::bindgen_prelude::FromNapiValue;
use napi::{Result, check_status, sys};

const INLINE_BYTES: usize = 128;

/// One that is cut short stops within a letter of the buffer's closing NUL.
const SURELY_WHOLE_BYTES: usize = INLINE_BYTES - 5;

/// UTF-8, on the stack if it is short.
pub enum Text {
    Short([u8; INLINE_BYTES], usize),
    Long(String),
}

impl Text {
    pub fn as_str(&self) -> &str {
        str::from_utf8(self.as_ref()).expect("Node-API writes UTF-8")
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Short(bytes, length) => &bytes[..*length],
            Self::Long(text) => text.as_bytes(),
        }
    }
}

#[allow(unsafe_code, reason = "napi's conversions take raw handles")]
impl FromNapiValue for Text {
    unsafe fn from_napi_value(env: sys::napi_env, value: sys::napi_value) -> Result<Self> {
        let (mut bytes, mut length) = ([0_u8; INLINE_BYTES], 0);
        // SAFETY: the handles are the caller's, and no more than `INLINE_BYTES` are written.
        unsafe {
            let buffer = bytes.as_mut_ptr().cast();
            check_status!(sys::napi_get_value_string_utf8(env, value, buffer, INLINE_BYTES, &mut length))?;
            if length <= SURELY_WHOLE_BYTES {
                return Ok(Self::Short(bytes, length));
            }
            String::from_napi_value(env, value).map(Self::Long)
        }
    }
}
