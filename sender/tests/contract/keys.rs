//! Keys made through the API, and portal links.

use lacre_sender::{Mode, NewKey, Scope};
use serde_json::json;

use crate::world::{Place, World, route, text};

crate::on_both!(
    an_operator_makes_lists_and_revokes_an_organizations_keys,
    a_key_that_has_published_is_refused_as_soon_as_any_process_revokes_it,
    a_portal_link_works_once_within_ten_minutes_and_ends_with_its_key,
    a_portal_session_has_its_organizations_rights_alone,
);

async fn an_operator_makes_lists_and_revokes_an_organizations_keys(place: Place) {
    let world = World::new(place).await;
    let in_a_minute = lacre_sender::rfc3339(world.sender.now() + std::time::Duration::from_secs(60));
    let (keyed, fields) = (
        world.shop.with("idempotency-key", "k"),
        json!({ "label": " CI\n", "scope": "Read", "expires_at": in_a_minute }),
    );
    let mut brief = keyed.post("/v1/keys", fields.clone()).await;
    let merchant = world.shop.with("authorization", &format!("Bearer {}", text(&brief["secret"])));
    brief.as_object_mut().unwrap().remove("secret");
    assert_eq!([&brief["label"], &brief["scope"], &brief["organization"]], ["CI", "read", "org_a"]);
    assert_eq!(keyed.post("/v1/keys", fields).await, brief, "a replay has no secret");
    world.after(59).await;
    merchant.get("/v1/events").await;
    world.after(1).await;
    assert_eq!(merchant.refused("GET", "/v1/events", "").await, "401 authentication_failed");

    let lasting = world.shop.post("/v1/keys", json!({})).await;
    assert_eq!(world.shop.list("/v1/keys", "scope").await, ["full", "read"]);
    assert_eq!(
        world.shop.get(&format!("/v1/keys?starting_after={}", text(&lasting["id"]))).await["data"],
        json!([brief])
    );
    world.shop.ok("DELETE", &route(&lasting), "").await;
    let merchant = world.shop.with("authorization", &format!("Bearer {}", text(&lasting["secret"])));
    assert_eq!(merchant.refused("GET", "/v1/events", "").await, "401 authentication_failed");

    let bad = [
        ("scope", json!("publish")),
        ("scope", json!("all")),
        ("expires_at", json!(in_a_minute)),
        ("label", json!("x".repeat(501))),
    ];
    for (field, value) in bad {
        assert_eq!(
            world.shop.refused("POST", "/v1/keys", json!({ field: value })).await,
            format!("400 invalid_request {field}")
        );
    }
    assert_eq!(
        world.client(None, Mode::Test).await.refused("POST", "/v1/keys", "").await,
        "400 parameter_missing Organization"
    );
    assert_eq!(world.shop.list("/v1/keys", "scope").await, ["read"]);
}

async fn a_key_that_has_published_is_refused_as_soon_as_any_process_revokes_it(place: Place) {
    let world = World::new(place).await;
    let other = world.beside(|_| {}).await;
    for body in [json!({ "type": "a.b", "data": { "object": {} } }), json!({})] {
        let (key, secret) = world
            .sender
            .create_key_with(None, Mode::Test, NewKey { scope: Scope::Publish, ..NewKey::default() })
            .await
            .unwrap();
        let publisher = world.shop.with("authorization", &format!("Bearer {secret}"));
        publisher.publish("a.b").await;
        other.sender.revoke_key(&key.id).await.unwrap();
        assert_eq!(
            publisher.with("idempotency-key", "k").refused("POST", "/v1/events", body).await,
            "401 authentication_failed"
        );
    }
    assert_eq!((world.place.count("lacre_events").await, world.place.count("lacre_idempotency").await), (2, 0));
}

async fn a_portal_link_works_once_within_ten_minutes_and_ends_with_its_key(place: Place) {
    let world = World::with(place, |settings| settings.public_url = Some("https://hooks.test/".into())).await;
    let key = world.sender.create_key(None, Mode::Test).await.unwrap();
    let (operator, visitor) = (world.shop.with("authorization", &format!("Bearer {key}")), world.shop.anonymous());
    let link = async || {
        let url = operator.post("/v1/portal-links", json!({})).await["url"].take();
        text(&url).strip_prefix("https://hooks.test/webhooks").unwrap().to_owned()
    };
    let status = async |method, path: &str| visitor.send(method, path, "").await.status().as_u16();

    let (used, late) = (link().await, link().await);
    world.after(599).await;
    assert_eq!([status("GET", &used).await, status("HEAD", &used).await], [200, 200], "previews");
    assert_eq!(visitor.with("origin", "https://other.test").send("POST", &used, "").await.status(), 403);
    let as_cookie = visitor.with("cookie", &format!("lacre_session={}", used.rsplit('/').next().unwrap()));
    assert_ne!(as_cookie.send("GET", "/endpoints", "").await.status(), 200, "a link is no session");
    let racers = futures_util::future::join_all((0..4).map(|_| visitor.send("POST", &used, ""))).await;
    let cookies: Vec<_> =
        racers.iter().filter_map(|response| response.headers().get("set-cookie")?.to_str().ok()).collect();
    assert!(cookies.len() == 1 && cookies[0].ends_with("; Secure"), "{cookies:?}");
    world.after(1).await;
    assert_eq!([status("GET", &used).await, status("POST", &used).await, status("POST", &late).await], [401; 3]);

    let (browser, unused) = (visitor.with("cookie", cookies[0].split(';').next().unwrap()), link().await);
    assert_eq!(browser.send("GET", "/endpoints", "").await.status(), 200);
    world.sender.revoke_key(&key).await.unwrap();
    assert!(browser.send("GET", "/endpoints", "").await.status() != 200 && status("POST", &unused).await == 401);
}

async fn a_portal_session_has_its_organizations_rights_alone(place: Place) {
    let world = World::new(place).await;
    let live = world.client(None, Mode::Live).await.with("organization", "org_a");
    let (own, mut foreign) = (world.shop.publish("a.b").await, Vec::new());
    for stranger in [world.shop.with("organization", "org_b"), live] {
        foreign.extend([
            stranger.add_endpoint(&world.sink.url("/theirs"), json!({})).await,
            stranger.publish("a.b").await,
        ]);
    }
    let (full, read) = (world.shop.portal(json!({})).await, world.shop.portal(json!({ "scope": "read" })).await);
    for browser in [&full, &read] {
        let pages = [browser.page("").await, browser.page("/endpoints").await].concat();
        assert!(pages.contains(text(&own["id"])) && foreign.iter().all(|object| !pages.contains(text(&object["id"]))));
        for event in [&foreign[1], &foreign[3]] {
            assert_eq!(browser.send("GET", &format!("/events/{}", text(&event["id"])), "").await.status(), 404);
        }
        assert_eq!(browser.refused("GET", "/v1/events", "").await, "401 authentication_failed");
    }
    let new = format!("url={}&events=*", world.sink.url("/new"));
    read.submit("/endpoints", &new).await;
    full.submit("/endpoints", &format!("{new}&organization=org_b")).await;
    assert_eq!(world.place.count("lacre_endpoints").await, 2);
    full.submit("/endpoints", &new).await;
    assert_eq!(world.shop.list("/v1/webhook-endpoints", "url").await, [world.sink.url("/new")]);
}
