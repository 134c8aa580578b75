//! The claim rules, as a table. A host performs a step's [`Action`] within its [`Limit`], gives the
//! [`Signal`] to [`Step::after`], and follows the [`Transition`].
//!
//! A flow starts at [`Step::Claim`], or at [`Step::Begin`] if lacre owns the handler's transaction.
//! A call that passes its limit is never cancelled: the table says what becomes of its answer.

use super::{Fault, Operation, Outcome};
use crate::Code;
use crate::named::named;

named! {
    /// Something for the host to do.
    pub enum Step {
        /// Take a lease on the id.
        Claim = "claim",
        /// Run the handler under the lease.
        Run = "run",
        /// Start the lease afresh.
        Renew = "renew",
        /// Record the id as done.
        Complete = "complete",
        /// Ask whether the handler's own transaction recorded the id.
        Confirm = "confirm",
        /// Ask whether a handler that threw had already committed.
        Investigate = "investigate",
        /// Give the lease back after a failure, so that the retry runs at once.
        Release = "release",
        /// Open a transaction, and take the id in it.
        Begin = "begin",
        /// Run the handler in that transaction.
        Work = "work",
        /// Commit it.
        Commit = "commit",
        /// Ask whether a commit that failed went through all the same.
        CheckCommit = "check_commit",
        /// Roll it back.
        Rollback = "rollback",
        /// End it under a handler that is still running.
        Abandon = "abandon",
        /// Wait for a claim that nobody wants any more.
        LateClaim = "late_claim",
        /// Wait for a completion that was not answered in time.
        LateComplete = "late_complete",
        /// Wait for a transaction that nobody wants any more.
        LateBegin = "late_begin",
        /// Give back a lease, with no reply to follow.
        GiveBack = "give_back",
        /// Roll back a transaction, with no reply to follow.
        Discard = "discard",
    }
}

named! {
    /// How a step went.
    pub enum Signal {
        /// The claim is ours.
        Acquired = "acquired",
        /// Another attempt holds the claim.
        InProgress = "in_progress",
        /// The id is recorded as done.
        Done = "done",
        /// The id is not recorded as done, or the step has nothing to say.
        NotDone = "not_done",
        /// The handler returned.
        Returned = "returned",
        /// The handler returned, having put the claim's completion in its own transaction.
        Enlisted = "enlisted",
        /// The store or the handler threw.
        Failed = "failed",
        /// The handler threw, having put the claim's completion in its own transaction.
        FailedEnlisted = "failed_enlisted",
        /// The step's [`Limit`] passed with no answer.
        TimedOut = "timed_out",
        /// The handler has used up its lease's [renewals](super::Lease::renewals).
        Overdue = "overdue",
        /// The request was cancelled, and its handler, if it had started, has stopped.
        Cancelled = "cancelled",
    }
}

named! {
    /// How long the host waits for a step before it signals [`Signal::TimedOut`].
    pub enum Limit {
        /// [`STORE_TIMEOUT_MILLIS`](super::STORE_TIMEOUT_MILLIS).
        Store = "store",
        /// The same, or [`POOL_TIMEOUT_MILLIS`](super::POOL_TIMEOUT_MILLIS) while the store has other
        /// transactions under way, which may hold every connection.
        Pool = "pool",
        /// The lease's [renewal interval](super::Lease::renew_every_millis), again and again.
        Renewal = "renewal",
        /// The lease.
        Lease = "lease",
        /// For as long as it takes.
        Never = "never",
    }
}

/// The I/O of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// One of the store's operations.
    Store(Operation),
    /// Call the handler.
    Handle,
    /// Open a transaction and take the id in it. Unless the id is acquired, none stays open.
    Begin,
    /// Commit, and answer done. Fail, with nothing left open, if the transaction was aborted or ended.
    Commit,
    /// Roll back.
    Rollback,
    /// Drop the transaction's connection, which a statement of the handler's may be using.
    Abandon,
    /// Wait for the call that the step before left unanswered.
    Await,
}

/// What follows a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// More work.
    Do(Step),
    /// Go on waiting for the same step.
    Wait,
    /// The end.
    Reply(Outcome),
    /// The end of a flow that nobody awaits.
    End,
}

/// What the app's owner is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    /// What the handler threw, as it is, under `handler_failed`.
    Thrown,
    /// A fault. Its cause is what the handler threw, for [`Fault::FailedAfterCommit`], or else the
    /// flow's latest error.
    Fault(Fault),
}

/// A row of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transition {
    /// What follows.
    pub next: Next,
    /// What to report first.
    pub report: Option<Report>,
    /// A flow to start in the background, which the reply does not wait for.
    pub meanwhile: Option<Step>,
}

impl Step {
    /// What the host does.
    pub fn action(self) -> Action {
        match self {
            Self::Claim => Action::Store(Operation::Claim),
            Self::Renew => Action::Store(Operation::Renew),
            Self::Complete => Action::Store(Operation::Complete),
            Self::Confirm | Self::Investigate | Self::CheckCommit => Action::Store(Operation::Confirm),
            Self::Release | Self::GiveBack => Action::Store(Operation::Release),
            Self::Run | Self::Work => Action::Handle,
            Self::Begin => Action::Begin,
            Self::Commit => Action::Commit,
            Self::Rollback | Self::Discard => Action::Rollback,
            Self::Abandon => Action::Abandon,
            Self::LateClaim | Self::LateComplete | Self::LateBegin => Action::Await,
        }
    }

