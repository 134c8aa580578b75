//! JSON as Python's objects. jiter reads it, and dicts are copied from their [shapes](crate::shapes).

use jiter::{Jiter, Peek};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyList};

use crate::shapes::{self, Shapes};
use crate::strings::Strings;
use crate::{Any, Result};

/// Deeper JSON is left to the standard parser, which knows how much stack there is.
const MAX_DEPTH: usize = 64;

/// The values of `json.loads`; `None` for an empty body.
#[pyfunction]
pub fn parse_json<'py>(py: Python<'py>, body: &[u8]) -> Result<Any<'py>> {
    if body.is_empty() {
        return Ok(py.None().into_bound(py));
    }
    let parsed = shapes::with(|shapes| {
        let (keys, values) = (Vec::with_capacity(512), Vec::with_capacity(64));
        let mut reader = Reader { py, jiter: Jiter::new(body), shapes, strings: Strings::default(), keys, values };
        let first = reader.jiter.peek().ok()?;
        reader.value(first, 0).filter(|_| reader.jiter.finish().is_ok())
    });
    if let Some(parsed) = parsed {
        return Ok(parsed);
    }
    // jiter also refuses a BOM and half a surrogate pair.
    lacre::check_json(body)?;
    let parsed = py.import("json")?.call_method1("loads", (lacre::json_text(body)?,));
    Ok(parsed.map_err(|_| lacre::why_not_json(body))?)
}

struct Reader<'a, 'py> {
    py: Python<'py>,
    jiter: Jiter<'a>,
    shapes: &'a mut Shapes,
    strings: Strings,
    /// Two stacks, of what the open objects and arrays have had so far.
    keys: Vec<u8>,
    values: Vec<Any<'py>>,
}

impl<'py> Reader<'_, 'py> {
    #[inline(always)]
    fn value(&mut self, peek: Peek, depth: usize) -> Option<Any<'py>> {
        let py = self.py;
        Some(match peek {
            Peek::String => self.strings.get(py, self.jiter.known_str().ok()?).ok()?.into_any(),
            Peek::Null => self.jiter.known_null().ok().map(|()| py.None().into_bound(py))?,
            Peek::True | Peek::False => PyBool::new(py, self.jiter.known_bool(peek).ok()?).to_owned().into_any(),
            Peek::Array | Peek::Object if depth == MAX_DEPTH => return None,
            Peek::Array => self.array(depth + 1)?,
            Peek::Object => self.object(depth + 1)?,
            _ => self.jiter.known_number(peek).ok()?.into_pyobject(py).ok()?,
        })
    }

    #[inline(never)]
    fn array(&mut self, depth: usize) -> Option<Any<'py>> {
        let (first, mut next) = (self.values.len(), self.jiter.known_array().ok()?);
        while let Some(peek) = next {
            let item = self.value(peek, depth)?;
            self.values.push(item);
            next = self.jiter.array_step().ok()?;
        }
        PyList::new(self.py, self.values.drain(first..)).ok().map(Bound::into_any)
    }

    #[inline(never)]
    fn object(&mut self, depth: usize) -> Option<Any<'py>> {
        let (first_key, first_value) = (self.keys.len(), self.values.len());
        let mut next = self.jiter.known_object().ok()?;
        while let Some(key) = next {
            shapes::push_key(&mut self.keys, key);
            let peek = self.jiter.peek().ok()?;
            let value = self.value(peek, depth)?;
            self.values.push(value);
            next = self.jiter.next_key().ok()?;
        }
        let dict = self.shapes.dict(self.py, &self.keys[first_key..], self.values.drain(first_value..));
        self.keys.truncate(first_key);
        dict.ok().map(Bound::into_any)
    }
}
