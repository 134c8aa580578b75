use crate::{Code, Error};

macro_rules! faults {
    ($($variant:ident = $name:literal, $code:ident, $message:literal;)*) => {
        /// Errors that a host meets while it does I/O. They are worded here so that hosts agree.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Fault {
            $(#[doc = $message] $variant,)*
        }

        impl Fault {
            /// Every fault, with its name in the other hosts.
            pub const ALL: &[(Self, &str)] = &[$((Self::$variant, $name)),*];

            /// Its name in [`ALL`](Self::ALL).
            pub fn as_str(self) -> &'static str {
                Self::ALL[self as usize].1
            }
        }

        impl From<Fault> for Error {
            fn from(fault: Fault) -> Self {
                match fault {
                    $(Fault::$variant => Self::new(Code::$code, $message),)*
                }
            }
        }
    };
}

faults! {
    BodyTooLarge = "body_too_large", BodyTooLarge,
        "the body is past the size limit, 10 MiB by default. If events this large are expected, raise the limit.";
    BodyIncomplete = "body_incomplete", BodyIncomplete, "the connection broke before the body ended.";
    NotPost = "not_post", MethodNotAllowed,
        "a webhook is a POST. A redirect, such as to https or to a trailing slash, can turn it into a GET.";
    NoOptions = "no_options", SignatureMismatch, "the options function gave nothing for this request.";
    InProgress = "in_progress", InProgress, "the same event is being handled now. Try again later.";
    LeaseLost = "lease_lost", LeaseLost,
        "the lease ran out and another attempt took the event. Set a longer lease, or shorten the handler. \
         If it happens every time, the transaction is on another database than the store's.";
    StoreUnavailable = "store_unavailable", StoreUnavailable, "the store failed, or did not answer in time.";
    HeldTooLong = "held_too_long", LeaseLost,
        "the handler has run for 15 minutes, so its lease is no longer renewed, and a retry may run beside it.";
    TableVanished = "table_vanished", StoreUnavailable,
        "a table of lacre's was dropped while this process ran. A new one would run every done event again, so none \
         is made. Restore it, or restart to begin with an empty one.";
    FailedAfterCommit = "failed_after_commit", FailedAfterCommit,
        "the event's transaction committed, and then something failed. The event is done, so no retry will run: \
         whatever was to follow the commit must be done by hand.";
    CommitFailed = "commit_failed", HandlerFailed,
        "the handler's transaction did not commit, so the event is not done. Either the database refused it, or the \
         handler caught a database error and went on, or it committed or rolled back by itself.";
    TransactionTooLong = "transaction_too_long", HandlerFailed,
        "the handler outlasted the lease, so its transaction was rolled back. Set a longer lease, or shorten the handler.";
    TransactionOver = "transaction_over", HandlerFailed,
        "tx was used after its transaction ended. Await all of its work, and leave committing and releasing it to lacre.";
    WriteNotRun = "write_not_run", OptionInvalid,
        "the handler built a write on tx, and never ran it. Await it; with Drizzle on SQLite, end it with .run().";
    TxNeedsOption = "tx_needs_option", OptionInvalid,
        "delivery.tx is for a handler that was given the transaction option.";
    CompleteInTransaction = "complete_in_transaction", OptionInvalid,
        "with the transaction option, lacre records the id in delivery.tx. Leave delivery.complete() out.";
    CompleteTooLate = "complete_too_late", HandlerFailed,
        "delivery.complete() was called after the handler ended, so the sender was answered without these writes. \
         Await the transaction in the handler. Then forget() this event, and resend it.";
    CompleteNotAwaited = "complete_not_awaited", HandlerFailed,
        "delivery.complete() failed, and the handler did not await it.";
    NotCommitted = "not_committed", HandlerFailed,
        "the handler put the claim in a transaction, and returned without committing it. The event is not done.";
    ErrorResponse = "error_response", HandlerFailed,
        "the handler returned an error response, so the event is not done. To ask for a retry, throw.";
    OutsideTransaction = "outside_transaction", OptionInvalid,
        "no transaction is open on what delivery.complete() was given, so the id would commit without your writes.";
    OtherDatabase = "other_database", OptionInvalid,
        "delivery.complete() was given a transaction on another database than the store's. Put the store on yours.";
    NoTransactions = "no_transactions", OptionInvalid,
        "this store cannot join a transaction. Use a SQL store on the handler's own database.";
    NoOwnTransactions = "no_own_transactions", OptionInvalid,
        "the transaction option needs a PostgreSQL or SQLite store on the handler's own database. \
         On D1, put delivery.statement() in your batch() instead.";
    NoInbox = "no_inbox", OptionInvalid,
        "this store has no inbox. Use one on PostgreSQL, SQLite or D1, or in tests the one in memory.";
    HandlerAfterWork = "handler_after_work", OptionInvalid,
        "add every handler before work(), or its worker would pass over their events.";
    LatestNeedsInbox = "latest_needs_inbox", OptionInvalid,
        "delivery.latest() compares the events that the inbox has seen. Turn the inbox option on.";
}