    /// How long it may take.
    pub fn limit(self) -> Limit {
        match self {
            Self::Run => Limit::Renewal,
            Self::Work => Limit::Lease,
            Self::Begin => Limit::Pool,
            Self::LateClaim | Self::LateComplete | Self::LateBegin => Limit::Never,
            _ => Limit::Store,
        }
    }

    /// What to do now that the step has given this signal.
    pub fn after(self, signal: Signal) -> Transition {
        use {Signal::*, Step::*};

        let handled = Transition::to(Next::Reply(Outcome::Handled));
        let failed = Transition::refuse(Code::HandlerFailed);
        let unavailable = Transition::refuse(Code::StoreUnavailable).fault(Fault::StoreUnavailable);
        let end = Transition::to(Next::End);
        match (self, signal) {
            (Claim, Cancelled) => end.meanwhile(LateClaim),
            (Begin, Cancelled) => end.meanwhile(LateBegin),
            (Complete, Cancelled) => end.meanwhile(LateComplete),
            (Run, Cancelled) | (LateClaim, Acquired) => GiveBack.into(),
            (Work, Cancelled) | (LateBegin, Acquired) => Discard.into(),
            (_, Cancelled) => end,

            (Claim, Acquired) => Run.into(),
            (Begin, Acquired) => Work.into(),
            (Claim | Begin, Done) => Transition::to(Next::Reply(Outcome::Duplicate)),
            (Claim | Begin, InProgress) => Transition::refuse(Code::InProgress),
            // A claim that the store grants after the 503 is released, or it would hold up the retry for a whole lease.
            (Claim, TimedOut) => unavailable.meanwhile(LateClaim),
            (Begin, TimedOut) => unavailable.meanwhile(LateBegin),
            (Claim | Begin, _) => unavailable,

            (Run, TimedOut) => Transition::to(Next::Wait).meanwhile(Renew),
            (Run, Overdue) => Transition::to(Next::Wait).fault(Fault::HeldTooLong),
            (Run, Returned) => Complete.into(),
            (Run, Enlisted) => Confirm.into(),
            (Run, FailedEnlisted) => Investigate.into(),
            (Investigate | CheckCommit, Done) => handled.fault(Fault::FailedAfterCommit),
            (Run | Investigate, _) => Transition::from(Release).thrown(),

            // The effect has happened, recorded or not, so asking for a retry would double it.
            (Complete, NotDone) => handled.fault(Fault::LeaseLost),
            (Complete, Failed) => handled.fault(Fault::StoreUnavailable),
            (Complete, TimedOut) => handled.fault(Fault::StoreUnavailable).meanwhile(LateComplete),
            (Complete, _) | (Confirm | Commit, Done) => handled,
            (LateComplete, NotDone) => end.fault(Fault::LeaseLost),

            (Work, Returned | Enlisted) => Commit.into(),
            (Work, TimedOut) => Abandon.into(),
            (Work, _) => Rollback.into(),
            (Commit, Failed) => CheckCommit.into(),
            // Only now, so that a reporter which uses the database finds a connection free.
            (Rollback, _) => failed.thrown(),
            (Abandon, _) => failed.fault(Fault::TransactionTooLong),

            (Confirm, NotDone) => Transition::from(Release).fault(Fault::NotCommitted),
            (CheckCommit, NotDone) => failed.fault(Fault::CommitFailed),
            // Whether a transaction committed is unknown here, and a retry is safe either way.
            (Confirm | Commit | CheckCommit, _) => unavailable,

            (Release, Failed | TimedOut) => failed.fault(Fault::StoreUnavailable),
            (Release, _) => failed,
            (Renew, Failed | TimedOut) => end.fault(Fault::StoreUnavailable),
            (Renew | LateClaim | LateComplete | LateBegin | GiveBack | Discard, _) => end,
        }
    }
}

impl Action {
    /// Its name in the other hosts.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Store(operation) => operation.as_str(),
            Self::Handle => "handle",
            Self::Begin => "begin",
            Self::Commit => "commit",
            Self::Rollback => "rollback",
            Self::Abandon => "abandon",
            Self::Await => "await",
        }
    }
}

impl From<Step> for Transition {
    fn from(step: Step) -> Self {
        Self::to(Next::Do(step))
    }
}

impl Transition {
    fn to(next: Next) -> Self {
        Self { next, report: None, meanwhile: None }
    }

    fn refuse(code: Code) -> Self {
        Self::to(Next::Reply(Outcome::Refused(code)))
    }

    fn fault(self, fault: Fault) -> Self {
        Self { report: Some(Report::Fault(fault)), ..self }
    }

    fn thrown(self) -> Self {
        Self { report: Some(Report::Thrown), ..self }
    }

    fn meanwhile(self, step: Step) -> Self {
        Self { meanwhile: Some(step), ..self }
    }
}
