//! Does the I/O of reading an events API.

use std::time::Duration;

use anyhow::{Context, Result};
use lacre::UnixTime;
use lacre::events_api::{Answer, CatchUp, CatchUpOptions, EventsApi, Listed, Listing, Read};
use reqwest::{Client, Url};
use tokio::time::sleep;

use crate::input::now;
use crate::post::client;
use crate::terminal::{complain, progress};

pub struct Source {
    api: EventsApi,
    client: Client,
    between_pages: Duration,
}

/// An event as it would be delivered.
pub struct Event {
    pub id: String,
    pub event_type: String,
    pub created_at: UnixTime,
    pub is_live: bool,
    /// The API no longer has its data.
    pub is_archived: bool,
    /// Those that the API has tried, or discarded it for.
    pub endpoints: Vec<String>,
    pub payload: String,
}

/// The context of a failure that may pass.
#[derive(Debug)]
pub struct Outage;

impl std::fmt::Display for Outage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("cannot read events")
    }
}

impl Source {
    pub fn new(url: &Url, key: &str, organization: Option<&str>, between_pages: Duration) -> Result<Self> {
        let api = EventsApi::new(url.as_str(), key, organization)?;
        let headers = api.headers().map(|(name, value)| Ok((name.parse()?, value.parse()?))).collect::<Result<_>>()?;
        let client = client().default_headers(headers);
        let is_local = url.scheme() == "http";
        Ok(Self { api, client: if is_local { client.no_proxy() } else { client }.build()?, between_pages })
    }

    pub async fn newest(&self) -> Result<Option<Event>> {
        Ok(self.page(&mut Listing::since(self.api.clone(), UnixTime::from_millis(0))).await?.into_iter().next())
    }

    /// Every event from then on, oldest first.
    pub async fn since(&self, time: UnixTime) -> Result<Vec<Event>> {
        let (mut listing, mut reading) = (Listing::since(self.api.clone(), time), None);
        let mut events = self.page(&mut listing).await?;
        while listing.url().is_some() {
            let spinner = reading.get_or_insert_with(|| progress(String::new()));
            spinner.set_message(format!("Reading events: {} so far", events.len()));
            sleep(self.between_pages).await;
            events.extend(self.page(&mut listing).await?);
        }
        events.reverse();
        Ok(events)
    }

    /// Fails unless the key is known to see the endpoint.
    pub async fn check_endpoint(&self, options: CatchUpOptions<'_>) -> Result<()> {
        let mut run = CatchUp::new(options, None, now())?;
        while let Some(url) = run.url() {
            wait(self.get(url, |answer| run.read(answer)).await?).await;
        }
        Ok(())
    }

    async fn page(&self, listing: &mut Listing) -> Result<Vec<Event>> {
        while let Some(url) = listing.url() {
            let mut events = None;
            let read = |answer: &Answer| match listing.read(answer)? {
                Read::Wait(millis) => Ok(millis),
                Read::Page(page) => {
                    events = Some(page.into_iter().map(Event::try_from).collect());
                    Ok(0)
                }
            };
            wait(self.get(url, read).await?).await;
            if let Some(events) = events {
                return events;
            }
        }
        Ok(Vec::new())
    }

    async fn get(&self, url: String, read: impl FnOnce(&Answer) -> Result<u32, lacre::Error>) -> Result<u32> {
        let exchange = async {
            let response = self.client.get(url).send().await?;
            reqwest::Result::Ok((response.status(), response.headers().clone(), response.bytes().await?))
        };
        match exchange.await {
            Ok((status, headers, body)) => match Answer::from_http(status, &headers, &body) {
                answer if answer.is_transient() => read(&answer).context(Outage),
                answer => Ok(read(&answer)?),
            },
            Err(cause) => {
                read(&Answer::default()).map_err(|error| anyhow::Error::from(cause).context(error).context(Outage))
            }
        }
    }
}

async fn wait(millis: u32) {
    if millis > 0 {
        complain(&format!("The events API is busy or down. Waiting {} s.", f64::from(millis) / 1000.0));
        sleep(Duration::from_millis(millis.into())).await;
    }
}

impl TryFrom<Listed<'_>> for Event {
    type Error = anyhow::Error;

    fn try_from(listed: Listed) -> Result<Self> {
        let payload = listed.payload();
        Ok(Self {
            id: listed.text("id"),
            event_type: listed.text("type"),
            created_at: lacre_sender::parse_time("created_at", &listed.text("created_at"))?,
            is_live: listed.is_live(),
            is_archived: listed.is_archived(),
            endpoints: listed.deliveries().into_iter().flatten().map(|(endpoint, _)| endpoint).collect(),
            payload: lacre::canonical_json(&payload).unwrap_or(payload),
        })
    }
}
