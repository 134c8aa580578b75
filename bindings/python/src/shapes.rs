//! Events repeat a few lists of keys. Copying a dict that has them all spares making, hashing and
//! placing each key, and growing the dict on the way. Without this `verify` takes 11 to 23% longer.
//! No value is ever kept.

use std::sync::{LazyLock, Mutex};

use hashbrown::HashMap;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::Any;

const MAX_SHAPES: usize = 512;
const MAX_SHAPE_BYTES: usize = 1024;

/// Ends each key in a list of them. UTF-8 never has it.
const END: u8 = 0xff;

#[derive(Default)]
pub struct Shapes(HashMap<Box<[u8]>, Shape>);

struct Shape {
    keys: Vec<Py<PyString>>,
    blank: Py<PyDict>,
}

/// Never waits: the holder may be this thread, inside a finalizer, or one that a fork left behind.
pub fn with<T>(work: impl FnOnce(&mut Shapes) -> T) -> T {
    static SHARED: LazyLock<Mutex<Shapes>> = LazyLock::new(Mutex::default);
    match SHARED.try_lock() {
        Ok(mut shapes) => work(&mut shapes),
        Err(_) => work(&mut Shapes::default()),
    }
}

pub fn push_key(keys: &mut Vec<u8>, key: &str) {
    keys.extend_from_slice(key.as_bytes());
    keys.push(END);
}

impl Shapes {
    /// `keys` is what [`push_key`] wrote, one for each value.
    pub fn dict<'py>(
        &mut self,
        py: Python<'py>,
        keys: &[u8],
        values: impl Iterator<Item = Any<'py>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        if let Some(shape) = self.0.get(keys) {
            return fill(shape.blank.bind(py).copy()?, &shape.keys, values);
        }
        let names = keys.split_inclusive(|&byte| byte == END);
        let names = names.map(|name| PyString::from_bytes(py, &name[..name.len() - 1]).map(Bound::unbind));
        let names = names.collect::<PyResult<Vec<_>>>()?;
        let dict = fill(PyDict::new(py), &names, values)?;
        if keys.len() <= MAX_SHAPE_BYTES {
            if self.0.len() == MAX_SHAPES {
                self.0.clear();
            }
            let blank = fill(PyDict::new(py), &names, std::iter::repeat(py.None().into_bound(py)))?.unbind();
            self.0.insert(keys.into(), Shape { keys: names, blank });
        }
        Ok(dict)
    }
}

fn fill<'py>(
    dict: Bound<'py, PyDict>,
    keys: &[Py<PyString>],
    values: impl Iterator<Item = Any<'py>>,
) -> PyResult<Bound<'py, PyDict>> {
    keys.iter().zip(values).try_for_each(|(key, value)| dict.set_item(key, value)).map(|()| dict)
}
