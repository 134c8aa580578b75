//! What an endpoint's fields must be.

use http::{HeaderName, HeaderValue};
use lacre::receive::check_pattern;
use lacre::send::shared_key_bytes;
use lacre::{Code, UnixTime, Webhook};
use zeroize::Zeroizing;

use crate::{AddressPolicy, Error, Result, ids};

const MAX_PATTERNS: usize = 200;
const MAX_SECRET_BYTES: usize = 1024;
const MIN_KEY_BYTES: usize = 24;
const MAX_HEADERS: usize = 20;
const MAX_HEADER_BYTES: usize = 8192;

/// The signature's, and those that say how the request is carried or who sends it.
const RESERVED_PREFIXES: [&str; 4] = ["webhook-", "svix-", "content-", "proxy-"];
const RESERVED_HEADERS: [&str; 9] =
    ["host", "connection", "keep-alive", "transfer-encoding", "te", "trailer", "upgrade", "expect", "user-agent"];

pub(super) fn check_url(policy: &AddressPolicy, text: &str) -> Result<String> {
    policy
        .check_url(text)
        .map(String::from)
        .map_err(|reason| Error::invalid("url", format_args!("is refused: {reason}")))
}

pub(super) fn check_events(patterns: &[String]) -> Result<Vec<String>> {
    if !(1..=MAX_PATTERNS).contains(&patterns.len()) {
        return Err(Error::invalid("events", "must list 1 to 200 types. [\"*\"] is all of them."));
    }
    let mut checked = Vec::new();
    for pattern in patterns {
        check_pattern(pattern.trim(), []).map_err(|error| Error::rejected("events", &error))?;
        let pattern = ids::check_name("events", pattern)?.to_owned();
        if !checked.contains(&pattern) {
            checked.push(pattern);
        }
    }
    Ok(checked)
}

/// A legacy secret is taken as a record. Its attempts fail, and say to rotate it.
pub(super) fn check_secret(secret: &str) -> Result<String> {
    let rule = match Webhook::new(secret).and_then(|signer| signer.sign("id", UnixTime::from_millis(0), "")) {
        _ if secret.len() > MAX_SECRET_BYTES => "must be at most 1024 bytes.",
        Err(error) if error.code() != Code::SecretLegacy => {
            "must be whsec_ followed by base64, or a whsk_ key. Leave it out to have one made."
        }
        _ if shared_key_bytes(secret).is_some_and(|key| key.len() < MIN_KEY_BYTES) => {
            "must hold at least 24 bytes, or it could be guessed. Leave it out to have one made."
        }
        _ => return Ok(secret.trim().to_owned()),
    };
    Err(Error::invalid("secret", rule))
}

pub(super) fn new_secret() -> String {
    lacre::secret_from_entropy(&rand::random())
}

/// A header with no value takes the one that it has in `kept`. A refusal never quotes a value.
pub(super) fn check_headers(
    given: Vec<(String, Option<String>)>,
    kept: &[(String, Zeroizing<String>)],
) -> Result<Vec<(String, Zeroizing<String>)>> {
    let refuse = |rule: &str| Error::invalid("headers", rule);
    if given.len() > MAX_HEADERS {
        return Err(refuse("must be at most 20."));
    }
    let mut checked = Vec::<(String, Zeroizing<String>)>::new();
    for (name, value) in given {
        let name = name.trim();
        let lower = name
            .parse::<HeaderName>()
            .map_err(|_| refuse("must have names such as X-Api-Key, with no space or colon."))?;
        if RESERVED_HEADERS.contains(&lower.as_str())
            || RESERVED_PREFIXES.iter().any(|start| lower.as_str().starts_with(start))
        {
            return Err(refuse(&format!("must not have {name}, which is the sender's to set.")));
        }
        let is_same = |(other, _): &&(String, _)| other.eq_ignore_ascii_case(name);
        if checked.iter().any(|header| is_same(&header)) {
            return Err(refuse(&format!("has {name} twice.")));
        }
        let value = value
            .map(|value| Zeroizing::new(value.trim().to_owned()))
            .or_else(|| Some(kept.iter().find(is_same)?.1.clone()));
        let value = value.filter(|value| !value.is_empty() && value.is_ascii() && value.parse::<HeaderValue>().is_ok());
        checked.push((
            name.to_owned(),
            value.ok_or_else(|| refuse(&format!("must give {name} one line of ASCII text.")))?,
        ));
    }
    if checked.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > MAX_HEADER_BYTES {
        return Err(refuse("must be at most 8 KiB together."));
    }
    Ok(checked)
}
