use lacre::UnixTime;
use lacre::receive::check_pattern;

use super::secrets::{check_secret, new_secret};
use crate::db::{Query, Row, Sql, row};
use crate::routing::Target;
use crate::{Actor, Error, Page, Paging, Result, ids};

pub(super) const COLUMNS: &str =
    "seq, id, organization, livemode, url, events, is_platform, status, secrets, created_at";

const MAX_PATTERNS: usize = 200;

/// Where events are sent.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub(crate) seq: i64,
    /// `we_…`.
    pub id: String,
    /// Whose it is.
    pub organization: String,
    /// Whether it gets live or test events.
    pub livemode: bool,
    /// Where it is.
    pub url: String,
    /// The types that it subscribes to: exact, `prefix.*` or `*`.
    pub events: Vec<String>,
    /// Whether it gets connected organizations' events, and not its own organization's.
    pub is_platform: bool,
    /// Whether it is being sent to.
    pub status: EndpointStatus,
    /// When it was made.
    pub created_at: UnixTime,
}

/// Whether an endpoint is being sent to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndpointStatus {
    /// It is.
    Active,
    /// Its deliveries are discarded, to be recovered later.
    Paused,
}

impl EndpointStatus {
    /// As the API spells it.
    pub fn as_str(self) -> &'static str {
        if self == Self::Active { "active" } else { "paused" }
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        let known =
            [Self::Active, Self::Paused].into_iter().find(|status| status.as_str().eq_ignore_ascii_case(text.trim()));
        known.ok_or_else(|| Error::invalid("status", "must be active or paused."))
    }
}

/// An endpoint to make.
#[derive(Clone, Default)]
pub struct NewEndpoint {
    /// HTTPS, on a public address.
    pub url: String,
    /// Exact types, `prefix.*` or `*`.
    pub events: Vec<String>,
    /// To get connected organizations' events, in place of the organization's own.
    pub is_platform: bool,
    /// A secret to import. Without one, a new one is made.
    pub secret: Option<String>,
}

