use lacre::UnixTime;
use lacre::events_api::{Answer, CatchUp, CatchUpOptions};
use napi::Result;
use napi::bindgen_prelude::External;
use napi_derive::napi;

use crate::refuse;

#[napi]
pub fn new_catch_up(
    url: String,
    api_key: String,
    endpoint: String,
    organization: Option<String>,
    since: f64,
    limit: Option<f64>,
    retention: Option<f64>,
    now: f64,
) -> Result<External<CatchUp>> {
    let time = |millis| UnixTime::try_from_millis(millis).map_err(refuse);
    let options = CatchUpOptions {
        organization: organization.as_deref(),
        limit: limit.map(|limit| limit as u32),
        ..CatchUpOptions::new(&url, &api_key, &endpoint, time(since)?)
    };
    CatchUp::new(options, retention.map(|millis| millis as u64), time(now)?).map(External::new).map_err(refuse)
}

#[napi]
pub fn request(run: &External<CatchUp>) -> String {
    run.request_lines()
}

#[napi]
pub fn read(
    run: &mut External<CatchUp>,
    status: u16,
    retry_after: String,
    request_id: String,
    body: &[u8],
) -> Result<u32> {
    run.read(&Answer { status, retry_after: &retry_after, request_id: &request_id, body }).map_err(refuse)
}

#[napi]
pub fn missed_ids(run: &External<CatchUp>) -> String {
    run.backlog.id_lines()
}

#[napi]
pub fn current(run: &External<CatchUp>) -> String {
    run.backlog.current().map(|event| event.join("\n")).unwrap_or_default()
}

#[napi]
pub fn record(run: &mut External<CatchUp>, outcome: String) {
    run.backlog.record(&outcome);
}

#[napi]
pub fn result(run: &External<CatchUp>) -> String {
    run.backlog.result().lines()
}
