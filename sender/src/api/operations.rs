//! Every route under `/v1`.

use std::sync::LazyLock;

use super::operation::Operation;
use super::{endpoints, events, organizations};
use crate::actor::Right::{Administer, Change, Publish, Read};

#[rustfmt::skip]
pub(super) static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| vec![
    // It keeps its own idempotency key, in the same transaction as its event.
    Operation::new("publish_event", "POST /v1/events", Publish, events::publish),
    Operation::new("list_events", "GET /v1/events", Read, events::list),
    Operation::new("read_event", "GET /v1/events/{id}", Read, events::read),
    Operation::new("resend_event", "POST /v1/events/{id}/resend", Change, events::resend)
        .replayed_by(events::read_again),
    Operation::new("list_attempts", "GET /v1/webhook-attempts", Read, events::attempts),

    Operation::new("create_endpoint", "POST /v1/webhook-endpoints", Change, endpoints::create)
        .replayed_by(endpoints::read_again),
    Operation::new("list_endpoints", "GET /v1/webhook-endpoints", Read, endpoints::list),
    Operation::new("read_endpoint", "GET /v1/webhook-endpoints/{id}", Read, endpoints::read),
    Operation::new("update_endpoint", "POST /v1/webhook-endpoints/{id}", Change, endpoints::update)
        .replayed_by(endpoints::read_again),
    Operation::new("remove_endpoint", "DELETE /v1/webhook-endpoints/{id}", Change, endpoints::remove)
        .replayed_by(endpoints::removed_again),
    Operation::new("rotate_secret", "POST /v1/webhook-endpoints/{id}/rotate-secret", Change, endpoints::rotate_secret)
        .replayed_by(endpoints::read_again),
    Operation::new("recover_deliveries", "POST /v1/webhook-endpoints/{id}/recover", Change, endpoints::recover)
        .replayed_by(endpoints::recovered_again),
    Operation::new("test_endpoint", "POST /v1/webhook-endpoints/{id}/test", Change, endpoints::test),

    Operation::new("create_key", "POST /v1/keys", Administer, organizations::create_key)
        .replayed_by(organizations::key_again),
    Operation::new("list_keys", "GET /v1/keys", Administer, organizations::list_keys),
    Operation::new("revoke_key", "DELETE /v1/keys/{id}", Administer, organizations::revoke_key)
        .replayed_by(organizations::revoked_again),
    Operation::new("create_portal_link", "POST /v1/portal-links", Administer, organizations::create_portal_link),
    Operation::new("connect_platform", "PUT /v1/platforms/{platform}/organizations/{organization}", Administer, organizations::connect),
    Operation::new("disconnect_platform", "DELETE /v1/platforms/{platform}/organizations/{organization}", Administer, organizations::disconnect)
        .replayed_by(organizations::disconnected_again),
    Operation::new("erase_organization", "DELETE /v1/organizations/{organization}", Administer, organizations::erase)
        .replayed_by(organizations::erased_again),
]);
