//! A durable webhook sender: an event ledger on SQLite or PostgreSQL, a delivery loop, an HTTP API
//! and a dashboard. `lacre serve` is this library behind flags.
//!
//! ```
//! use lacre_sender::{Mode, NewEndpoint, Publication, Sender, Settings};
//!
//! # #[tokio::main] async fn main() -> Result<(), lacre_sender::Error> {
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("lacre.db");
//! # let path = path.to_str().unwrap();
//! let sender = Sender::open(path, Settings::default()).await?;
//! let shop = sender.operator(Mode::Test).acting_for("org_shop")?;
//! shop.create_endpoint(NewEndpoint::new("https://example.com/hooks", ["invoice.*"])).await?;
//!
//! let invoice = serde_json::json!({ "id": "inv_1", "object": "invoice" });
//! let event = shop.publish(Publication::new("invoice.paid", &invoice)?).await?;
//! assert_eq!(shop.event(&event.id).await?.event_type, "invoice.paid");
//! // `sender.run(shutdown)` then delivers it.
//! # Ok(()) }
//! ```

mod actor;
mod address;
mod api;
mod dashboard;
mod db;
mod delivery;
mod error;
mod fairness;
mod ids;
mod key_cache;
mod ledger;
mod lock;
mod metrics;
mod model;
mod moment;
mod routing;
mod sender;
mod server;
mod settings;
mod vault;
mod work;

pub use actor::Actor;
pub use address::AddressPolicy;
pub use db::{AppTransaction, Database, backup};
pub use delivery::tls::tls_config;
pub use error::Error;
pub use ids::new_id;
pub use ledger::publication::Publication;
pub use ledger::sessions::PortalLink;
pub use model::attempt::{Attempt, AttemptFilter, Failure};
pub use model::endpoint::{Endpoint, EndpointChange, EndpointFilter, EndpointHealth, EndpointStatus, NewEndpoint};
pub use model::event::{Delivery, DeliveryStatus, Event, EventFilter};
pub use model::key::{Key, NewKey, Scope};
pub use model::page::{Page, Paging};
pub use model::tenant::Mode;
pub use model::views::Data;
pub use moment::{parse_time, rfc3339};
pub use sender::Sender;
pub use settings::{EventIds, Resolver, Settings};

type Result<T, E = Error> = std::result::Result<T, E>;
