//! The sender's contract, on both databases, through its HTTP API and on a virtual clock.

mod access;
mod addresses;
mod api;
mod connections;
mod deletion;
mod delivery;
mod endpoints;
mod filters;
mod following;
mod health;
mod isolation;
mod keys;
mod ledger;
mod load;
mod routes;
mod secrets;
mod sink;
mod tls;
mod wire;
mod world;
