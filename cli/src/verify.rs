use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use lacre::send::parse_duration;
use lacre::{Cause, Error, SavedRequest, UnixTime, unquote};
use serde_json::json;

use crate::Terminal;
use crate::input::{Keys, now, parse_time, read_file};

#[derive(clap::Args)]
pub struct Options {
    /// A raw HTTP request, a curl command or a Lambda's event; with -H, a body. - is standard input
    file: PathBuf,
    /// A header, as `name: value`; several, as any language prints them; or @FILE
    #[arg(short = 'H', long, allow_hyphen_values = true)]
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
        let advise = |error: Error| Error::new(error.code(), format!("{} For a body alone, add -H.", error.message()));
        SavedRequest::parse(&file).map_err(advise)?
    } else {
        let read =
            |text: &String| text.strip_prefix('@').map_or(Ok(text.trim().into()), |path| read_file(path.as_ref()));
        let head = options.header.iter().map(read).collect::<Result<Vec<_>>>()?.join(&b'\n');
        SavedRequest { body: file, ..SavedRequest::parse(&head).context("cannot use -H")? }
    };
    let headers = request.headers();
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
            let code = error.code().as_str();
            let diagnosis = webhook.diagnose_with_length(&request.body, request.content_length, &headers, time);
            let json =
                json!({ "ok": false, "code": code, "cause": diagnosis.cause.as_str(), "message": diagnosis.message });
            let hint =
                (diagnosis.cause == Cause::ClockSkew).then(|| "  For an old capture, add --as-of signed.".to_owned());
            terminal.report(json, [format!("✗ {code}"), format!("  {diagnosis}")].into_iter().chain(hint));
            Ok(false)
        }
    }
}
