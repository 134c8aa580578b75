//! What every store does.

use crate::named::named;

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

named! {
    /// An atomic operation on a [`Claim`], named after its statement. One that has nothing to say
    /// answers [`NotDone`](super::Signal::NotDone).
    pub enum Operation {
        /// Takes a lease if the id is free. Answers acquired, in progress or done.
        Claim = "claim",
        /// Starts the lease afresh, if it is still this holder's.
        Renew = "renew",
        /// Records the id and answers done, unless another attempt has taken it.
        Complete = "complete",
        /// Answers done if this holder recorded the id. Asked only of a store that joins transactions.
        Confirm = "confirm",
        /// Gives the lease back, if it is still this holder's.
        Release = "release",
        /// Drops a done id, whoever completed it, so that it runs again.
        Forget = "forget",
    }
}
