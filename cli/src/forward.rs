use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use lacre::send::{Schedule, Verdict, parse_duration};
use lacre::{UnixTime, Webhook};
use reqwest::Url;

use crate::Terminal;
use crate::events_api::{EventsApi, Listed, Refused};
use crate::input::{Keys, now, parse_time, parse_url};
use crate::post::App;
use crate::terminal::complain;

#[derive(clap::Args)]
pub struct Options {
    /// The events API
    #[arg(long, value_name = "URL", value_parser = parse_url)]
    from: Url,
    /// The local receiver
    #[arg(long, value_name = "URL", value_parser = parse_url)]
    to: Url,
    /// The key for the events API
    #[arg(long)]
    api_key: String,
    /// Whose events to read, with an operator's or a platform's key
    #[arg(long, value_name = "ID")]
    organization: Option<String>,
    /// Also forward the events from this time on [default: only new ones]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<UnixTime>,
    /// The wait between polls
    #[arg(long, default_value = "2s", value_parser = parse_duration)]
    interval: Duration,
    /// How far back each poll reads again, since commits can land out of order
    #[arg(long, default_value = "1m", value_parser = parse_duration)]
    overlap: Duration,
    /// The waits before an event that the receiver did not take is tried again
    #[arg(long, default_value = "1s,2s,5s,10s,30x20s")]
    retry: Schedule,
    /// Poll once, try each event once, and exit
    #[arg(long, requires = "since")]
    once: bool,
    #[command(flatten)]
    keys: Keys,
}

/// What has been read of the API, by the API's own clock.
struct Reader {
    api: EventsApi,
    overlap: Duration,
    earliest: UnixTime,
    newest: UnixTime,
    seen: HashMap<String, UnixTime>,
}

struct Waiting {
    event: Listed,
    tries: usize,
    due: UnixTime,
}

pub async fn run(options: Options, terminal: Terminal) -> Result<bool> {
    let (webhook, app) = (options.keys.webhook(None)?, App::new(options.to.clone())?);
    let mut reader = Reader::start(&options).await?;
    // Without the query, which may hold a token.
    complain(&format!("Forwarding events to {}{}", options.to.origin().ascii_serialization(), options.to.path()));
    let (mut waiting, mut all_arrived) = (Vec::new(), true);
    loop {
        match reader.poll().await {
            Ok(events) => waiting.extend(events.into_iter().map(|event| Waiting { event, tries: 0, due: now() })),
            Err(error) if options.once || error.is::<Refused>() => return Err(error),
            Err(error) => complain(&format!("{error:#}. Trying again.")),
        }
        for item in std::mem::take(&mut waiting) {
            if item.event.is_archived {
                all_arrived = false;
                complain(&format!("{} is archived, so there is nothing to forward.", item.event.id));
                continue;
            }
            if item.due > now() {
                waiting.push(item);
                continue;
            }
            match deliver(&item, &webhook, &app, &options.retry, terminal).await? {
                Verdict::Delivered => {}
                Verdict::RetryAt(due) if !options.once => waiting.push(Waiting { tries: item.tries + 1, due, ..item }),
                _ => {
                    all_arrived = false;
                    complain(&format!("Gave up on {}. --since sends it again.", item.event.id));
                }
            }
        }
        if options.once {
            return Ok(all_arrived);
        }
        tokio::time::sleep(options.interval).await;
    }
}

async fn deliver(
    item: &Waiting,
    webhook: &Webhook,
    app: &App,
    retry: &Schedule,
    terminal: Terminal,
) -> Result<Verdict> {
    let Listed { id, event_type, payload, .. } = &item.event;
    let answer = app.post(webhook.headers(id, now(), payload)?, payload.clone()).await;
    answer.report(terminal, event_type, id);
    Ok(retry.judge(&answer.response(), item.tries, now(), 0.0))
}

impl Reader {
    async fn start(options: &Options) -> Result<Self> {
        let api = EventsApi::new(options.from.clone(), &options.api_key, options.organization.as_deref())?;
        let earliest = options.since.unwrap_or(UnixTime::from_millis(0));
        let mut reader = Self { api, overlap: options.overlap, earliest, newest: earliest, seen: HashMap::new() };
        if let (None, Some(newest)) = (options.since, reader.api.newest().await?) {
            // What is there already counts as seen. What arrives while it is read does not.
            reader.newest = newest;
            let old = reader.api.since(reader.window_start(), |event| event.created_at <= newest).await?;
            reader.seen.extend(old.into_iter().map(|event| (event.id, event.created_at)));
        }
        Ok(reader)
    }

    /// Moves on only after every page was read, so a failure midway misses nothing.
    async fn poll(&mut self) -> Result<Vec<Listed>> {
        let start = self.window_start();
        self.seen.retain(|_, created_at| *created_at >= start);
        let events = self.api.since(start, |event| !self.seen.contains_key(&event.id)).await?;
        for event in &events {
            self.seen.insert(event.id.clone(), event.created_at);
            self.newest = self.newest.max(event.created_at);
        }
        Ok(events)
    }

    fn window_start(&self) -> UnixTime {
        UnixTime::from_millis(self.newest.millis().saturating_sub(self.overlap.as_millis() as u64)).max(self.earliest)
    }
}
