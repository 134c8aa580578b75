use crate::{Error, Result};

/// Which part of a list to give. Lists run newest first.
#[derive(Clone, Debug)]
pub struct Paging {
    /// From 1 to 100.
    pub limit: usize,
    /// Gives what is older than this id.
    pub starting_after: Option<String>,
    /// Gives what is just newer than this id.
    pub ending_before: Option<String>,
}

/// Part of a list.
#[derive(Clone, Debug)]
pub struct Page<T> {
    /// Newest first.
    pub data: Vec<T>,
    /// Whether the list goes on in the direction that was asked for.
    pub has_more: bool,
}

impl Default for Paging {
    fn default() -> Self {
        Self { limit: 10, starting_after: None, ending_before: None }
    }
}

impl Paging {
    /// The cursor's field and id, once the whole is checked.
    pub(crate) fn cursor(&self) -> Result<Option<(&'static str, &str)>> {
        if !(1..=100).contains(&self.limit) {
            return Err(Error::invalid("limit", "must be from 1 to 100."));
        }
        match (&self.starting_after, &self.ending_before) {
            (Some(_), Some(_)) => Err(Error::invalid("ending_before", "cannot be given with starting_after.")),
            (Some(id), None) => Ok(Some(("starting_after", id))),
            (None, id) => Ok(id.as_deref().map(|id| ("ending_before", id))),
        }
    }

    pub(crate) fn is_backwards(&self) -> bool {
        self.ending_before.is_some()
    }

    /// `data` is nearest to the cursor first, with one item too many if there are more.
    pub(crate) fn page<T>(&self, mut data: Vec<T>) -> Page<T> {
        let has_more = data.len() > self.limit;
        data.truncate(self.limit);
        if self.is_backwards() {
            data.reverse();
        }
        Page { data, has_more }
    }
}
