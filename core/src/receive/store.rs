//! What every store does.

/// One attempt's hold on an event.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    /// The service whose event it is.
    pub namespace: &'a str,
    /// The event.
    pub id: &'a str,
    /// Unique to each attempt, so that a holder cannot touch its successor's claim.
    pub token: &'a str,
}

/// An atomic operation on a [`Claim`]. One that has nothing to say answers
/// [`NotDone`](super::Signal::NotDone).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Takes a lease if the id is free. Answers acquired, in progress or done.
    Claim,
    /// Starts the lease afresh, if it is still this holder's.
    Renew,
    /// Records the id and answers done, unless another attempt has taken it.
    Complete,
    /// Answers done if the id is recorded. Asked only of a store that joins transactions.
    Confirm,
    /// Gives the lease back, if it is still this holder's.
    Release,
    /// Drops a done id, whoever completed it, so that it runs again.
    Forget,
}

impl Operation {
    /// Every operation, with the name of its statement.
    pub const ALL: &[(Self, &str)] = &[
        (Self::Claim, "claim"),
        (Self::Renew, "renew"),
        (Self::Complete, "complete"),
        (Self::Confirm, "confirm"),
        (Self::Release, "release"),
        (Self::Forget, "forget"),
    ];

    /// Its name in [`ALL`](Self::ALL).
    pub fn as_str(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}
