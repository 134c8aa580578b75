//! Every route of the API, against every kind of key. A route that is not in the table fails the test.

use std::collections::BTreeSet;

use lacre_sender::{Mode, NewKey, Scope};
use serde_json::{Value, json};

use crate::world::{Client, Place, World, id_in, route, text};

crate::on_both!(no_scope_organization_or_mode_is_crossed_on_any_route);

#[derive(Clone, Copy, PartialEq, Debug)]
enum Needs {
    Read,
    Change,
    Publish,
    Administer,
}
use Needs::{Administer, Change, Publish, Read};

/// In an order in which the owner can make them all.
const ROUTES: [(&str, Needs, &str); 20] = [
    ("POST /v1/events", Publish, r#"{"type":"a.b","data":{"object":{}}}"#),
    ("GET /v1/events", Read, ""),
    ("GET /v1/events/{id}", Read, ""),
    ("POST /v1/events/{id}/resend", Change, r#"{"webhook_endpoint":"ENDPOINT"}"#),
    ("GET /v1/webhook-attempts", Read, ""),
    ("POST /v1/webhook-endpoints", Change, r#"{"url":"https://new.test","events":["no.such"]}"#),
    ("GET /v1/webhook-endpoints", Read, ""),
    ("GET /v1/webhook-endpoints/{id}", Read, ""),
    ("POST /v1/webhook-endpoints/{id}", Change, r#"{"description":"changed"}"#),
    ("POST /v1/webhook-endpoints/{id}/rotate-secret", Change, "{}"),
    ("POST /v1/webhook-endpoints/{id}/recover", Change, r#"{"since":"2000-01-01T00:00:00Z"}"#),
    ("POST /v1/webhook-endpoints/{id}/test", Change, r#"{"type":"invoice.paid"}"#),
    ("DELETE /v1/webhook-endpoints/{id}", Change, ""),
    ("POST /v1/keys", Administer, "{}"),
    ("GET /v1/keys", Administer, ""),
    ("DELETE /v1/keys/{id}", Administer, ""),
    ("POST /v1/portal-links", Administer, "{}"),
    ("PUT /v1/platforms/{platform}/organizations/{organization}", Administer, ""),
    ("DELETE /v1/platforms/{platform}/organizations/{organization}", Administer, ""),
    ("DELETE /v1/organizations/{organization}", Administer, ""),
];

/// What `org_a` has in test mode.
struct Victim {
    event: String,
    endpoint: String,
    key: String,
}

impl Victim {
    async fn call(&self, client: &Client, (route, _, body): (&str, Needs, &str)) -> (u16, String) {
        let (method, path) = route.split_once(' ').unwrap();
        let id = match path.split('/').nth(2) {
            Some("events") => &self.event,
            Some("keys") => &self.key,
            _ => &self.endpoint,
        };
        let path = path.replace("{id}", id).replace("{platform}", "org_p").replace("{organization}", "org_a");
        let response =
            client.with("idempotency-key", route).send(method, &path, body.replace("ENDPOINT", &self.endpoint)).await;
        (response.status().as_u16(), response.text().await.unwrap())
    }
}

async fn snapshot(world: &World) -> Value {
    world.after(0).await;
    let mut all =
        vec![world.sink.count("/").into(), world.place.count("lacre_connections WHERE livemode = 0").await.into()];
    for list in ["events", "webhook-endpoints", "webhook-attempts", "keys"] {
        all.push(world.shop.get(&format!("/v1/{list}")).await);
    }
    all.push(world.place.count("lacre_endpoints WHERE overlap_until IS NOT NULL").await.into());
    all.into()
}

async fn no_scope_organization_or_mode_is_crossed_on_any_route(place: Place) {
    let world = World::with(place, |settings| settings.retry = "none".parse().unwrap()).await;
    let paths = world.shop.get("/openapi.json").await["paths"].take();
    let served = paths.as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods.as_object().unwrap().keys().map(move |method| format!("{} {path}", method.to_uppercase()))
    });
    assert_eq!(BTreeSet::from_iter(served), BTreeSet::from(ROUTES.map(|(route, ..)| route.to_owned())));

    let client = async |organization: Option<&str>, mode, scope, acting_for: &str| {
        let (_, key) =
            world.sender.create_key_with(organization, mode, NewKey { scope, ..NewKey::default() }).await.unwrap();
        world.shop.with("authorization", &format!("Bearer {key}")).with("organization", acting_for)
    };
    // Each with what it may do, and whether org_a's test data is another's to it.
    let callers: [(_, &[Needs], _); 9] = [
        (client(Some("org_a"), Mode::Test, Scope::Read, "org_a").await, &[Read], false),
        (client(None, Mode::Test, Scope::Read, "org_a").await, &[Read], false),
        (client(None, Mode::Test, Scope::Publish, "org_b").await, &[Publish], true),
        (client(Some("org_b"), Mode::Test, Scope::Full, "org_a").await, &[], true),
        (client(Some("org_b"), Mode::Test, Scope::Full, "org_b").await, &[Read, Change], true),
        (client(Some("org_p"), Mode::Test, Scope::Full, "org_p").await, &[Read, Change], true),
        (client(Some("org_a"), Mode::Live, Scope::Full, "org_a").await, &[Read, Change], true),
        (client(None, Mode::Live, Scope::Full, "org_a").await, &[Read, Change, Publish, Administer], true),
        (client(None, Mode::Test, Scope::Full, "org_b").await, &[Read, Change, Publish, Administer], true),
    ];
    let merchant = client(Some("org_a"), Mode::Test, Scope::Full, "org_a").await;
    world.sink.answer("/a", 500, None);
    world.shop.ok("PUT", "/v1/platforms/org_p/organizations/org_a", "").await;
    let victim = Victim {
        endpoint: id_in(&world.endpoint("/a").await).to_owned(),
        event: id_in(&route(&world.shop.publish("a.b").await)).to_owned(),
        key: text(&world.shop.post("/v1/keys", json!({})).await["id"]).to_owned(),
    };
    let (before, session) = (snapshot(&world).await, world.shop.portal(json!({})).await);

    for each @ (route, needs, _) in ROUTES {
        for keyless in [&session, &world.shop.with("authorization", "Bearer lk_test_unknown")] {
            assert_eq!(victim.call(keyless, each).await.0, 401, "{route}");
        }
        if matches!(needs, Publish | Administer) {
            assert_eq!(victim.call(&merchant, each).await.0, 403, "{route}");
        }
        // The last is an operator in the victim's mode, for whom a path may name any organization.
        let count = callers.len() - usize::from(route.contains("{organization}"));
        for (index, (caller, rights, is_stranger)) in callers[..count].iter().enumerate() {
            let (status, body) = victim.call(caller, each).await;
            let expected = match rights.contains(&needs) {
                false => 403,
                true if *is_stranger && route.contains("{id}") => 404,
                true => 200,
            };
            assert_eq!(status, expected, "{route} by caller {index}: {body}");
            let shows_victim = [&victim.event, &victim.endpoint, &victim.key].iter().any(|id| body.contains(*id));
            assert_eq!(shows_victim, status == 200 && !is_stranger, "{route} by caller {index}");
        }
    }
    assert_eq!(snapshot(&world).await, before);
    let may_scrape =
        futures_util::future::join_all(callers[..5].iter().map(|(caller, ..)| caller.send("GET", "/metrics", "")))
            .await;
    assert_eq!(may_scrape.iter().map(|response| response.status()).collect::<Vec<_>>(), [403, 200, 403, 403, 403]);

    for each in ROUTES {
        let (status, body) = victim.call(&world.shop, each).await;
        assert_eq!(status, 200, "{}: {body}", each.0);
    }
}
