use std::path::PathBuf;

use anyhow::Result;
use lacre::{Event, UnixTime};
use lacre_sender::new_id;

use crate::Terminal;
use crate::input::{Keys, now, parse_time, read_file};

#[derive(clap::Args)]
pub struct Options {
    /// The body, signed byte for byte
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The webhook-id [default: the event's own id, or a new one]
    #[arg(long)]
    id: Option<String>,
    /// Seconds since 1970, or an RFC 3339 time [default: now]
    #[arg(long, value_parser = parse_time)]
    timestamp: Option<UnixTime>,
    #[command(flatten)]
    keys: Keys,
}

pub fn run(options: Options, terminal: Terminal) -> Result<()> {
    let (webhook, body) = (options.keys.webhook(None)?, read_file(&options.file)?);
    let id = options
        .id
        .or_else(|| Event::parse(&body).ok().map(|event| event.id.into_owned()))
        .unwrap_or_else(|| new_id("msg_"));
    let headers = webhook.headers(id.trim(), options.timestamp.unwrap_or_else(now), &body)?;
    let pairs = || headers.iter().map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())));
    terminal.report(pairs().collect(), pairs().map(|(name, value)| format!("{name}: {value}")));
    Ok(())
}
