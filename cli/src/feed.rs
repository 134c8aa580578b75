//! The new events of an API, each given once.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use lacre::UnixTime;
use lacre::receive::best_match;

use crate::events_api::{Event, Source};
use crate::terminal::complain;

/// Which events are wanted.
pub struct Filter {
    pub endpoint: Option<String>,
    pub patterns: Vec<String>,
}

/// What has been read of the API, by the API's own clock.
pub struct Feed {
    source: Source,
    filter: Filter,
    overlap: Duration,
    earliest: UnixTime,
    /// A time that the API's clock had reached by the last poll. It is unknown until there is an event.
    read_to: Option<UnixTime>,
    seen: HashMap<String, UnixTime>,
    /// The one endpoint of each event that was given, by its time and its payload less the id.
    sent_to: HashMap<(u64, String), String>,
}

impl Feed {
    pub fn since(source: Source, filter: Filter, overlap: Duration, earliest: UnixTime) -> Self {
        Self { source, filter, overlap, earliest, read_to: None, seen: HashMap::new(), sent_to: HashMap::new() }
    }

    /// Marks the events up to `newest` as seen, so that only later ones are given.
    pub async fn skip_to(&mut self, newest: UnixTime) -> Result<()> {
        self.read_to = Some(newest);
        let old = self.source.since(self.window_start()).await?.into_iter().filter(|event| event.created_at <= newest);
        self.seen.extend(old.map(|event| (event.id, event.created_at)));
        Ok(())
    }

    /// `rested` is at most the time since the last poll. Counting it lets a burst leave the window while
    /// nothing new comes. The window moves only after every page was read, so a failure misses nothing.
    pub async fn poll(&mut self, rested: Duration) -> Result<Vec<Event>> {
        let start = self.window_start();
        self.seen.retain(|_, created_at| *created_at >= start);
        self.sent_to.retain(|(millis, _), _| *millis >= start.millis());
        let mut events = self.source.since(start).await?;
        self.read_to = self.read_to.map(|time| time + rested).max(events.iter().map(|event| event.created_at).max());
        // An event is listed before its deliveries are, so one that is not wanted yet stays unseen.
        events.retain(|event| {
            self.filter.wants(event)
                && self.seen.insert(event.id.clone(), event.created_at).is_none()
                && !self.is_copy(event)
        });
        Ok(events)
    }

    /// Some senders give each endpoint an event of its own. The app would take their ids for two payments.
    fn is_copy(&mut self, event: &Event) -> bool {
        let [endpoint] = &event.endpoints[..] else { return false };
        let content = (event.created_at.millis(), event.payload.replacen(&event.id, "", 1));
        let is_copy = self.sent_to.entry(content).or_insert_with(|| endpoint.clone()) != endpoint;
        if is_copy {
            complain(&format!(
                "Left out {}, a copy for {endpoint}. --endpoint picks whose events to forward.",
                event.id
            ));
        }
        is_copy
    }

    fn window_start(&self) -> UnixTime {
        let read_to = self.read_to.map_or(0, UnixTime::millis);
        UnixTime::from_millis(read_to.saturating_sub(self.overlap.as_millis() as u64)).max(self.earliest)
    }
}

impl Filter {
    fn wants(&self, event: &Event) -> bool {
        self.endpoint.as_ref().is_none_or(|endpoint| event.endpoints.contains(endpoint))
            && best_match(self.patterns.iter().map(String::as_str), &event.event_type).is_some()
    }
}
