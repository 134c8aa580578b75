//! The core as `lacre._core`. `python/lacre/_core.pyi` describes this surface.

mod arguments;
mod catch_up;
mod headers;
mod inbox;
mod json;
mod receive;
mod shapes;
mod strings;
mod webhook;

use pyo3::prelude::*;

#[pymodule(gil_used = false)]
mod _core {
    #[pymodule_export]
    use crate::catch_up::CatchUp;
    #[pymodule_export]
    use crate::inbox::{InboxWorker, MemoryInbox, check_inbox, inbox_input, inbox_output, inbox_row};
    #[pymodule_export]
    use crate::json::parse_json;
    #[pymodule_export]
    use crate::receive::{
        MemoryClaims, Router, check_listed, check_type_field, find_challenge, find_id, receiver_limits,
        retention_millis,
    };
    #[pymodule_export]
    use crate::webhook::{Diagnosis, Webhook, generate_secret};
}

type Any<'py> = Bound<'py, PyAny>;

/// A core error, or Python's own, on its way out.
struct Refusal(PyErr);

type Result<T> = std::result::Result<T, Refusal>;

impl From<lacre::Error> for Refusal {
    #[cold]
    fn from(error: lacre::Error) -> Self {
        Self(Python::attach(|py| {
            let raised =
                py.import("lacre._errors").and_then(|errors| errors.call_method1("coded", (error.to_string(),)));
            raised.map_or_else(|failure| failure, PyErr::from_value)
        }))
    }
}

impl From<PyErr> for Refusal {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Refusal> for PyErr {
    fn from(Refusal(error): Refusal) -> Self {
        error
    }
}
