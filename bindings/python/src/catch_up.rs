use lacre::events_api::{self, Answer, CatchUpOptions};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::arguments::{self, option, required};
use crate::{Any, Result};

#[pyclass(module = "lacre._core")]
pub struct CatchUp(events_api::CatchUp);

#[pymethods]
impl CatchUp {
    #[new]
    #[pyo3(signature = (retention_millis, *, url, api_key, endpoint, since, organization = None, limit = None))]
    fn new(
        retention_millis: Option<u64>,
        url: &Any,
        api_key: &Any,
        endpoint: &Any,
        since: &Any,
        organization: Option<&Any>,
        limit: Option<&Any>,
    ) -> Result<Self> {
        // It may be a URL object, as from httpx or pydantic.
        let url = url.str()?;
        let options = CatchUpOptions {
            url: url.to_str()?,
            api_key: required(api_key, "api_key must be a str.")?,
            endpoint: required(endpoint, "endpoint must be a str.")?,
            since: arguments::date(since)?,
            organization: option(organization, "organization must be a str.")?,
            limit: option(limit, "limit must be a whole number.")?,
        };
        Ok(Self(events_api::CatchUp::new(options, retention_millis, arguments::now(since.py(), None)?)?))
    }

    fn request(&self) -> Option<(String, Vec<(&'static str, String)>)> {
        Some((self.0.url()?, self.0.api().headers().collect()))
    }

    fn read(&mut self, status: u16, retry_after: &str, request_id: &str, body: &[u8]) -> Result<u32> {
        Ok(self.0.read(&Answer { status, retry_after, request_id, body })?)
    }

    fn current(&self) -> Option<&str> {
        self.0.backlog.current().map(|[_, payload]| payload)
    }

    fn record(&mut self, outcome: &str) {
        self.0.backlog.record(outcome);
    }

    fn result<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let result = self.0.backlog.result();
        let fields = [
            ("scanned", result.scanned),
            ("handled", result.handled),
            ("queued", result.queued),
            ("duplicate", result.duplicate),
            ("unhandled", result.unhandled),
            ("remaining", result.remaining),
            ("failed", result.failed_ids.len() as u32),
        ];
        let fields = fields.into_py_dict(py)?;
        fields.set_item("failed_ids", &result.failed_ids)?;
        Ok(fields)
    }
}
