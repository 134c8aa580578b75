use anyhow::{Context, Result};
use lacre::catalogue::SAMPLES;
use lacre::receive::best_match;
use lacre::{NewEvent, unquote};
use lacre_sender::new_id;
use reqwest::Url;
use serde_json::Value;
use serde_json::value::to_raw_value;

use crate::Terminal;
use crate::input::{Keys, now, parse_url};
use crate::post::App;
use crate::terminal::progress;

#[derive(clap::Args)]
pub struct Options {
    /// Such as invoice.paid
    #[arg(value_name = "TYPE", required_unless_present = "list")]
    event_type: Option<String>,
    /// The receiver
    #[arg(long, value_name = "URL", value_parser = parse_url, required_unless_present = "list")]
    to: Option<Url>,
    /// Change a field of data.object, as metadata.order=42; a value that is not JSON is text
    #[arg(long, value_name = "FIELD=VALUE")]
    set: Vec<String>,
    /// The event's id, to send a duplicate [default: a new one]
    #[arg(long)]
    id: Option<String>,
    /// The event's organization
    #[arg(long, value_name = "ID")]
    organization: Option<String>,
    /// List the types
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    keys: Keys,
}

pub async fn run(options: Options, terminal: Terminal) -> Result<bool> {
    let names = || SAMPLES.iter().map(|(name, _)| *name);
    let (Some(wanted), Some(url), false) = (&options.event_type, options.to, options.list) else {
        terminal.report(names().collect(), names().map(str::to_owned));
        return Ok(true);
    };
    let index = best_match(names(), unquote(wanted));
    let (event_type, sample) = SAMPLES
        [index.with_context(|| format!("there is no sample of {wanted}. `lacre trigger --list` has the types"))?];
    let mut sample: Value = serde_json::from_str(sample)?;
    for change in &options.set {
        set(&mut sample["data"]["object"], change).with_context(|| format!("cannot --set {change}"))?;
    }
    let (webhook, id) = (options.keys.webhook(None)?, options.id.unwrap_or_else(|| new_id("evt_")));
    let organization = options.organization.as_deref().or(sample["organization"].as_str());
    let body = test_event(&id, event_type, organization, &sample["data"])?;

    let waiting = progress(format!("Sending {event_type}"));
    let answer = App::new(url)?.post(webhook.headers(&id, now(), &body)?, body).await;
    drop(waiting);
    Ok(answer.report(terminal, event_type, &id))
}

/// The payload of an event of now, which is never live.
pub fn test_event(id: &str, event_type: &str, organization: Option<&str>, data: &Value) -> Result<String> {
    let previous = data.get("previous_attributes").map(to_raw_value).transpose()?;
    let event = NewEvent {
        id,
        event_type,
        created_at: &lacre_sender::rfc3339(now()),
        livemode: false,
        organization,
        request_id: None,
        object: &to_raw_value(&data["object"])?,
        previous_attributes: previous.as_deref(),
    };
    Ok(event.to_payload()?)
}

fn set(object: &mut Value, change: &str) -> Result<()> {
    let (path, text) = change.split_once('=').context("write it as FIELD=VALUE")?;
    anyhow::ensure!(path.trim() != "livemode", "samples are never live");
    let mut field = object;
    for name in path.trim().split('.') {
        anyhow::ensure!(field.is_object() || field.is_null(), "what should hold {name} is not an object");
        field = &mut field[name];
    }
    // Metadata holds only text, and so does a field whose sample is text.
    let is_text = (field.is_string() || path.starts_with("metadata.")) && text != "null" && !text.starts_with('"');
    *field = serde_json::from_str(text).ok().filter(|_| !is_text).unwrap_or_else(|| text.into());
    Ok(())
}
