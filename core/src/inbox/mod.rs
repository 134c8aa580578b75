//! The rules of an inbox, which stores each event before answering and runs its handler afterwards.
//!
//! A host only does I/O. Its store runs an [`Operation`]: one JSON text goes in, and lines of text come out.
//!
//! - To take events in, it joins their [rows](Arrival::row) into a JSON array for [`Operation::Store`].
//! - To run them, it drives a [`Worker`].
//! - To read or change the inbox, it runs a [`Filter`]'s input, and reads the answer with [`Entry::read`] or [`latest`].

mod answers;
mod filter;
mod fingerprint;
mod intake;
mod lines;
mod memory;
mod operation;
mod options;
mod order;
mod wire;
mod worker;

pub use answers::{Entry, Erased, WATCH_EVERY_MILLIS, Watched, latest, watch_input};
pub use filter::{Filter, Status};
pub use intake::{Arrival, BATCH_BYTES, BATCH_EVENTS, BATCHES_AT_ONCE, queued_line};
pub use lines::{LineWorker, input, output};
pub use memory::MemoryInbox;
pub use operation::{CHANNEL, InboxStatements, Operation, POSTGRES, SQLITE, sqlite_statements};
pub use options::Options;
pub use order::{Latest, State};
pub use wire::{LINE_SEPARATOR, lines};
pub use worker::{Action, Counts, Duty, Ending, Route, Run, Worker};
