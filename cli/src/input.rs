//! Arguments and files that several commands take.

use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use lacre::receive::DEFAULT_MAX_BODY_BYTES;
use lacre::send::parse_duration;
use lacre::{Builder, Format, UnixTime, Webhook, unquote};
use reqwest::Url;

/// A body at the receivers' limit, with room for its headers.
const MAX_FILE_BYTES: u64 = DEFAULT_MAX_BODY_BYTES as u64 + 64 * 1024;

#[derive(clap::Args)]
pub struct Keys {
    /// The endpoint's secret; repeat it for a rotation
    #[arg(long, value_name = "whsec_…")]
    secret: Vec<String>,
    /// `raw` takes the secret's text as the key
    #[arg(long, default_value = "standard")]
    format: Format,
    /// Use v2a with an Ed25519 key
    #[arg(long)]
    endpoint_id: Option<String>,
}

impl Keys {
    pub fn webhook(&self, tolerance: Option<f64>) -> Result<Webhook> {
        let built =
            Builder { tolerance, format: self.format, endpoint_id: self.endpoint_id.as_deref() }.build(&self.secret);
        built.context("cannot use --secret or LACRE_SECRET")
    }
}

/// `-` is standard input.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let source: Box<dyn Read> =
            if path == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
        let mut bytes = Vec::new();
        source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "it is past the limit of 10 MiB");
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// `localhost:3000/hooks` means plain HTTP. Any other host needs its scheme, since a key may go to it.
pub fn parse_url(text: &str) -> Result<Url> {
    let text = unquote(text);
    let is_local = ["localhost", "127.0.0.1", "[::1]"]
        .iter()
        .any(|host| text.strip_prefix(host).is_some_and(|rest| rest.starts_with([':', '/'])));
    let url = Url::parse(&format!("{}{text}", if is_local { "http://" } else { "" })).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https")).context("it must start with http:// or https://")
}

/// Seconds since 1970, or RFC 3339.
pub fn parse_time(text: &str) -> Result<UnixTime> {
    match unquote(text).parse::<u64>() {
        Ok(seconds) => Ok(UnixTime::try_from_millis(seconds as f64 * 1000.0)?),
        Err(_) => lacre_sender::parse_time("", unquote(text))
            .ok()
            .context("give seconds since 1970, or a time such as 2026-11-03T12:30:00Z"),
    }
}

/// A time, or a duration that means so long ago.
pub fn parse_time_or_ago(text: &str) -> Result<UnixTime> {
    match parse_duration(text) {
        Ok(ago) => Ok(UnixTime::from_millis(now().millis().saturating_sub(ago.as_millis() as u64))),
        Err(_) => parse_time(text).ok().context("give a duration such as 1h, or a time such as 2026-11-03T12:30:00Z"),
    }
}

pub fn now() -> UnixTime {
    SystemTime::now().into()
}
