use std::sync::{Mutex, MutexGuard, PoisonError};

use lacre::inbox::{self, Arrival, LineWorker, Options};

use crate::Result;

/// A receiver's `inbox` option, checked.
#[derive(uniffi::Object)]
pub struct InboxRules(Options);

#[uniffi::export]
impl InboxRules {
    #[uniffi::constructor]
    pub fn new(retry: Option<String>, concurrency: Option<f64>, retention: Option<f64>) -> Result<Self> {
        Ok(Self(Options::new(retry.as_deref(), concurrency, retention)?))
    }

    pub fn planner(&self, seconds: Option<f64>, duty: String) -> Result<Planner> {
        Ok(Planner(Mutex::new(LineWorker::new(self.0.clone(), seconds, &duty)?)))
    }
}

#[uniffi::export]
pub fn inbox_row(
    namespace: String,
    id: String,
    body: Vec<u8>,
    envelope: bool,
    is_signed: bool,
    type_field: Option<String>,
) -> Result<String> {
    let type_field = type_field.as_deref();
    Ok(Arrival { namespace: &namespace, id: &id, body: &body, envelope, is_signed, type_field }.row()?)
}

#[uniffi::export]
pub fn inbox_input(operation: String, namespace: String, filter: String) -> Result<String> {
    Ok(inbox::input(&operation, &namespace, &filter)?)
}

#[uniffi::export]
pub fn inbox_output(operation: String, answer: String) -> Result<String> {
    Ok(inbox::output(&operation, &answer)?)
}

/// Decides what a worker does next. Handlers ask it for `latest` from their own threads.
#[derive(uniffi::Object)]
pub struct Planner(Mutex<LineWorker>);

#[uniffi::export]
impl Planner {
    pub fn next(&self, now: f64) -> String {
        self.worker().next(now)
    }

    pub fn answer(&self, answer: Option<String>, now: f64) {
        self.worker().0.answer(answer.as_deref(), now as u64);
    }

    pub fn finish(&self, job: u32, signal: String, error: String, now: f64) {
        self.worker().finish(job, &signal, &error, now);
    }

    pub fn latest(&self, job: u32) -> Result<String> {
        Ok(self.worker().latest(job)?)
    }

    pub fn wake(&self) {
        self.worker().0.wake();
    }

    pub fn listening(&self, is_listening: bool) {
        self.worker().0.set_listening(is_listening);
    }

    pub fn stop(&self) {
        self.worker().0.stop();
    }
}

impl Planner {
    fn worker(&self) -> MutexGuard<'_, LineWorker> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
