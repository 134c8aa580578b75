//! Python's values as the core's.

use std::borrow::Cow;

use lacre::{Code, Error, Secret, UnixTime};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyList, PyMemoryView, PyString, PyTuple};

use crate::{Any, Result};

/// Below this, letting go of the GIL costs more than other threads gain.
const LARGE_BODY_BYTES: usize = 64 * 1024;

/// Runs `work` on a body, without the GIL if the body is large.
pub fn with_body<T: Send>(py: Python, body: &[u8], work: impl FnOnce() -> T + Send) -> T {
    if body.len() < LARGE_BODY_BYTES { work() } else { py.detach(work) }
}

pub fn body<'a>(value: &'a Any) -> Result<Cow<'a, [u8]>> {
    let message = "the body was already parsed, so the signed bytes are gone. Pass request.get_data() in Flask, \
                   request.body in Django, or await request.body() in Starlette and FastAPI.";
    Ok(bytes_or_text(value).ok_or_else(|| Error::new(Code::BodyNotRaw, message))?)
}

/// A body for the facade to keep.
pub fn kept_body<'py>(value: &Any<'py>) -> Result<Bound<'py, PyBytes>> {
    match value.cast_exact::<PyBytes>() {
        Ok(bytes) => Ok(bytes.clone()),
        Err(_) => Ok(PyBytes::new(value.py(), &body(value)?)),
    }
}

#[inline(always)]
pub fn bytes_or_text<'a>(value: &'a Any) -> Option<Cow<'a, [u8]>> {
    if let Ok(Ok(text)) = value.cast_exact::<PyString>().map(|text| text.to_str()) {
        return Some(Cow::Borrowed(text.as_bytes()));
    }
    match value.cast_exact::<PyBytes>() {
        Ok(bytes) => Some(Cow::Borrowed(bytes.as_bytes())),
        Err(_) => copy_of(value).map(Cow::Owned),
    }
}

/// Of rarer text, or of a buffer, which could change between the hash and the parse.
#[cold]
fn copy_of(value: &Any) -> Option<Vec<u8>> {
    match value.cast::<PyString>() {
        Ok(text) => Some(text.to_string_lossy().into_owned().into_bytes()),
        Err(_) => Some(PyByteArray::from(&PyMemoryView::from(value).ok()?.into_any()).ok()?.to_vec()),
    }
}

/// Calls `build` with one secret or a list of them, less any `None`.
pub fn with_secrets<T>(value: &Any, build: impl FnOnce(Vec<Secret>) -> T) -> Result<T> {
    let is_list = value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>();
    let items = if is_list { value.try_iter()?.collect::<PyResult<_>>()? } else { vec![value.clone()] };
    let mut contents = Vec::with_capacity(items.len());
    for item in items.iter().filter(|item| !item.is_none()) {
        let message = "a secret must be a str or bytes. If it is wrapped, as in a SecretStr, pass its value.";
        let bytes = bytes_or_text(item).ok_or_else(|| Error::new(Code::SecretInvalid, message))?;
        contents.push((item.is_instance_of::<PyString>(), bytes));
    }
    let secrets = contents.iter().map(|(is_text, bytes)| match str::from_utf8(bytes) {
        Ok(text) if *is_text => Secret::Text(text),
        _ => Secret::Bytes(bytes),
    });
    Ok(build(secrets.collect()))
}

/// An argument that also goes by the name that `standardwebhooks` and `svix` give it.
pub fn either<'py>(
    py: Python<'py>,
    ours: Option<&Any<'py>>,
    theirs: Option<&Any<'py>>,
    names: &str,
) -> Result<Any<'py>> {
    if ours.is_some() && theirs.is_some() {
        return Err(Error::new(Code::OptionInvalid, format!("give {names}, not both.")).into());
    }
    Ok(ours.or(theirs).map_or_else(|| py.None().into_bound(py), Bound::clone))
}

/// An optional argument, refused with a coded error if it is of another type.
pub fn option<'a, 'py, T: FromPyObject<'a, 'py>>(value: Option<&'a Any<'py>>, rule: &'static str) -> Result<Option<T>> {
    value.map(|value| required(value, rule)).transpose()
}

pub fn required<'a, 'py, T: FromPyObject<'a, 'py>>(value: &'a Any<'py>, rule: &'static str) -> Result<T> {
    // No option here is a flag, and `tolerance=False` must not read as 0.
    let extracted = if value.is_instance_of::<PyBool>() { None } else { value.extract().ok() };
    Ok(extracted.ok_or_else(|| Error::new(Code::OptionInvalid, rule))?)
}

/// `time.time` is looked up on each call, so that fake timers work.
pub fn now(py: Python, clock: Option<&Py<PyAny>>) -> Result<UnixTime> {
    static TIME: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let reading = match clock {
        Some(clock) => clock.bind(py).call0()?,
        None => {
            let module = TIME.get_or_try_init(py, || py.import("time").map(Bound::unbind))?;
            module.bind(py).getattr(intern!(py, "time"))?.call0()?
        }
    };
    epoch_seconds(&reading, "clock must return seconds since 1970, like time.time.")
}

pub fn date(value: &Any) -> Result<UnixTime> {
    let rule = "the date must be a datetime with a time zone, or seconds since 1970.";
    match value.getattr_opt(intern!(value.py(), "utcoffset"))? {
        Some(offset) if !offset.call0()?.is_none() => epoch_seconds(&value.call_method0("timestamp")?, rule),
        _ => epoch_seconds(value, rule),
    }
}

fn epoch_seconds(value: &Any, rule: &'static str) -> Result<UnixTime> {
    Ok(UnixTime::try_from_millis(required::<f64>(value, rule)? * 1000.0)?)
}
