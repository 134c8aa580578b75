use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lacre::events_api::CatchUpOptions;
use lacre::receive::{check_pattern, near_miss};
use lacre::send::{Schedule, Verdict, parse_duration};
use lacre::{UnixTime, Webhook, unquote};
use reqwest::Url;

use crate::Terminal;
use crate::events_api::{Event, Outage, Source};
use crate::feed::{Feed, Filter};
use crate::input::{Keys, now, parse_time_or_ago, parse_url};
use crate::post::App;
use crate::terminal::complain;

/// Half of the 120 reads a minute that Chargefy allows a key, since the app may share it.
const BETWEEN_PAGES: Duration = Duration::from_secs(1);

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
    /// Forward only the events that were sent to this endpoint
    #[arg(long, value_name = "we_…", value_parser = |id: &str| anyhow::Ok(unquote(id).to_owned()))]
    endpoint: Option<String>,
    /// Forward only these types, as in invoice.*,charge.succeeded
    #[arg(long, value_name = "TYPES", default_value = "*")]
    events: Vec<String>,
    /// Forward live events without asking
    #[arg(long)]
    live: bool,
    /// Also forward the events from this time on, or from as long ago as 1h [default: only new ones]
    #[arg(long, value_name = "TIME", value_parser = parse_time_or_ago)]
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

struct Waiting {
    event: Event,
    tries: usize,
    due: UnixTime,
}

pub async fn run(mut options: Options, terminal: Terminal) -> Result<bool> {
    let (webhook, app) = (options.keys.webhook(None)?, App::new(options.to.clone())?);
    let mut feed = open_feed(&mut options).await?;
    // Without the query, which may hold a token.
    complain(&format!("Forwarding events to {}{}", options.to.origin().ascii_serialization(), options.to.path()));
    let (mut waiting, mut all_arrived, mut rested) = (Vec::new(), true, Duration::ZERO);
    loop {
        match feed.poll(rested).await {
            Ok(events) => {
                confirm_live(&mut options.live, &events)?;
                waiting.extend(events.into_iter().map(|event| Waiting { event, tries: 0, due: now() }));
            }
            Err(error) if options.once || !error.is::<Outage>() => return Err(error),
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
        rested = options.interval;
    }
}

async fn open_feed(options: &mut Options) -> Result<Feed> {
    let filter = Filter { endpoint: options.endpoint.clone(), patterns: parse_patterns(&options.events)? };
    let organization = options.organization.as_deref();
    let source = Source::new(&options.from, &options.api_key, organization, options.interval.min(BETWEEN_PAGES))?;
    let newest = source.newest().await?;
    confirm_live(&mut options.live, newest.as_slice())?;
    if let Some(endpoint) = &options.endpoint {
        let query = CatchUpOptions::new(options.from.as_str(), &options.api_key, endpoint, now());
        match source.check_endpoint(CatchUpOptions { organization, ..query }).await {
            // A new endpoint has no events yet, and not every key may read its record.
            Err(error) if !options.once => complain(&format!("warning: {error:#}")),
            checked => checked?,
        }
    }
    let mut feed = Feed::since(source, filter, options.overlap, options.since.unwrap_or(UnixTime::from_millis(0)));
    if let (None, Some(newest)) = (options.since, newest) {
        feed.skip_to(newest.created_at).await?;
    }
    Ok(feed)
}

/// An app in development would act on real customers' payments.
fn confirm_live(is_allowed: &mut bool, events: &[Event]) -> Result<()> {
    if *is_allowed || !events.iter().any(|event| event.is_live) {
        return Ok(());
    }
    let mut reply = String::new();
    if std::io::stdin().is_terminal() {
        complain("These are live events, about real customers. Forward them? [y/N]");
        std::io::stdin().read_line(&mut reply)?;
    }
    *is_allowed = matches!(reply.trim().to_lowercase().as_str(), "y" | "yes");
    ensure!(*is_allowed, "the key reads live events. Use a test key, or pass --live to forward them");
    Ok(())
}

async fn deliver(
    item: &Waiting,
    webhook: &Webhook,
    app: &App,
    retry: &Schedule,
    terminal: Terminal,
) -> Result<Verdict> {
    let Event { id, event_type, payload, .. } = &item.event;
    let answer = app.post(webhook.headers(id, now(), payload)?, payload.clone()).await;
    answer.report(terminal, event_type, id);
    Ok(retry.judge(&answer.response(), item.tries, now(), 0.0))
}

fn parse_patterns(lists: &[String]) -> Result<Vec<String>> {
    let words = lists.iter().flat_map(|list| list.split([',', ';', ' ', '\n'])).map(unquote);
    let patterns: Vec<_> = words.filter(|word| !word.is_empty()).map(str::to_owned).collect();
    ensure!(!patterns.is_empty(), "--events names no type");
    patterns.iter().try_for_each(|pattern| check_pattern(pattern, [])).context("cannot use --events")?;
    for (pattern, meant) in patterns.iter().filter_map(|pattern| Some((pattern, near_miss(pattern)?))) {
        complain(&format!("warning: Chargefy has no event that {pattern} would take. Did you mean {meant}?"));
    }
    Ok(patterns)
}
