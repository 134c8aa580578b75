//! Verification as one JNI call that borrows the body. A call through UniFFI and JNA copies it, and alone
//! costs more than a small event's whole verification. `Direct.kt` is the other side.

#![allow(unsafe_code, reason = "JNI is a C interface")]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

use jni_sys::{JNI_ABORT, JNIEnv, JNINativeMethod, jbyteArray, jclass, jint, jlong};
use lacre::{Error, UnixTime};

use crate::keyring::{Keyring, unpack};
use crate::receive::Gate;

// What to read from a body that verifies. Anything else reads nothing.
const JSON: jint = 1;
const EVENT: jint = 2;

// The first number of an answer.
const READ: i32 = 0;
const REFUSED: i32 = 1;
const PANICKED: i32 = 2;

/// The address of a function that binds `verify` to a class. The JVM cannot find it by name, as JNA loaded the library.
#[uniffi::export]
pub fn registrar_address() -> i64 {
    (register as *const ()).expose_provenance() as i64
}

unsafe extern "C" fn register(env: *mut JNIEnv, class: jclass) -> jint {
    let method = JNINativeMethod {
        name: c"verify".as_ptr().cast_mut(),
        signature: c"(JJI[BI[BIJ)[B".as_ptr().cast_mut(),
        fnPtr: verify as *mut _,
    };
    // SAFETY: JNA passes this thread's environment and a live class, and the signature is that of `verify`.
    unsafe { ((**env).v1_2.RegisterNatives)(env, class, &method, 1) }
}

/// Gives null if there is nothing to tell, or else an [`Answer`].
///
/// # Safety
/// `keyring`, and `gate` unless it is 0, are the addresses of objects that outlive the call. Neither array is null or
/// shorter than its length.
unsafe extern "system" fn verify(
    env: *mut JNIEnv,
    _: jclass,
    keyring: jlong,
    gate: jlong,
    reading: jint,
    body: jbyteArray,
    body_length: jint,
    headers: jbyteArray,
    headers_length: jint,
    now_millis: jlong,
) -> jbyteArray {
    // A panic must not unwind into the JVM, which would abort.
    let answer = catch_unwind(AssertUnwindSafe(|| {
        // SAFETY: by this function's contract. Nothing calls the JVM until both arrays are given back.
        let (keyring, gate, body, headers) = unsafe {
            let keyring = &*ptr::with_exposed_provenance::<Keyring>(keyring as usize);
            let gate = ptr::with_exposed_provenance::<Gate>(gate as usize).as_ref();
            (keyring, gate, Pinned::new(env, body, body_length)?, Pinned::new(env, headers, headers_length)?)
        };
        let answer = read(keyring, gate, reading, body.bytes, headers.bytes, now_millis);
        Some(answer.unwrap_or_else(|error| Some(Answer::new(REFUSED).text(Some(&error.to_string())))))
    }));
    // An array that could not be pinned must not pass for a request that verified.
    let Some(Answer(bytes)) = answer.ok().flatten().unwrap_or_else(|| Some(Answer::new(PANICKED))) else {
        return ptr::null_mut();
    };
    // SAFETY: the new array has this length. It is null only with an OutOfMemoryError pending, which Java then throws.
    unsafe {
        let length = jint::try_from(bytes.len()).unwrap_or(jint::MAX);
        let array = ((**env).v1_2.NewByteArray)(env, length);
        if !array.is_null() {
            ((**env).v1_2.SetByteArrayRegion)(env, array, 0, length, bytes.as_ptr().cast());
        }
        array
    }
}

fn read(
    keyring: &Keyring,
    gate: Option<&Gate>,
    reading: jint,
    body: &[u8],
    headers: &[u8],
    now_millis: i64,
) -> Result<Option<Answer>, Error> {
    let verified = keyring.0.verify(body, unpack(headers), UnixTime::try_from_millis(now_millis as f64)?)?;
    Ok(match (gate, reading) {
        (Some(gate), _) => {
            let admitted = gate.admission().admit(verified, gate.patterns())?;
            let answer = Answer::new(READ).text(Some(&admitted.id)).text(Some(&admitted.event_type));
            Some(answer.number(admitted.route.map_or(-1, |route| route as i32)))
        }
        (None, JSON) if !body.is_empty() => lacre::check_json(body).map(|()| None)?,
        (None, EVENT) => {
            let event = verified.event()?;
            let texts = [&event.id, &event.event_type, &event.created_at].map(|text| Some(&**text));
            let texts = texts.into_iter().chain([event.organization.as_deref(), event.request_id.as_deref()]);
            let answer = texts.fold(Answer::new(READ), Answer::text).number(event.livemode.into());
            Some(answer.span(body, Some(event.object_json())).span(body, event.previous_attributes_json()))
        }
        _ => None,
    })
}

/// Big-endian numbers, and texts that each follow their length. A length of -1 is null.
struct Answer(Vec<u8>);

impl Answer {
    fn new(kind: i32) -> Self {
        Self(Vec::with_capacity(256)).number(kind)
    }

    fn number(mut self, number: i32) -> Self {
        self.0.extend_from_slice(&number.to_be_bytes());
        self
    }

    fn text(self, text: Option<&str>) -> Self {
        let mut answer = self.number(text.map_or(-1, |text| text.len() as i32));
        answer.0.extend_from_slice(text.unwrap_or_default().as_bytes());
        answer
    }

    /// The length of a part of the body, and where it starts.
    fn span(self, body: &[u8], part: Option<&str>) -> Self {
        let Some(part) = part else { return self.number(-1) };
        self.number(part.len() as i32).number((part.as_ptr().addr() - body.as_ptr().addr()) as i32)
    }
}

/// A Java array, which the collector does not move until this is dropped.
struct Pinned<'a> {
    env: *mut JNIEnv,
    array: jbyteArray,
    bytes: &'a [u8],
}

impl Pinned<'_> {
    /// # Safety
    /// `array` is a live array of at least `length` bytes.
    unsafe fn new(env: *mut JNIEnv, array: jbyteArray, length: jint) -> Option<Self> {
        // SAFETY: by this function's contract.
        unsafe {
            let start = ((**env).v1_2.GetPrimitiveArrayCritical)(env, array, ptr::null_mut());
            (!start.is_null()).then(|| Self { env, array, bytes: slice::from_raw_parts(start.cast(), length as usize) })
        }
    }
}

impl Drop for Pinned<'_> {
    fn drop(&mut self) {
        let (env, start) = (self.env, self.bytes.as_ptr().cast_mut().cast());
        // SAFETY: this is the pointer that the JVM lent for this array.
        unsafe { ((**env).v1_2.ReleasePrimitiveArrayCritical)(env, self.array, start, JNI_ABORT) }
    }
}
