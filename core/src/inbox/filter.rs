use alloc::format;
use alloc::string::String;

use super::Operation;
use super::options::invalid;
use super::order::MAX_STATES;
use super::wire::{Object, WHOLE, storable};
use crate::named::named;
use crate::receive::unify;
use crate::{Code, Error, unquote};

const DEFAULT_PAGE: u64 = 100;
const MAX_PAGE: u64 = 1000;

named! {
    /// Where an event stands.
    pub enum Status {
        /// It is due, running, or waiting for a retry.
        Pending = "pending",
        /// Its handler has run.
        Done = "done",
        /// Its retries are spent.
        Failed = "failed",
        /// No handler matched its type.
        Unhandled = "unhandled",
    }
}

impl core::str::FromStr for Status {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|(_, name)| name.eq_ignore_ascii_case(unquote(text)));
        found.map(|(status, _)| *status).ok_or_else(|| invalid("status must be pending, done, failed or unhandled."))
    }
}

/// Which entries to read or change. Each field that is set must match.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filter<'a> {
    /// One event.
    pub id: Option<&'a str>,
    /// For a retry, the default is both failed and unhandled.
    pub status: Option<Status>,
    /// One type, or a prefix such as `invoice.*`.
    pub event_type: Option<&'a str>,
    /// The id of `data.object`.
    pub object: Option<&'a str>,
    /// Only entries older than the one with this id: the last of the page before.
    pub cursor: Option<&'a str>,
    /// A list has 100 entries by default, and at most 1000. A retry has no limit by default.
    pub limit: Option<u64>,
}

impl Filter<'_> {
    /// The input of a list, retry, erase, latest or forget.
    pub fn input(&self, operation: Operation, namespace: &str) -> Result<String, Error> {
        let (mut statuses, mut limit) = (self.status.map(Status::as_str), self.limit);
        match operation {
            _ if limit == Some(0) => return Err(invalid("limit must be a whole number, 1 or more.")),
            Operation::List if limit > Some(MAX_PAGE) => {
                return Err(invalid("limit must be at most 1000. For more, pass the last entry's id as the cursor."));
            }
            Operation::List => limit = limit.or(Some(DEFAULT_PAGE)),
            Operation::Retry if self.status == Some(Status::Done) => {
                return Err(invalid("a done event is not retried. To run it again, forget it and have it resent."));
            }
            // A retry by id takes a pending event too, and makes it due now.
            Operation::Retry if self.id.is_none() => statuses = statuses.or(Some("failed unhandled")),
            Operation::Erase | Operation::Latest => {
                let others = [self.id, statuses, self.event_type, self.cursor];
                if self.object.is_none() || others.iter().any(Option::is_some) || limit.is_some() {
                    return Err(invalid("erase and latest take the id of an object, and no other filter."));
                }
                limit = Some(MAX_STATES as u64);
            }
            _ => {}
        }
        let mut input = type_filter(namespace, self.event_type.map_or("*", unquote));
        for (name, text) in [("id", self.id), ("object", self.object), ("cursor", self.cursor)] {
            if text.is_some_and(|text| text.trim_ascii().is_empty()) {
                return Err(Error::new(Code::OptionInvalid, format!("{name} is empty.")));
            }
            input.text_or_null(name, text.map(|text| storable(text.trim_ascii(), WHOLE as usize)).as_deref());
        }
        Ok(input.text_or_null("status", statuses).number_or_null("limit", limit).end())
    }
}

/// The start of a filter's input. Types match as a handler's pattern does, whatever their case, and `_` as `.`.
pub(super) fn type_filter(namespace: &str, pattern: &str) -> Object {
    let prefix = pattern.strip_suffix('*');
    let mut input = Object::new();
    input.text("namespace", namespace).text("type", &plain_type(prefix.unwrap_or(pattern)));
    input.number("reach", prefix.map_or(WHOLE, |prefix| prefix.chars().count() as u64));
    input
}

pub(super) fn plain_type(name: &str) -> String {
    let plain = |letter| u8::try_from(letter).map_or(letter, |byte| unify(byte).into());
    storable(name, WHOLE as usize).chars().map(plain).collect()
}
