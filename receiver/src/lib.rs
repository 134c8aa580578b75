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
mod receiver;
#[cfg(any(feature = "postgres", feature = "sqlite"))]
mod sql;
mod store;
pub mod testing;

pub use builder::{Builder, Failure};
pub use delivery::Delivery;
#[cfg(feature = "catch-up")]
pub use lacre::events_api::{CatchUpOptions, CatchUpResult};
pub use lacre::receive::{Outcome, Reply};
pub use receiver::Receiver;
#[cfg(any(feature = "postgres", feature = "sqlite"))]
pub use sql::{Dialect, SqlStore};
pub use store::{MemoryStore, Store};

/// What a handler or a store may fail with.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
