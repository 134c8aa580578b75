use std::borrow::Cow;

use lacre::Headers;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyString, PyTuple};
use smallvec::SmallVec;

use crate::arguments::bytes_or_text;
use crate::{Any, Result};

/// The names and values that the core reads, out of any mapping or list of pairs.
pub struct HeaderObjects<'py>(SmallVec<[(&'static str, Any<'py>); 3]>);

impl<'py> HeaderObjects<'py> {
    pub fn pick(headers: &Any<'py>) -> Result<Self> {
        Self::pick_by(headers, Headers::known_name)
    }

    pub fn pick_by(headers: &Any<'py>, known_name: impl Fn(&[u8]) -> Option<&'static str>) -> Result<Self> {
        let mut picked = Self(SmallVec::new());
        let mut offer = |name: Any, value| match bytes_or_text(&name).and_then(|name| known_name(&name)) {
            Some(name) => picked.push(name, value, true),
            None => Ok(()),
        };
        if let Ok(dict) = headers.cast_exact::<PyDict>() {
            dict.iter().try_for_each(|(name, value)| offer(name, value))?;
            return Ok(picked);
        }
        let pairs = match headers.getattr_opt(intern!(headers.py(), "items"))? {
            Some(items) => items.call0()?,
            None => headers.clone(),
        };
        // Anything else has none of the headers, and gets the error that says so.
        for pair in pairs.try_iter().into_iter().flatten() {
            if let Ok([name, value]) = pair?.extract::<[Any; 2]>() {
                offer(name, value)?;
            }
        }
        Ok(picked)
    }

    fn push(&mut self, name: &'static str, value: Any<'py>, may_be_list: bool) -> PyResult<()> {
        if value.is_instance_of::<PyString>() || value.is_instance_of::<PyBytes>() {
            self.0.push((name, value));
        } else if may_be_list && (value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>()) {
            value.try_iter()?.try_for_each(|item| self.push(name, item?, false))?;
        } else if !value.is_none() {
            self.0.push((name, value.str()?.into_any()));
        }
        Ok(())
    }

    pub fn first_value(&self) -> Option<Cow<'_, [u8]>> {
        bytes_or_text(&self.0.first()?.1)
    }

    pub fn read(&self) -> Headers<'_> {
        Headers::from_pairs(self.0.iter().map(|(name, value)| (*name, bytes_or_text(value).unwrap_or_default())))
    }
}
