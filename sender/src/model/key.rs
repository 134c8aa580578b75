use lacre::UnixTime;

use super::words::words;

/// What is known of an API key.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Key {
    /// `key_…`, to revoke it by.
    pub id: String,
    /// Its prefix and last four letters.
    pub hint: String,
    /// What it is for.
    pub label: Option<String>,
    /// `None` for an operator's.
    pub organization: Option<String>,
    /// Whether it sees live or test data.
    pub livemode: bool,
    /// What it may do.
    pub scope: Scope,
    /// When it was made.
    pub created_at: UnixTime,
    /// When it stops working by itself.
    pub expires_at: Option<UnixTime>,
    /// When it was stopped.
    pub revoked_at: Option<UnixTime>,
}

words! {
    /// What a key or a session may do, within its organization and mode.
    #[derive(Default)]
    pub enum Scope {
        /// Everything.
        #[default]
        Full = "full",
        /// Only read.
        Read = "read",
        /// Only publish. It is for an operator's key.
        Publish = "publish",
    }
}

/// A key to make.
#[derive(Clone, Debug, Default)]
pub struct NewKey {
    /// What it is for.
    pub label: Option<String>,
    /// What it may do.
    pub scope: Scope,
    /// When it stops working by itself.
    pub expires_at: Option<UnixTime>,
}

impl Key {
    /// False once it is revoked or has expired.
    pub fn works_at(&self, now: UnixTime) -> bool {
        self.revoked_at.is_none() && self.expires_at.is_none_or(|end| now < end)
    }
}
