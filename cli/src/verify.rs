use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use lacre::send::parse_duration;
use lacre::{Cause, Headers, UnixTime, unquote};
use serde_json::json;

use crate::Terminal;
use crate::input::{Keys, now, parse_time, read_file};
use crate::saved_request::{SavedRequest, parse_header};

#[derive(clap::Args)]
pub struct Options {
    /// A raw HTTP request or, with -H, a body; - is standard input
    file: PathBuf,
    /// A header, as `name: value`; or several, a line each
    #[arg(short = 'H', long)]
    header: Vec<String>,
    /// Judge it as of this time; `signed` is the request's own timestamp
    #[arg(long, value_name = "TIME", default_value = "now")]
    as_of: String,
    /// How far the timestamp may be from that time [default: 5m]
    #[arg(long, value_parser = parse_duration)]
    tolerance: Option<Duration>,
    #[command(flatten)]
    keys: Keys,
}

pub fn run(options: Options, terminal: Terminal) -> Result<bool> {
    let webhook = options.keys.webhook(options.tolerance.map(|tolerance| tolerance.as_secs_f64()))?;
    let file = read_file(&options.file)?;
    let request = if options.header.is_empty() {
        SavedRequest::parse(&file)?
    } else {
        let lines = options.header.iter().flat_map(|text| text.lines()).filter(|line| !line.trim().is_empty());
        SavedRequest { headers: lines.map(parse_header).collect::<Result<_>>().context("cannot use -H")?, body: file }
    };
    let headers = Headers::from_pairs(request.headers.iter().map(|(name, value)| (name, value.as_bytes())));
    let time: UnixTime = match unquote(&options.as_of).to_lowercase().as_str() {
        "now" => now(),
        // A timestamp in milliseconds is no time to judge by, and is reported as what it is.
        "signed" => headers
            .timestamp()
            .and_then(|time| UnixTime::try_from_millis(time.millis() as f64))
            .unwrap_or_else(|_| now()),
        time => parse_time(time).context("--as-of is `now`, `signed` or a time")?,
    };

    match webhook.verify(&request.body, headers.clone(), time) {
        Ok(message) => {
            let signed_at = lacre_sender::rfc3339(message.sent_at());
            let json = json!({ "ok": true, "id": message.id(), "signed_at": signed_at });
            terminal.report(json, [format!("✓ {} is authentic. It was signed at {signed_at}.", message.id())]);
            Ok(true)
        }
        Err(error) => {
            let (code, diagnosis) = (error.code().as_str(), webhook.diagnose(&request.body, headers, time));
            let json =
                json!({ "ok": false, "code": code, "cause": diagnosis.cause.as_str(), "message": diagnosis.message });
            let hint =
                (diagnosis.cause == Cause::ClockSkew).then(|| "  For an old capture, add --as-of signed.".to_owned());
            terminal.report(json, [format!("✗ {code}"), format!("  {diagnosis}")].into_iter().chain(hint));
            Ok(false)
        }
    }
}
