//! Signs and verifies [Standard Webhooks](https://www.standardwebhooks.com), and reads
//! Chargefy's event envelope.
//!
//! This crate makes decisions and does no I/O: time and randomness come in as arguments.
//!
//! ```
//! use std::time::SystemTime;
//! use lacre::{Code, Webhook};
//!
//! let webhook = Webhook::new("whsec_c2VsbyBkZSBjZXJhIHZlcm1lbGhhIDE3ODk=")?;
//! let body = br#"{"amount":9900}"#;
//! let headers: http::HeaderMap = webhook.headers("msg_1", SystemTime::now(), body)?;
//!
//! let verified = webhook.verify(body, &headers, SystemTime::now())?;
//! assert_eq!(verified.json::<serde_json::Value>()?["amount"], 9900);
//!
//! let forged = webhook.verify(br#"{"amount":1}"#, &headers, SystemTime::now());
//! assert_eq!(forged.unwrap_err().code(), Code::SignatureMismatch);
//! # Ok::<(), lacre::Error>(())
//! ```

#![forbid(unsafe_code)]
#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[rustfmt::skip]
pub mod catalogue;
pub mod events_api;
pub mod inbox;
pub mod receive;
pub mod send;

mod body;
mod builder;
mod canonical;
mod diagnose;
mod envelope;
mod error;
mod headers;
#[cfg(feature = "host-hmac")]
mod host_hmac;
#[cfg(feature = "std")]
mod http_headers;
mod json;
mod json_cursor;
mod key;
mod named;
mod one_byte;
mod relayout;
mod rfc3339;
mod saved_request;
mod secret;
mod signature_header;
mod time;
mod unquote;
mod webhook;
mod wrappings;

pub use body::Body;
pub use builder::Builder;
pub use canonical::{MAX_NESTING, NewEvent, canonical_json};
pub use diagnose::{Cause, Diagnosis};
pub use envelope::Event;
pub use error::{Class, Code, Error};
pub use headers::{HEADER_NAMES, Headers};
pub use json::{check_json, json_text, parse_json, why_not_json};
pub use one_byte::{escape_non_ascii, latin1_json};
pub use relayout::indent_json;
pub use saved_request::SavedRequest;
pub use secret::{Format, Secret, secret_from_entropy};
pub use time::UnixTime;
pub use unquote::unquote;
pub use webhook::{Verified, Webhook};
