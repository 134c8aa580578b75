use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::api::percent_encoded;
use super::{Answer, EventsApi, Listed};
use crate::json_cursor::{each_child, member};
use crate::{Error, UnixTime, check_json, rfc3339};

/// Pages through events, newest first. While there is a [`url`](Self::url), get it with the API's
/// [headers](EventsApi::headers), and give the answer to [`read`](Self::read).
pub struct Listing {
    pub(super) api: EventsApi,
    filter: String,
    /// Empty for the first page, and none after the last.
    cursor: Option<String>,
}

/// What an answer came to.
pub enum Read<'a> {
    /// Events, newest first.
    Page(Vec<Listed<'a>>),
    /// Ask again after this many milliseconds.
    Wait(u32),
}

impl Listing {
    /// The events created at that time or later.
    pub fn since(api: EventsApi, time: UnixTime) -> Self {
        Self::with_bound(api, "gte", time)
    }

    pub(super) fn before(api: EventsApi, time: UnixTime) -> Self {
        Self::with_bound(api, "lt", time)
    }

    fn with_bound(api: EventsApi, bound: &str, time: UnixTime) -> Self {
        let filter = format!("limit=100&created_at%5B{bound}%5D={}", percent_encoded(&rfc3339::format(time)));
        Self { api, filter, cursor: Some(String::new()) }
    }

    /// The next page's address; none after the last.
    pub fn url(&self) -> Option<String> {
        Some(self.api.events_url(&format!("{}{}", self.filter, self.cursor.as_ref()?)))
    }

    /// Fails if the API refuses, or has not recovered after several waits.
    pub fn read<'a>(&mut self, answer: &Answer<'a>) -> Result<Read<'a>, Error> {
        if let Some(millis) = self.api.wait_after(answer)? {
            return Ok(Read::Wait(millis));
        }
        let (data, mut events) = (member(answer.text(), "data"), Vec::new());
        each_child(data, &mut |_, event| events.push(Listed(event)));
        let is_list = answer.status == 200 && data.starts_with('[') && check_json(answer.body).is_ok();
        if !is_list || events.iter().any(|event| event.text("id").is_empty()) {
            return Err(self.api.failure(answer, "It gave no list of events. Check the url and the key."));
        }
        let has_more = member(answer.text(), "has_more") == "true";
        let next = events.last().map(|last| format!("&starting_after={}", percent_encoded(&last.text("id"))));
        if has_more && (next.is_none() || next == self.cursor) {
            return Err(self.api.failure(answer, "It has more pages, but does not advance."));
        }
        self.cursor = next.filter(|_| has_more);
        Ok(Read::Page(events))
    }
}
