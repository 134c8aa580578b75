//! The pages about endpoints.

mod controls;
pub(super) mod detail;
pub(super) mod draft;
pub(super) mod editor;
pub(super) mod list;
pub(super) mod recover;

use super::site::Fields;
use super::visit::Visit;
use crate::Endpoint;

/// An endpoint's page or, with `below` such as `/edit`, one of those under it.
fn path_of(endpoint: &Endpoint, below: &str, query: &Fields) -> String {
    query.at(&format!("/endpoints/{}{below}", endpoint.id))
}

/// An endpoint's page, with the way back to the list.
fn home_of(visit: &Visit, endpoint: &Endpoint) -> String {
    path_of(endpoint, "", &visit.onward())
}
