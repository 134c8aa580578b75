//! The API's lists and the dashboard's pages, on a large ledger.

use http::Method;
use serde_json::{Value, json};

use crate::load::{median_of, millis};
use crate::served::{Api, Place};

/// `{busy}` stands for the endpoint that has every event, and `{quiet}` for one that has none.
const PAGES: [&str; 22] = [
    "/v1/events",
    "/v1/events?type=invoice.t7",
    "/v1/events?type=invoice.*",
    "/v1/events?type=no.such",
    "/v1/events?object_type=none",
    "/v1/events?related_object=inv_7",
    "/v1/events?created_at[lt]=2023-11-14T22:13:21Z",
    "/v1/events?ending_before=evt_1000000000000007",
    "/v1/events?delivery_success=false",
    "/v1/events?delivery_success=false&type=no.such",
    "/v1/events?delivery_success=true",
    "/v1/webhook-attempts",
    "/v1/webhook-attempts?webhook_endpoint={busy}",
    "/",
    "/?from=2023-11-14T00:00&before=2023-11-15T00:00",
    "/?status=pending",
    "/?status=delivered",
    "/?endpoint={quiet}",
    "/?type=invoice.t7&status=failed",
    "/events/evt_1000000000000007",
    "/endpoints",
    "/endpoints/{busy}",
];

/// By kind of key, each page's time. The platform has been sent all of the organization's events.
pub async fn measure(place: &Place, api: &Api, busy: &str, url: &str) -> Value {
    let quiet = api.add_endpoint("org_big", url).await;
    let fields = json!({ "url": url, "events": ["*"], "events_from": "platform" });
    api.post("org_platform", "/v1/webhook-endpoints", fields).await;
    api.call(Method::PUT, "", "/v1/platforms/org_platform/organizations/org_big", String::new()).await;
    place.seed_platform().await;

    let (id, mut pages) = (|route: &str| route.rsplit('/').next().unwrap().to_owned(), json!({}));
    for (key, organization) in [("operator", ""), ("organization", "org_big"), ("platform", "org_platform")] {
        let visitor = api.signed_in(organization).await;
        for name in PAGES.iter().filter(|name| !(key == "platform" && name.contains('{'))) {
            let path = name.replace("{busy}", &id(busy)).replace("{quiet}", &id(&quiet));
            let page = async || millis(visitor.list(organization, &path)).await;
            let rounds = if page().await > 100.0 { 1 } else { 21 };
            pages[key][name] = median_of(rounds, page).await.into();
        }
    }
    pages
}
