use lacre::{Builder, Code, Error, HEADER_NAMES, UnixTime, Verified};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use pyo3::{PyTraverseError, PyVisit};

use crate::arguments::{self, either, option, required, with_body};
use crate::headers::HeaderObjects;
use crate::json::parse_json;
use crate::{Any, Result};

/// Signs and verifies Standard Webhooks with one endpoint's keys.
#[pyclass(frozen, module = "lacre")]
pub struct Webhook {
    core: lacre::Webhook,
    clock: Option<Py<PyAny>>,
}

#[pymethods]
impl Webhook {
    #[new]
    #[pyo3(signature = (
        secret = None, *, tolerance = None, format = None, endpoint_id = None, clock = None, whsecret = None
    ))]
    fn new<'py>(
        py: Python<'py>,
        secret: Option<&Any<'py>>,
        tolerance: Option<&Any>,
        format: Option<&Any>,
        endpoint_id: Option<&Any>,
        clock: Option<Any>,
        whsecret: Option<&Any<'py>>,
    ) -> Result<Self> {
        let secret = &either(py, secret, whsecret, "secret or whsecret")?;
        let format: Option<&str> = option(format, "format must be \"raw\", or left out.")?;
        let builder = Builder {
            tolerance: option(tolerance, "tolerance must be a number of seconds.")?,
            format: format.map(str::parse).transpose()?.unwrap_or_default(),
            endpoint_id: option(endpoint_id, "endpoint_id must be a str.")?,
        };
        if clock.as_ref().is_some_and(|clock| !clock.is_callable()) {
            return Err(Error::new(Code::OptionInvalid, "clock must be a function, like time.time.").into());
        }
        let core = arguments::with_secrets(secret, |secrets| builder.build(secrets))??;
        Ok(Self { core, clock: clock.map(Bound::unbind) })
    }

    /// Raises unless the message is authentic and recent. Returns its JSON; None if it is empty.
    #[pyo3(signature = (body = None, headers = None, *, json_parse = true, data = None))]
    fn verify<'py>(
        &self,
        py: Python<'py>,
        body: Option<&Any<'py>>,
        headers: Option<&Any<'py>>,
        json_parse: bool,
        data: Option<&Any<'py>>,
    ) -> Result<Any<'py>> {
        let (body, headers) = (either(py, body, data, "body or data")?, &either(py, headers, None, "headers")?);
        let body = arguments::body(&body)?;
        self.verified(&body, headers, |_| Ok(()))?;
        parse_json(py, if json_parse { &body } else { &[] })
    }

    /// As verify, and checks that the JSON is a Chargefy event.
    fn verify_event<'py>(&self, body: &Any<'py>, headers: &Any<'py>) -> Result<Any<'py>> {
        let (py, body) = (body.py(), arguments::body(body)?);
        self.verified(&body, headers, |message| message.event().map(drop))?;
        parse_json(py, &body)
    }

    /// The value of webhook-signature: one entry for each secret.
    #[pyo3(signature = (id = None, date = None, body = None, *, msg_id = None, timestamp = None, data = None))]
    #[allow(clippy::too_many_arguments, reason = "each has two names")]
    fn sign<'py>(
        &self,
        py: Python<'py>,
        id: Option<&Any<'py>>,
        date: Option<&Any<'py>>,
        body: Option<&Any<'py>>,
        msg_id: Option<&Any<'py>>,
        timestamp: Option<&Any<'py>>,
        data: Option<&Any<'py>>,
    ) -> Result<String> {
        let date = arguments::date(&either(py, date, timestamp, "date or timestamp")?)?;
        self.sign_at(&either(py, id, msg_id, "id or msg_id")?, date, &either(py, body, data, "body or data")?)
    }

    /// All three headers, signed now.
    fn headers<'py>(&self, id: &Any<'py>, body: &Any) -> Result<Bound<'py, PyDict>> {
        let now = self.now(id.py())?;
        let signature = self.sign_at(id, now, body)?;
        let values = [id.to_string(), now.seconds().to_string(), signature];
        Ok(HEADER_NAMES.map(|[name, _]| name).into_iter().zip(values).into_py_dict(id.py())?)
    }

    /// The value of webhook-challenge-response for a webhook-challenge.
    fn challenge_response(&self, challenge: Option<&Any>) -> Result<String> {
        let challenge: Option<&str> = option(challenge, "the challenge must be a str.")?;
        Ok(self.core.challenge_response(challenge.unwrap_or_default())?)
    }

    /// Names the mistake behind a refusal. For a person debugging: keep it off the request path.
    fn diagnose(&self, py: Python, body: &Any, headers: &Any) -> Result<Diagnosis> {
        let (body, picked, now) = (arguments::body(body)?, HeaderObjects::pick(headers)?, self.now(py)?);
        let is_length = |name: &[u8]| name.eq_ignore_ascii_case(b"content-length").then_some("content-length");
        let declared = HeaderObjects::pick_by(headers, is_length)?;
        let length = declared.first_value().and_then(|digits| str::from_utf8(&digits).ok()?.trim().parse().ok());
        let headers = picked.read();
        let found = with_body(py, &body, || self.core.diagnose_with_length(&body, length, &headers, now));
        Ok(Diagnosis { cause: found.cause.as_str(), message: found.message })
    }

    fn __traverse__(&self, visit: PyVisit) -> std::result::Result<(), PyTraverseError> {
        visit.call(&self.clock)
    }
}

impl Webhook {
    /// Verifies, then runs `check` in the same stretch without the GIL.
    pub(crate) fn verified<T: Send>(
        &self,
        body: &[u8],
        headers: &Any,
        check: impl FnOnce(Verified) -> std::result::Result<T, Error> + Send,
    ) -> Result<T> {
        let (py, picked) = (headers.py(), HeaderObjects::pick(headers)?);
        let (headers, now) = (picked.read(), self.now(py)?);
        Ok(with_body(py, body, || self.core.verify(body, headers, now).and_then(check))?)
    }

    fn sign_at(&self, id: &Any, at: UnixTime, body: &Any) -> Result<String> {
        let (py, body) = (body.py(), arguments::body(body)?);
        let id: &str = required(id, "the id must be a str.")?;
        Ok(with_body(py, &body, || self.core.sign(id, at, &body))?)
    }

    fn now(&self, py: Python) -> Result<UnixTime> {
        arguments::now(py, self.clock.as_ref())
    }
}

/// What Webhook.diagnose found.
#[pyclass(frozen, get_all, module = "lacre")]
pub struct Diagnosis {
    cause: &'static str,
    message: String,
}

#[pymethods]
impl Diagnosis {
    fn __repr__(&self) -> String {
        format!("{}: {}", self.cause, self.message)
    }
}

/// A new whsec_ secret of 32 random bytes.
#[pyfunction]
pub fn generate_secret(py: Python) -> PyResult<String> {
    Ok(lacre::secret_from_entropy(&py.import("os")?.call_method1("urandom", (32,))?.extract()?))
}
