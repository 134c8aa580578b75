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
    InProgress = "in_progress", InProgress, "the same event is being handled now. Try again later.";
    LeaseLost = "lease_lost", LeaseLost,
        "the lease ran out and another attempt took the event. Set a longer lease, or shorten the handler. \
         If it happens every time, the transaction is on another database than the store's.";
    StoreUnavailable = "store_unavailable", StoreUnavailable, "the store failed, or did not answer in time.";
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
}
