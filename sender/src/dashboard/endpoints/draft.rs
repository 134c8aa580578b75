//! Reading the form of an endpoint, and questioning what is allowed but probably not meant.

use lacre::receive::check_pattern;
use url::Url;

use crate::dashboard::event_types::KnownTypes;
use crate::dashboard::site::Fields;
use crate::dashboard::wording::refuse;
use crate::{Actor, Endpoint, EndpointFilter, Error, Paging, Result, ids};

/// The code of a refusal whose message is questions, one to a line.
pub(in crate::dashboard) const UNCONFIRMED: &str = "unconfirmed";
/// Stands for a header's value, which is never shown.
pub(super) const KEPT_VALUE: &str = "••••••••";
const MAX_PATTERNS: usize = 200;

pub(super) struct Draft {
    pub url: String,
    pub description: String,
    pub events: Vec<String>,
    /// `None` keeps the value.
    pub headers: Vec<(String, Option<String>)>,
    pub is_platform: bool,
}

impl Draft {
    /// `owner` acts for the endpoint's organization. What `old` already had is not questioned again.
    pub async fn read(owner: &Actor, known: &KnownTypes, form: &Fields, old: Option<&Endpoint>) -> Result<Self> {
        let draft = Self {
            url: read_url(owner, form.get("url").unwrap_or_default())?,
            description: form.get("description").unwrap_or_default().to_owned(),
            events: read_events(known, form)?,
            headers: form.get("headers").unwrap_or_default().lines().filter_map(read_header).collect::<Result<_>>()?,
            is_platform: old.map_or(form.get("platform").is_some(), |old| old.is_platform),
        };
        let mut questions = draft.question_events(known, old);
        if old.is_none_or(|old| old.url != draft.url) {
            questions.extend(draft.question_url(owner, old).await?.map(str::to_owned));
        }
        if old.is_none() && draft.is_platform && !owner.is_platform().await? {
            let question = "No account is connected to this organization, so this endpoint would get nothing. \
                            Untick “connected accounts” to get the organization's own events.";
            questions.push(question.into());
        }
        let questions = questions.join("\n");
        if questions.is_empty() || form.get("confirmed") == Some(&confirmation(&questions)) {
            return Ok(draft);
        }
        Err(Error::refused(422, UNCONFIRMED, None, questions))
    }

    fn question_events(&self, known: &KnownTypes, old: Option<&Endpoint>) -> Vec<String> {
        let is_new = |pattern: &&String| old.is_none_or(|old| !old.events.contains(pattern));
        let question = |pattern: &String| match known.suggestion(pattern) {
            Some(meant) => format!("No known event is of the type {pattern}. Did you mean {meant}?"),
            None => format!("No known event is of the type {pattern}, so it may never arrive."),
        };
        self.events.iter().filter(is_new).filter(|pattern| !known.has_match(pattern)).map(question).collect()
    }

    async fn question_url(&self, owner: &Actor, old: Option<&Endpoint>) -> Result<Option<&'static str>> {
        let address = self.url.trim_end_matches('/');
        let filter = EndpointFilter { text: Some(address.to_owned()), ..EndpointFilter::default() };
        let similar = owner.search_endpoints(&filter, &Paging { limit: 100, ..Paging::default() }).await?.data;
        let is_twin = |other: &Endpoint| {
            other.url.trim_end_matches('/') == address
                && other.is_platform == self.is_platform
                && old.is_none_or(|old| old.id != other.id)
        };
        Ok(if similar.iter().any(is_twin) {
            Some("Another endpoint has this URL already. An event that both take would arrive twice.")
        } else if address.matches("://").count() > 1 || address.contains("%20") {
            Some("The URL has a space or a second URL in it. An endpoint has one URL.")
        } else {
            None
        })
    }
}

/// The value of "Save it anyway". It is a digest of the questions, so that it does not confirm different ones.
pub(super) fn confirmation(questions: &str) -> String {
    ids::digest(&[questions.as_bytes()])
}

/// As the ledger will store it.
fn read_url(owner: &Actor, text: &str) -> Result<String> {
    let words = text.split(|letter: char| letter.is_whitespace() || ",;|".contains(letter));
    if words.filter(|word| Url::parse(lacre::unquote(word)).is_ok_and(|url| url.has_host())).count() > 1 {
        return Err(refuse("An endpoint has one URL. Add an endpoint for each."));
    }
    let checked = owner.sender.0.settings.addresses.check_url(text);
    checked.map(String::from).map_err(|reason| Error::invalid("url", format_args!("is refused: {reason}")))
}

fn read_events(known: &KnownTypes, form: &Fields) -> Result<Vec<String>> {
    let patterns: Vec<_> = form.all("events").flat_map(|text| known.read(text)).collect();
    if patterns.contains(&"*") {
        return Ok(vec!["*".into()]);
    }
    if !(1..=MAX_PATTERNS).contains(&patterns.len()) {
        return Err(refuse(format!("Choose from 1 to {MAX_PATTERNS} event types, or all events.")));
    }
    match patterns.iter().find(|pattern| check_pattern(pattern, []).is_err()) {
        Some(bad) => {
            Err(refuse(format!("{bad} is neither a type, such as invoice.paid, nor a family, such as invoice.*")))
        }
        None => Ok(patterns.into_iter().map(str::to_owned).collect()),
    }
}

/// `None` for a blank line.
fn read_header(line: &str) -> Option<Result<(String, Option<String>)>> {
    let header = line.split_once(':').map(|(name, value)| {
        (name.trim().to_owned(), Some(value.trim().to_owned()).filter(|value| value != KEPT_VALUE))
    });
    (!line.trim().is_empty())
        .then(|| header.ok_or_else(|| refuse("Write each header on its own line, as Name: value.")))
}
