use anyhow::{Context, Result};
use lacre::catalogue::SAMPLES;
use lacre::receive::{best_match, near_miss};
use lacre::{NewEvent, UnixTime, unquote};
use lacre_sender::new_id;
use reqwest::Url;
use serde_json::Value;
use serde_json::value::to_raw_value;

use crate::Terminal;
use crate::input::{Keys, now, parse_time_or_ago, parse_url};
use crate::post::App;
use crate::sample::Sample;
use crate::terminal::{complain, progress};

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
    /// A field's value before the event, as status=trialing; these replace the sample's previous_attributes
    #[arg(long, value_name = "FIELD=VALUE")]
    previous: Vec<String>,
    /// The id of data.object, to tell one object's events from another's
    #[arg(long, value_name = "ID")]
    object_id: Option<String>,
    /// When the event arose: a time, or as long ago as 5m [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_time_or_ago)]
    created_at: Option<UnixTime>,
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
    let index = best_match(names(), unquote(wanted)).with_context(|| {
        let hint = near_miss(unquote(wanted)).map(|meant| format!(" Did you mean {meant}?")).unwrap_or_default();
        format!("there is no sample of {wanted}.{hint} `lacre trigger --list` has the types")
    })?;
    let (event_type, sample) = SAMPLES[index];
    let mut sample = Sample::new(sample)?;
    let changes = options.object_id.iter().map(|id| format!("id={}", unquote(id))).chain(options.set);
    for change in changes {
        let doubt = sample.set(&change).with_context(|| format!("cannot --set {change}"))?;
        doubt.inspect(|doubt| complain(&format!("warning: {doubt}")));
    }
    for change in &options.previous {
        let doubt = sample.set_previous(change).with_context(|| format!("cannot use --previous {change}"))?;
        doubt.inspect(|doubt| complain(&format!("warning: {doubt}")));
    }
    let (webhook, id) = (options.keys.webhook(None)?, options.id.unwrap_or_else(|| new_id("evt_")));
    let event = Made {
        id: &id,
        event_type,
        created_at: options.created_at.unwrap_or_else(now),
        organization: options.organization.as_deref().or(sample.organization()),
        livemode: false,
    };
    let body = event.payload(sample.data())?;

    let waiting = progress(format!("Sending {event_type}"));
    let answer = App::new(url)?.post(webhook.headers(&id, now(), &body)?, body).await;
    drop(waiting);
    Ok(answer.report(terminal, event_type, &id))
}

/// The envelope of an event that a command makes up.
pub struct Made<'a> {
    pub id: &'a str,
    pub event_type: &'a str,
    pub created_at: UnixTime,
    pub organization: Option<&'a str>,
    pub livemode: bool,
}

impl Made<'_> {
    pub fn payload(&self, data: &Value) -> Result<String> {
        let previous = data.get("previous_attributes").map(to_raw_value).transpose()?;
        let event = NewEvent {
            id: self.id,
            event_type: self.event_type,
            created_at: &lacre_sender::rfc3339(self.created_at),
            livemode: self.livemode,
            organization: self.organization,
            request_id: None,
            object: &to_raw_value(&data["object"])?,
            previous_attributes: previous.as_deref(),
        };
        Ok(event.to_payload()?)
    }
}