impl NewEndpoint {
    /// For the organization's own events, with a new secret.
    pub fn new(url: impl Into<String>, events: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { url: url.into(), events: events.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

/// What to change in an endpoint.
#[derive(Clone, Debug, Default)]
pub struct EndpointChange {
    /// Open deliveries go to the new one.
    pub url: Option<String>,
    /// Open deliveries of other types are discarded.
    pub events: Option<Vec<String>>,
    /// Pausing discards open deliveries.
    pub status: Option<EndpointStatus>,
}

impl Actor {
    /// Gives the endpoint and its secret, which is not shown again.
    pub async fn create_endpoint(&self, new: NewEndpoint) -> Result<(Endpoint, String)> {
        let (organization, url) = (self.require_organization()?, self.check_url(&new.url)?);
        let events = serde_json::to_string(&check_events(&new.events)?)?;
        let secret = new.secret.as_deref().map_or_else(|| Ok(new_secret()), check_secret)?;
        let (id, secrets) = (ids::new_id("we_"), serde_json::json!([[secret, null]]).to_string());

        let mut transaction = self.sender.db().write_alone().await?;
        let statement = format!(
            "INSERT INTO lacre_endpoints (id, organization, livemode, url, events, is_platform, status, secrets, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, 'active', $7, $8) RETURNING {COLUMNS}"
        );
        let values =
            row![&id, organization, self.livemode, &url, &events, new.is_platform, &secrets, self.sender.now()];
        let row = transaction.sql().first(&statement, &values).await?.ok_or(sqlx::Error::RowNotFound)?;
        self.sender.commit_routing(transaction, &[]).await?;
        Ok((read_target(&row)?.endpoint, secret))
    }

    /// One endpoint.
    pub async fn endpoint(&self, id: &str) -> Result<Endpoint> {
        Ok(self.target(&mut self.sender.db().reader(), "id", id).await?.endpoint)
    }

    /// The endpoints, less the removed ones.
    pub async fn endpoints(&self, paging: &Paging) -> Result<Page<Endpoint>> {
        let position = match paging.cursor()? {
            Some((param, id)) => Some([self.endpoint_seq(id).await?.ok_or_else(|| missing(param))?]),
            None => None,
        };
        let mut query = self.select_endpoints("status <> 'removed'");
        paging.apply(&mut query, &["seq"], position.as_ref().map(|position| &position[..]));
        let rows = query.run(&mut self.sender.db().reader()).await?;
        Ok(paging.page(rows.iter().map(|row| Ok(read_target(row)?.endpoint)).collect::<Result<_>>()?))
    }

    /// Changes the URL, the types or the status.
    pub async fn update_endpoint(&self, id: &str, change: EndpointChange) -> Result<Endpoint> {
        let url = change.url.map(|url| self.check_url(&url)).transpose()?;
        let events = change.events.map(|events| check_events(&events)).transpose()?;
        let mut transaction = self.sender.db().write_alone().await?;
        let old = self.target(&mut transaction.sql(), "id", id).await?.endpoint;
        let new = Endpoint {
            url: url.unwrap_or(old.url),
            events: events.unwrap_or(old.events),
            status: change.status.unwrap_or(old.status),
            ..old
        };
        let statement = "UPDATE lacre_endpoints SET url = $1, events = $2, status = $3 WHERE seq = $4";
        transaction
            .sql()
            .run(statement, &row![&new.url, &serde_json::to_string(&new.events)?, new.status.as_str(), new.seq])
            .await?;
        self.sender.commit_routing(transaction, &[new.seq]).await.map(|()| new)
    }

    /// Discards its open deliveries and forgets its secrets. Its attempts stay in the log.
    pub async fn remove_endpoint(&self, id: &str) -> Result<()> {
        let mut transaction = self.sender.db().write_alone().await?;
        let seq = self.target(&mut transaction.sql(), "id", id).await?.endpoint.seq;
        transaction
            .sql()
            .run("UPDATE lacre_endpoints SET status = 'removed', secrets = '[]' WHERE seq = $1", &row![seq])
            .await?;
        self.sender.commit_routing(transaction, &[seq]).await
    }

    pub(crate) async fn target(&self, sql: &mut Sql<'_>, param: &str, id: &str) -> Result<Target> {
        let mut query = self.select_endpoints("status <> 'removed'");
        query.and("id = ?", row![id.trim()]);
        read_target(query.run(sql).await?.first().ok_or_else(|| missing(param))?)
    }

    /// Of a removed endpoint too.
    pub(crate) async fn endpoint_seq(&self, id: &str) -> Result<Option<i64>> {
        let mut query = self.select_endpoints("1 = 1");
        query.and("id = ?", row![id.trim()]);
        query.run(&mut self.sender.db().reader()).await?.first().map(|row| row.get(0)).transpose()
    }

    fn select_endpoints(&self, condition: &str) -> Query<'_> {
        let mut query = Query::new(&format!("SELECT {COLUMNS} FROM lacre_endpoints p WHERE {condition}"));
        self.narrow(&mut query, "p", "organization");
        query
    }

    fn check_url(&self, text: &str) -> Result<String> {
        let url = self.sender.0.settings.addresses.check_url(text);
        url.map(String::from).map_err(|reason| Error::invalid("url", format_args!("is refused: {reason}")))
    }
}

pub(super) fn read_target(row: &Row) -> Result<Target> {
    let endpoint = Endpoint {
        seq: row.get(0)?,
        id: row.get(1)?,
        organization: row.get(2)?,
        livemode: row.flag(3)?,
        url: row.get(4)?,
        events: serde_json::from_str(row.get(5)?)?,
        is_platform: row.flag(6)?,
        status: EndpointStatus::parse(row.get(7)?)?,
        created_at: row.time(9)?,
    };
    Ok(Target::new(endpoint, serde_json::from_str(row.get(8)?)?))
}

fn missing(param: &str) -> Error {
    Error::missing(param, "webhook endpoint")
}

fn check_events(patterns: &[String]) -> Result<Vec<String>> {
    if !(1..=MAX_PATTERNS).contains(&patterns.len()) {
        return Err(Error::invalid("events", "must list 1 to 200 types. [\"*\"] is all of them."));
    }
    let mut checked = Vec::new();
    for pattern in patterns {
        check_pattern(pattern.trim(), []).map_err(|error| Error::rejected("events", &error))?;
        let pattern = ids::check_name("events", pattern)?.to_owned();
        if !checked.contains(&pattern) {
            checked.push(pattern);
        }
    }
    Ok(checked)
}
