use std::sync::Arc;

/// Test and live data never meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// `livemode: false`.
    Test,
    /// `livemode: true`.
    Live,
}

/// An organization in one mode: the unit of locks, versions and limits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tenant {
    pub organization: Arc<str>,
    pub livemode: bool,
}

impl Tenant {
    pub fn new(organization: &str, livemode: bool) -> Self {
        Self { organization: organization.into(), livemode }
    }
}

/// The rows that someone may see: one organization's, or with none, all in the mode.
#[derive(Clone, Copy)]
pub(crate) struct Sight<'a> {
    pub organization: Option<&'a str>,
    pub livemode: bool,
}
