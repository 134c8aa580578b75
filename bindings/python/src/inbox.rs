use std::sync::{Mutex, MutexGuard, PoisonError};

use lacre::inbox::{self, Arrival, LineWorker, Options};
use pyo3::prelude::*;

use crate::arguments::{self, option};
use crate::receive::MemoryClaims;
use crate::{Any, Result};

fn options(retry: Option<&Any>, concurrency: Option<&Any>, retention: Option<&Any>) -> Result<Options> {
    Ok(Options::new(
        option(retry, "retry must be a str, such as \"5s,5m\".")?,
        option(concurrency, "concurrency must be a number.")?,
        option(retention, "retention must be a number of seconds.")?,
    )?)
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pyfunction]
pub fn check_inbox(retry: Option<&Any>, concurrency: Option<&Any>, retention: Option<&Any>) -> Result<()> {
    options(retry, concurrency, retention).map(drop)
}

#[pyfunction]
pub fn inbox_row(
    namespace: &str,
    id: &str,
    body: &[u8],
    envelope: bool,
    is_signed: bool,
    type_field: Option<&str>,
) -> Result<String> {
    Ok(Arrival { namespace, id, body, envelope, is_signed, type_field }.row()?)
}

#[pyfunction]
pub fn inbox_input(operation: &str, namespace: &str, filter: &str) -> Result<String> {
    Ok(inbox::input(operation, namespace, filter)?)
}

#[pyfunction]
pub fn inbox_output(operation: &str, answer: &str) -> Result<String> {
    Ok(inbox::output(operation, answer)?)
}

#[pyclass(frozen, module = "lacre._core")]
#[derive(Default)]
pub struct MemoryInbox(Mutex<inbox::MemoryInbox>);

#[pymethods]
impl MemoryInbox {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn run(&self, py: Python, claims: &MemoryClaims, operation: &str, input: &str) -> Result<String> {
        let now = arguments::now(py, None)?;
        Ok(lock(&self.0).run(&mut lock(&claims.0), operation.parse()?, input, now))
    }
}

/// Handlers' threads may call it while the worker's own does.
#[pyclass(frozen, module = "lacre._core")]
pub struct InboxWorker(Mutex<LineWorker>);

#[pymethods]
impl InboxWorker {
    #[new]
    fn new(
        retry: Option<&Any>,
        concurrency: Option<&Any>,
        retention: Option<&Any>,
        seconds: Option<&Any>,
        duty: &str,
    ) -> Result<Self> {
        let seconds = option(seconds, "seconds must be a number.")?;
        Ok(Self(Mutex::new(LineWorker::new(options(retry, concurrency, retention)?, seconds, duty)?)))
    }

    fn next(&self, now: f64) -> String {
        lock(&self.0).next(now)
    }

    fn answer(&self, answer: Option<&str>, now: f64) {
        lock(&self.0).0.answer(answer, now as u64);
    }

    /// An exception's text may hold half of a surrogate pair.
    fn finish(&self, job: u32, signal: &str, error: &Bound<pyo3::types::PyString>, now: f64) {
        let error = error.to_string_lossy();
        lock(&self.0).finish(job, signal, &error, now);
    }

    fn latest(&self, job: u32) -> Result<String> {
        let latest = lock(&self.0).latest(job);
        Ok(latest?)
    }

    fn wake(&self) {
        lock(&self.0).0.wake();
    }

    fn listening(&self, is_listening: bool) {
        lock(&self.0).0.set_listening(is_listening);
    }

    fn stop(&self) {
        lock(&self.0).0.stop();
    }
}
