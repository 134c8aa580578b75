//! Verifies a webhook, runs its handler once, and answers.
//!
//! ```
//! use lacre::{Webhook, catalogue::Invoice};
//! use lacre_receiver::{Delivery, MemoryStore, Receiver};
//!
//! let webhook = Webhook::new("whsec_c2VsbyBkZSBjZXJhIHZlcm1lbGhhIDE3ODk=")?;
//! let receiver = Receiver::builder(webhook, MemoryStore::default())
//!     .on("invoice.paid", async |delivery: Delivery| {
//!         let invoice: Invoice = delivery.event()?.object()?;
//!         println!("paid: {:?}", invoice.amount_paid);
//!         Ok(())
//!     })
//!     .build()?;
//! let app: axum::Router = axum::Router::new().route("/hooks", receiver.axum());
//! # Ok::<(), lacre::Error>(())
//! ```
//!
//! The `sqlite` and `postgres` features add stores on `sqlx` pools, and `catch-up` adds `Receiver::catch_up`.

mod attempt;
#[cfg(feature = "axum")]
mod axum_adapter;
mod builder;
#[cfg(feature = "catch-up")]
mod catch_up;
mod delivery;
mod failure;
#[cfg(test)]
mod flow_tests;
mod inbox;
mod receiver;
mod settings;
#[cfg(any(feature = "postgres", feature = "sqlite"))]
mod sql;
mod store;
pub mod testing;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use builder::Builder;
pub use delivery::Delivery;
pub use failure::Failure;
pub use inbox::{Inbox, InboxOptions};
#[cfg(feature = "catch-up")]
pub use lacre::events_api::{CatchUpOptions, CatchUpResult};
pub use lacre::inbox::{Counts, Entry, Erased, Filter, Latest, Status};
pub use lacre::receive::{Outcome, Reply};
pub use receiver::Receiver;
#[cfg(any(feature = "postgres", feature = "sqlite"))]
pub use sql::{Dialect, SqlStore, Tx};
pub use store::{MemoryStore, Store};

/// What a handler or a store may fail with.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Nothing that these locks guard is left half changed by a panic.
fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does nothing outside a runtime, as when a request is dropped at shutdown.
fn in_background(work: impl Future<Output = ()> + Send + 'static) {
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        runtime.spawn(work);
    }
}
