use alloc::string::String;

use lacre::UnixTime;
use lacre::inbox::{self, Arrival, LineWorker, Options};
use wasm_bindgen::prelude::*;

use crate::Result;
use crate::receive::MemoryClaims;

#[wasm_bindgen(js_name = checkInbox)]
pub fn check_inbox(retry: Option<String>, concurrency: Option<f64>, retention: Option<f64>) -> Result<()> {
    Ok(Options::new(retry.as_deref(), concurrency, retention).map(drop)?)
}

#[wasm_bindgen(js_name = inboxRow)]
pub fn inbox_row(
    namespace: &str,
    id: &str,
    body: &[u8],
    envelope: bool,
    is_signed: bool,
    type_field: Option<String>,
) -> Result<String> {
    Ok(Arrival { namespace, id, body, envelope, is_signed, type_field: type_field.as_deref() }.row()?)
}

#[wasm_bindgen(js_name = inboxInput)]
pub fn inbox_input(operation: &str, namespace: &str, filter: &str) -> Result<String> {
    Ok(inbox::input(operation, namespace, filter)?)
}

#[wasm_bindgen(js_name = inboxOutput)]
pub fn inbox_output(operation: &str, answer: &str) -> Result<String> {
    Ok(inbox::output(operation, answer)?)
}

#[wasm_bindgen]
#[derive(Default)]
pub struct MemoryInbox(inbox::MemoryInbox);

#[wasm_bindgen]
impl MemoryInbox {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn run(&mut self, claims: &mut MemoryClaims, operation: &str, input: &str, now: f64) -> Result<String> {
        Ok(self.0.run(&mut claims.0, operation.parse()?, input, UnixTime::from_millis(now as u64)))
    }
}

#[wasm_bindgen]
pub struct InboxWorker(LineWorker);

#[wasm_bindgen]
impl InboxWorker {
    #[wasm_bindgen(constructor)]
    pub fn new(
        retry: Option<String>,
        concurrency: Option<f64>,
        retention: Option<f64>,
        seconds: Option<f64>,
        duty: &str,
    ) -> Result<Self> {
        Ok(Self(LineWorker::new(Options::new(retry.as_deref(), concurrency, retention)?, seconds, duty)?))
    }

    pub fn next(&mut self, now: f64) -> String {
        self.0.next(now)
    }

    pub fn answer(&mut self, answer: Option<String>, now: f64) {
        self.0.0.answer(answer.as_deref(), now as u64);
    }

    pub fn finish(&mut self, job: u32, signal: &str, error: &str, now: f64) {
        self.0.finish(job, signal, error, now);
    }

    pub fn latest(&self, job: u32) -> Result<String> {
        Ok(self.0.latest(job)?)
    }

    pub fn wake(&mut self) {
        self.0.0.wake();
    }

    pub fn listening(&mut self, is_listening: bool) {
        self.0.0.set_listening(is_listening);
    }

    pub fn stop(&mut self) {
        self.0.0.stop();
    }
}
