//! The HTTP API. Each handler's types say what it takes and gives, and [`operations`] lists the
//! handlers. The router, the refusals and the OpenAPI document all come from those.

mod body;
mod call;
mod endpoints;
mod events;
mod input;
mod openapi;
mod operation;
mod operations;
mod organizations;
mod reply;
mod router;
mod serve;

pub(crate) use router::router;
