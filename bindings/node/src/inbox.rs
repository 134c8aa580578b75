use lacre::UnixTime;
use lacre::inbox::{self, Arrival, LineWorker, Options};
use lacre::receive::MemoryClaims;
use napi::Result;
use napi::bindgen_prelude::External;
use napi_derive::napi;

use crate::refuse;

#[napi]
pub fn check_inbox(retry: Option<String>, concurrency: Option<f64>, retention: Option<f64>) -> Result<()> {
    Options::new(retry.as_deref(), concurrency, retention).map(drop).map_err(refuse)
}

#[napi]
pub fn inbox_row(
    namespace: String,
    id: String,
    body: &[u8],
    envelope: bool,
    is_signed: bool,
    type_field: Option<String>,
) -> Result<String> {
    let type_field = type_field.as_deref();
    Arrival { namespace: &namespace, id: &id, body, envelope, is_signed, type_field }.row().map_err(refuse)
}

#[napi]
pub fn inbox_input(operation: String, namespace: String, filter: String) -> Result<String> {
    inbox::input(&operation, &namespace, &filter).map_err(refuse)
}

#[napi]
pub fn inbox_output(operation: String, answer: String) -> Result<String> {
    inbox::output(&operation, &answer).map_err(refuse)
}

#[napi]
pub fn new_memory_inbox() -> External<inbox::MemoryInbox> {
    External::new(inbox::MemoryInbox::default())
}

#[napi]
pub fn run_inbox(
    memory: &mut External<inbox::MemoryInbox>,
    claims: &mut External<MemoryClaims>,
    operation: String,
    input: String,
    now: f64,
) -> Result<String> {
    Ok(memory.run(claims, operation.parse().map_err(refuse)?, &input, UnixTime::from_millis(now as u64)))
}

#[napi]
pub fn new_inbox_worker(
    retry: Option<String>,
    concurrency: Option<f64>,
    retention: Option<f64>,
    seconds: Option<f64>,
    duty: String,
) -> Result<External<LineWorker>> {
    let options = Options::new(retry.as_deref(), concurrency, retention).map_err(refuse)?;
    LineWorker::new(options, seconds, &duty).map(External::new).map_err(refuse)
}

#[napi]
pub fn next(worker: &mut External<LineWorker>, now: f64) -> String {
    worker.next(now)
}

#[napi]
pub fn answer(worker: &mut External<LineWorker>, answer: Option<String>, now: f64) {
    worker.0.answer(answer.as_deref(), now as u64);
}

#[napi]
pub fn finish(worker: &mut External<LineWorker>, job: u32, signal: String, error: String, now: f64) {
    worker.finish(job, &signal, &error, now);
}

#[napi]
pub fn latest(worker: &External<LineWorker>, job: u32) -> Result<String> {
    worker.latest(job).map_err(refuse)
}

#[napi]
pub fn wake(worker: &mut External<LineWorker>) {
    worker.0.wake();
}

#[napi]
pub fn listening(worker: &mut External<LineWorker>, is_listening: bool) {
    worker.0.set_listening(is_listening);
}

#[napi]
pub fn stop(worker: &mut External<LineWorker>) {
    worker.0.stop();
}
