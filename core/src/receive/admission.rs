use alloc::borrow::Cow;

use super::best_match;
use crate::envelope::Fields;
use crate::json_cursor::{as_text, member};
use crate::{Code, Error, Event, Verified, json};

/// Which authentic messages a receiver takes.
#[derive(Clone, Copy, Debug)]
pub struct Admission<'a> {
    /// Whether the body must be a Chargefy event. If not, any JSON will do.
    pub envelope: bool,
    /// Without the envelope, the field that holds the event's type, if not `type`. Dots go into objects.
    pub type_field: Option<&'a str>,
    /// The mode that events must have.
    pub livemode: Option<bool>,
    /// The organization that events must come from.
    pub organization: Option<&'a str>,
}

/// A message to be handled.
#[derive(Clone, Debug)]
pub struct Admitted<'a> {
    /// What to claim.
    pub id: Cow<'a, str>,
    /// Empty if it has none, which only `*` takes.
    pub event_type: Cow<'a, str>,
    /// The index of its pattern. With none it is not recorded, so it can be resent once there is one.
    pub route: Option<usize>,
}

impl Admission<'_> {
    /// Checks and routes a request.
    pub fn admit<'a, 'p>(
        &self,
        message: Verified<'a>,
        patterns: impl IntoIterator<Item = &'p str>,
    ) -> Result<Admitted<'a>, Error> {
        self.route(message.body(), Some(message.into_id()), patterns)
    }

    /// Checks and routes an event that was verified earlier. Its id is the body's, unless given.
    pub fn admit_stored<'a, 'p>(
        &self,
        body: &'a [u8],
        id: Option<&'a str>,
        patterns: impl IntoIterator<Item = &'p str>,
    ) -> Result<Admitted<'a>, Error> {
        self.route(body, id.map(Cow::Borrowed), patterns)
    }

    fn route<'a, 'p>(
        &self,
        body: &'a [u8],
        id: Option<Cow<'a, str>>,
        patterns: impl IntoIterator<Item = &'p str>,
    ) -> Result<Admitted<'a>, Error> {
        let fields = Fields::read(body)?;
        if self.envelope {
            Event::check(&fields, id.as_deref())?;
        }
        if self.livemode.is_some_and(|wanted| fields.livemode.parse() != Ok(wanted)) {
            return Err(unexpected("livemode is not the expected one. Give test and live events an endpoint each."));
        }
        if self.organization.is_some_and(|wanted| as_text(fields.organization).as_deref() != Some(wanted)) {
            return Err(unexpected("organization is not the expected one. Check which account this endpoint is for."));
        }
        let id = id.or_else(|| as_text(fields.id)).filter(|id| !id.is_empty()).ok_or_else(|| {
            Error::new(Code::OptionInvalid, "the event has no id to deduplicate by. Pass its webhook-id too.")
        })?;
        let event_type = match self.type_field {
            Some(path) if !body.is_empty() => field_at(json::json_text(body)?, path),
            _ => fields.event_type,
        };
        let event_type = as_text(event_type).unwrap_or_default();
        let route = best_match(patterns, &event_type);
        if route.is_none() && event_type.is_empty() {
            let message = "the event has no type, so no handler can take it. \
                           Name the field that holds its type in the option typeField (type_field), or handle \"*\".";
            return Err(Error::new(Code::EnvelopeInvalid, message));
        }
        Ok(Admitted { id, event_type, route })
    }
}

/// Refuses a [`type_field`](Admission::type_field) that would be of no use.
pub fn check_type_field(envelope: bool, type_field: &str) -> Result<(), Error> {
    let message = match type_field {
        _ if envelope => "a type field is for senders other than Chargefy. Set envelope to false too.",
        "" => "the type field must have a name, such as \"event_type\".",
        _ => return Ok(()),
    };
    Err(Error::new(Code::OptionInvalid, message))
}

/// A field with this very name, or else the one that its dots lead to.
fn field_at<'a>(object: &'a str, path: &str) -> &'a str {
    match member(object, path) {
        "" => path.split('.').fold(object, member),
        found => found,
    }
}

fn unexpected(message: &'static str) -> Error {
    Error::new(Code::EventUnexpected, message)
}
