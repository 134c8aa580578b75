use alloc::format;
use alloc::string::String;

use lacre::UnixTime;
use lacre::events_api::{self, Answer, CatchUpOptions};
use wasm_bindgen::prelude::*;

use crate::Result;

#[wasm_bindgen]
pub struct CatchUp(events_api::CatchUp);

#[wasm_bindgen]
impl CatchUp {
    #[wasm_bindgen(constructor)]
    pub fn new(
        url: &str,
        api_key: &str,
        endpoint: &str,
        organization: Option<String>,
        since: f64,
        limit: Option<f64>,
        retention: Option<f64>,
        now: f64,
    ) -> Result<Self> {
        let (since, now) = (UnixTime::try_from_millis(since)?, UnixTime::try_from_millis(now)?);
        let (organization, limit) = (organization.as_deref(), limit.map(|limit| limit as u32));
        let options = CatchUpOptions { url, api_key, endpoint, since, organization, limit };
        Ok(Self(events_api::CatchUp::new(options, retention.map(|millis| millis as u64), now)?))
    }

    pub fn request(&self) -> String {
        self.0.request_lines()
    }

    pub fn read(&mut self, status: u16, retry_after: &str, request_id: &str, body: &[u8]) -> Result<u32> {
        Ok(self.0.read(&Answer { status, retry_after, request_id, body })?)
    }

    #[wasm_bindgen(js_name = missedIds)]
    pub fn missed_ids(&self) -> String {
        self.0.backlog.id_lines()
    }

    pub fn current(&self) -> String {
        self.0.backlog.current().map(|[id, payload]| format!("{id}\n{payload}")).unwrap_or_default()
    }

    pub fn record(&mut self, outcome: &str) {
        self.0.backlog.record(outcome);
    }

    pub fn result(&self) -> String {
        self.0.backlog.result().lines()
    }
}
