//! Reading `GET /v1/events`, from Chargefy or from `lacre serve`.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use http::StatusCode;
use http::header::{AUTHORIZATION, HeaderMap, HeaderValue, RETRY_AFTER};
use lacre::receive::catch_up::{DEFAULT_WAIT_SECONDS, MAX_WAIT_SECONDS, PAGE_SIZE, SUMMARY_FIELDS};
use lacre::{UnixTime, unquote};
use reqwest::{Client, Url};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::post::client;
use crate::terminal::{complain, progress};

pub struct EventsApi {
    client: Client,
    url: Url,
}

/// An event as it would be delivered.
pub struct Listed {
    pub id: String,
    pub event_type: String,
    pub created_at: UnixTime,
    pub payload: String,
    /// The API no longer has its data.
    pub is_archived: bool,
}

/// The API said no, and asking again will not help.
#[derive(Debug)]
pub struct Refused {
    status: StatusCode,
    reason: Option<String>,
}

impl std::fmt::Display for Refused {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let reason = self.reason.as_deref().unwrap_or("Check --from and --api-key");
        write!(formatter, "the events API answered {}. {reason:.300}", self.status)
    }
}

impl std::error::Error for Refused {}

#[derive(Deserialize)]
struct Page {
    data: Vec<BTreeMap<String, Box<RawValue>>>,
    has_more: bool,
}

impl EventsApi {
    pub fn new(mut url: Url, key: &str, organization: Option<&str>) -> Result<Self> {
        let path = url.path().trim_end_matches('/');
        url.set_path(&format!(
            "{}/v1/events",
            path.strip_suffix("/v1/events").or(path.strip_suffix("/v1")).unwrap_or(path)
        ));
        let mut headers = HeaderMap::new();
        headers.insert(
            AUTHORIZATION,
            HeaderValue::from_str(&format!("Bearer {}", unquote(key))).context("--api-key is not one line of text")?,
        );
        if let Some(organization) = organization {
            headers.insert(
                "organization",
                unquote(organization).parse().context("--organization is not one line of text")?,
            );
        }
        let is_local = url.scheme() == "http";
        let client = client().default_headers(headers);
        Ok(Self { client: if is_local { client.no_proxy() } else { client }.build()?, url })
    }

    pub async fn newest(&self) -> Result<Option<UnixTime>> {
        let page = self.page(&[("limit", "1".to_owned())]).await?;
        Ok(page.data.into_iter().next().map(read).transpose()?.map(|event| event.created_at))
    }

    /// Every event from then on that `is_wanted`, oldest first.
    pub async fn since(&self, time: UnixTime, is_wanted: impl Fn(&Listed) -> bool) -> Result<Vec<Listed>> {
        let mut query = vec![("limit", PAGE_SIZE.to_string()), ("created_at[gte]", lacre_sender::rfc3339(time))];
        let (mut events, mut reading) = (Vec::new(), None);
        loop {
            let Page { data, has_more } = self.page(&query).await?;
            let page = data.into_iter().map(read).collect::<Result<Vec<_>>>()?;
            let cursor = page.last().map(|last| ("starting_after", last.id.clone()));
            events.extend(page.into_iter().filter(&is_wanted));
            if !has_more {
                events.reverse();
                return Ok(events);
            }
            ensure!(
                cursor.is_some() && cursor.as_ref() != query.get(2),
                "the events API has more pages, but does not advance"
            );
            query.splice(2.., cursor);
            reading
                .get_or_insert_with(|| progress(String::new()))
                .set_message(format!("Reading events: {} new so far", events.len()));
        }
    }

    async fn page(&self, query: &[(&str, String)]) -> Result<Page> {
        loop {
            let response =
                self.client.get(self.url.clone()).query(query).send().await.context("cannot reach the events API")?;
            match response.status() {
                StatusCode::TOO_MANY_REQUESTS => {
                    let asked =
                        response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.trim().parse().ok());
                    let seconds = asked.unwrap_or(DEFAULT_WAIT_SECONDS).clamp(1, MAX_WAIT_SECONDS);
                    complain(&format!("The events API asks to slow down. Waiting {seconds} s."));
                    tokio::time::sleep(Duration::from_secs(seconds.into())).await;
                }
                status if status.is_success() => {
                    return lacre::parse_json(&response.bytes().await?).context("the answer is no list of events");
                }
                status if status.is_server_error() => anyhow::bail!("the events API answered {status}"),
                status => {
                    let answer: Value = lacre::parse_json(&response.bytes().await?).unwrap_or_default();
                    let reason = answer["error"]["message"].as_str().map(str::to_owned);
                    return Err(Refused { status, reason }.into());
                }
            }
        }
    }
}

/// Drops the summary, and leaves every other value as it was written.
fn read(mut fields: BTreeMap<String, Box<RawValue>>) -> Result<Listed> {
    fields.retain(|name, _| !SUMMARY_FIELDS.contains(&name.as_str()));
    let text = |name: &str| {
        fields
            .get(name)
            .and_then(|value| serde_json::from_str::<String>(value.get()).ok())
            .with_context(|| format!("a listed event has no {name}"))
    };
    Ok(Listed {
        id: text("id")?,
        is_archived: fields.get("data").is_none_or(|data| data.get() == "null"),
        event_type: text("type")?,
        created_at: lacre_sender::parse_time("created_at", &text("created_at")?)?,
        payload: lacre::canonical_json(&serde_json::to_string(&fields)?).or_else(|_| serde_json::to_string(&fields))?,
    })
}
