use std::sync::{Mutex, PoisonError};

use lacre::receive::{self, Admission, Admitted, CHALLENGE_HEADER, Claim, Fault, Lease, Operation, Signal};
use lacre::{Code, Error, HEADER_NAMES, Headers, Verified};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyString, PyTuple};

use crate::arguments::{self, option, required};
use crate::headers::HeaderObjects;
use crate::webhook::Webhook;
use crate::{Any, Result};

/// `envelope`, `type_field`, and the expected `livemode` and `organization`.
type Policy = (bool, Option<String>, Option<bool>, Option<String>);

/// The id to claim, where it goes, and the body.
type Routed<'py> = (String, Route, Bound<'py, PyBytes>);

#[derive(IntoPyObject)]
enum Route {
    /// The index of the pattern that matches.
    Pattern(usize),
    /// The type that none matches.
    Unhandled(String),
}

/// A receiver's patterns. Adding one gives a new router.
#[pyclass(frozen, module = "lacre._core")]
#[derive(Default)]
pub struct Router(Vec<String>);

#[pymethods]
impl Router {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn with_pattern(&self, pattern: &Any) -> Result<Self> {
        let pattern: &str = required(pattern, "on() takes one pattern, as in @receiver.on(\"invoice.paid\").")?;
        receive::check_pattern(pattern, self.patterns())?;
        Ok(Self(self.patterns().chain([pattern]).map(str::to_owned).collect()))
    }

    fn admit<'py>(
        &self,
        webhook: &Webhook,
        body: &Any<'py>,
        headers: &Any,
        policy: Policy,
        limit: usize,
    ) -> Result<Routed<'py>> {
        let body = arguments::kept_body(body)?;
        if body.as_bytes().len() > limit {
            return Err(Error::from(Fault::BodyTooLarge).into());
        }
        let admit = |message: Verified| admission(&policy).admit(message, self.patterns()).map(routed);
        webhook.verified(body.as_bytes(), headers, admit).map(|(id, route)| (id, route, body))
    }

    fn admit_stored<'py>(&self, body: &Any<'py>, id: Option<&str>, policy: Policy) -> Result<Routed<'py>> {
        let body = arguments::kept_body(body)?;
        let (id, route) = routed(admission(&policy).admit_stored(body.as_bytes(), id, self.patterns())?);
        Ok((id, route, body))
    }
}

impl Router {
    fn patterns(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

fn admission((envelope, type_field, livemode, organization): &Policy) -> Admission<'_> {
    let (type_field, organization) = (type_field.as_deref(), organization.as_deref());
    Admission { envelope: *envelope, type_field, livemode: *livemode, organization }
}

fn routed(admitted: Admitted) -> (String, Route) {
    let Admitted { id, event_type, route } = admitted;
    (id.into_owned(), route.map_or_else(|| Route::Unhandled(event_type.into_owned()), Route::Pattern))
}

#[pyfunction]
pub fn check_listed(pattern: &str) -> Result<()> {
    Ok(receive::check_listed(pattern)?)
}

#[pyfunction]
pub fn check_type_field(envelope: bool, type_field: &Any) -> Result<()> {
    Ok(receive::check_type_field(envelope, required(type_field, "type_field must be a str.")?)?)
}

/// The id of a request that has all three headers.
#[pyfunction]
pub fn find_id(headers: &Any) -> Result<Option<String>> {
    let picked = HeaderObjects::pick(headers)?;
    if picked.read().timestamp().is_err_and(|error| error.code() == Code::HeaderMissing) {
        return Ok(None);
    }
    let named =
        |wanted| HeaderObjects::pick_by(headers, |name| Headers::known_name(name).filter(|name| *name == wanted));
    let [standard, fallback] = HEADER_NAMES[0].map(named);
    let (standard, fallback) = (standard?, fallback?);
    let id = standard.first_value().or(fallback.first_value());
    Ok(id.map(|id| String::from_utf8_lossy(id.trim_ascii()).into()))
}

#[pyfunction]
pub fn find_challenge(headers: &Any) -> Result<Option<String>> {
    let is_challenge = |name: &[u8]| name.eq_ignore_ascii_case(CHALLENGE_HEADER.as_bytes()).then_some(CHALLENGE_HEADER);
    Ok(HeaderObjects::pick_by(headers, is_challenge)?.first_value().map(|value| String::from_utf8_lossy(&value).into()))
}

#[pyfunction]
pub fn receiver_limits(namespace: &Any, shared: bool, lease: Option<&Any>, max_body: Option<&Any>) -> Result<[u32; 5]> {
    receive::check_namespace(required(namespace, "namespace must be a str.")?, shared)?;
    let lease = Lease::from_seconds(option(lease, "lease must be a number of seconds.")?)?;
    let max_body = receive::body_limit(option(max_body, "max_body_bytes must be a number.")?)?;
    Ok([lease.millis(), lease.renew_every_millis(), lease.renewals(), lease.retry_after_seconds(), max_body])
}

#[pyfunction]
pub fn retention_millis(seconds: &Any) -> Result<Option<u64>> {
    Ok(receive::retention_millis(required(seconds, "retention must be a number of seconds.")?)?)
}

#[pyclass(frozen, module = "lacre._core")]
pub struct MemoryClaims(pub(crate) Mutex<receive::MemoryClaims>);

#[pymethods]
impl MemoryClaims {
    #[new]
    fn new(capacity: Option<&Any>, retention: f64) -> Result<Self> {
        Ok(Self(Mutex::new(receive::MemoryClaims::new(option(capacity, "capacity must be a number.")?, retention)?)))
    }

    /// From an operation's name to a signal's.
    #[pyo3(signature = (operation, claim, millis = None))]
    fn run(&self, operation: &str, claim: &Bound<PyTuple>, millis: Option<u64>) -> Result<&'static Py<PyString>> {
        static SIGNALS: PyOnceLock<Vec<Py<PyString>>> = PyOnceLock::new();
        let py = claim.py();
        let names = SIGNALS
            .get_or_init(py, || Signal::ALL.iter().map(|(_, name)| PyString::intern(py, name).unbind()).collect());
        let (namespace, id, token) = claim.extract()?;
        let operation = Operation::ALL.iter().find(|(_, name)| *name == operation);
        let (operation, _) = operation.ok_or_else(|| PyValueError::new_err("no such operation"))?;
        let now = arguments::now(py, None)?;
        let mut claims = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(&names[claims.run(*operation, Claim { namespace, id, token }, millis.unwrap_or(0) as u32, now) as usize])
    }
}
