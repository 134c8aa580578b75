//! Lists, idempotency keys and bad requests.

use serde_json::{Value, json};

use crate::world::{Place, World, id_in, route, text};

crate::on_both!(
    lists_page_both_ways_and_filter,
    events_are_found_alike_before_and_after_they_are_indexed,
    an_idempotency_key_gives_the_first_answer_for_a_day,
    a_bad_request_names_its_field_and_stores_nothing,
    answers_have_the_fields_that_the_openapi_document_gives,
);

async fn lists_page_both_ways_and_filter(place: Place) {
    let world = World::new(place).await;
    world.sink.answer("/a", 500, None);
    world.shop.add_endpoint(&world.sink.url("/a"), json!({ "events": ["t.0"] })).await;
    let mut events = Vec::new();
    for index in 0..12 {
        let object = json!({ "id": format!("obj_{}", index % 2), "object": format!("kind{}", index % 3) });
        events.push(
            world
                .shop
                .post("/v1/events", json!({ "type": format!("t.{}", index % 4), "data": { "object": object } }))
                .await,
        );
        world.after(index % 2).await;
    }
    let (id, time) = (|index: usize| text(&events[index]["id"]), |index: usize| text(&events[index]["created_at"]));
    let cases: [(String, &[usize], bool); 13] = [
        (String::new(), &[11, 10, 9, 8, 7, 6, 5, 4, 3, 2], true),
        (format!("limit=3&starting_after={}", id(3)), &[2, 1, 0], false),
        (format!("limit=3&ending_before={}", id(2)), &[5, 4, 3], true),
        (format!("ending_before={}", id(10)), &[11], false),
        ("type=t.1".into(), &[9, 5, 1], false),
        ("object_type=kind0&related_object=obj_1".into(), &[9, 3], false),
        (format!("delivery_success=False&limit=1&starting_after={}", id(8)), &[4], true),
        ("delivery_success=false&related_object=obj_0".into(), &[8, 4, 0], false),
        ("delivery_success=true&related_object=obj_0".into(), &[10, 6, 2], false),
        (format!("created_at[gt]={}&created_at[lte]={}", time(2), time(6)), &[7, 6, 5, 4], false),
        (
            format!("created_at[gte]={}&created_at[lt]={}", time(2).replace('Z', "+00:00"), time(6)),
            &[5, 4, 3, 2],
            false,
        ),
        ("type=%00".into(), &[], false),
        ("type=t.1'--".into(), &[], false),
    ];
    for (query, indexes, has_more) in cases {
        let path = format!("/v1/events?{query}");
        assert_eq!(
            world.shop.list(&path, "id").await,
            indexes.iter().map(|&index| id(index)).collect::<Vec<_>>(),
            "{query}"
        );
        let page = world.shop.get(&path).await;
        assert_eq!(
            [&page["object"], &page["has_more"], &page["url"]],
            [&json!("list"), &json!(has_more), &json!("/v1/events")],
            "{query}"
        );
    }
    world.endpoint("/b").await;
    for list in ["/v1/webhook-attempts", "/v1/webhook-endpoints"] {
        let ids = world.shop.list(list, "id").await;
        assert_eq!(world.shop.list(&format!("{list}?starting_after={}", ids[0]), "id").await, ids[1..]);
        assert_eq!(world.shop.list(&format!("{list}?ending_before={}", ids[1]), "id").await, ids[..1]);
    }
}

async fn events_are_found_alike_before_and_after_they_are_indexed(place: Place) {
    let world = World::new(place).await;
    let (endpoint, mut ids) = (world.endpoint("/a").await, Vec::new());
    for round in 1..=3 {
        let event = world.shop.publish("a.b").await;
        ids.insert(0, text(&event["id"]).to_owned());
        for attempts in [round - 1, round] {
            for filter in ["", "type=a.b", "object_type=invoice", "related_object=inv_1"] {
                assert_eq!(world.shop.list(&format!("/v1/events?{filter}"), "id").await, ids, "{filter}");
            }
            for (index, id) in ids.iter().enumerate() {
                assert_eq!(world.shop.list(&format!("/v1/events?starting_after={id}"), "id").await, ids[index + 1..]);
            }
            for filter in [String::new(), format!("webhook_endpoint={}", id_in(&endpoint))] {
                let listed = world.shop.list(&format!("/v1/webhook-attempts?{filter}"), "event").await;
                assert_eq!(listed, ids[round - attempts..]);
            }
            world.after(0).await;
        }
        // The next event falls in a later segment of SQLite's index of objects.
        if !world.place.is_postgres() {
            world.place.execute("UPDATE lacre_numbers SET last = last + 100000 WHERE name = 'events'").await;
        }
    }
}

async fn an_idempotency_key_gives_the_first_answer_for_a_day(place: Place) {
    let world = World::new(place).await;
    let (keyed, event) = (world.shop.with("idempotency-key", "k"), json!({ "type": "a.b", "data": { "object": {} } }));
    assert_eq!(keyed.refused("POST", "/v1/events", "{}").await, "400 parameter_missing type");
    let racers = futures_util::future::join_all((0..20).map(|_| keyed.send("POST", "/v1/events", &event))).await;
    assert_eq!(racers.iter().filter(|response| response.headers().contains_key("idempotent-replayed")).count(), 19);
    assert_eq!(
        keyed.refused("POST", "/v1/events", event.to_string().replace("a.b", "a.c")).await,
        "400 idempotency_key_reused Idempotency-Key"
    );
    world.after(86_399).await;
    let first = keyed.post("/v1/events", event.clone()).await;
    assert_eq!(world.shop.list("/v1/events", "id").await, [text(&first["id"])]);
    world.after(1).await;
    assert_ne!(keyed.post("/v1/events", event).await["id"], first["id"]);

    let keyed = world.shop.with("idempotency-key", "e");
    assert_eq!(keyed.refused("POST", "/v1/webhook-endpoints", "{}").await, "400 parameter_missing url");
    let endpoint = keyed.add_endpoint(&world.sink.url("/slow"), json!({})).await;
    assert_eq!(keyed.add_endpoint(&world.sink.url("/slow"), json!({})).await, endpoint);
    assert_eq!(keyed.refused("DELETE", &route(&endpoint), "").await, "400 idempotency_key_reused Idempotency-Key");

    let resend = route(&world.shop.publish("a.b").await) + "/resend";
    world.after(0).await;
    let (keyed, target) = (world.shop.with("idempotency-key", "r"), json!({ "webhook_endpoint": endpoint["id"] }));
    let meanwhile = async {
        tokio::time::sleep(std::time::Duration::from_millis(600)).await;
        keyed.refused("POST", &resend, &target).await
    };
    assert_eq!(
        tokio::join!(keyed.post(&resend, target.clone()), meanwhile).1,
        "409 idempotency_key_in_progress Idempotency-Key"
    );
}

async fn a_bad_request_names_its_field_and_stores_nothing(place: Place) {
    let world = World::new(place).await;
    let endpoint = world.endpoint("/a").await;
    let before = world.shop.get("/v1/webhook-endpoints").await;
    let nested = |levels: usize| {
        format!(r#"{{"type":"a.b","data":{{"object":{{"a":{}{}}}}}}}"#, "[".repeat(levels - 3), "]".repeat(levels - 3))
    };
    let cases = [
        r#"POST /v1/events {"type":"a.b"} => data"#,
        r#"POST /v1/events {"type":5,"data":{"object":{}}} => type"#,
        r#"POST /v1/events {"type":"a.*","data":{"object":{}}} => type"#,
        r#"POST /v1/events {"type":"a\u0000","data":{"object":{}}} => type"#,
        r#"POST /v1/events {"type":"a.b","type":"a.c","data":{"object":{}}} => type"#,
        r#"POST /v1/events {"type":"a.b","data":{"object":[]}} => data.object"#,
        r#"POST /v1/events {"type":"a.b","data":{"id":"x"}} => data.id"#,
        r#"POST /v1/events {"type":"a.b","data":{"object":{"a":1,"a":2}}} => data"#,
        r#"POST /v1/events {"type":"a.b","data":{"object":{},"previous_attributes":1}} => data.previous_attributes"#,
        r#"POST /v1/events {"type":"a.b","data":{"object":{}},"request":{"id":1}} => request.id"#,
        r#"POST /v1/events {"type":"a.b","data":{"object":{}},"livemode":true} => livemode"#,
        &format!("POST /v1/events {} => data", nested(65)),
        &format!("POST /v1/events {} => data", nested(400_000)),
        r#"POST /v1/webhook-endpoints {"url":"https://a.test","events":[]} => events"#,
        r#"POST /v1/webhook-endpoints {"url":"https://a.test","events":"*"} => events"#,
        r#"POST /v1/webhook-endpoints {"url":"https://a.test","events":["a*"]} => events"#,
        r#"POST /v1/webhook-endpoints {"url":"http://a.test","events":["*"]} => url"#,
        r#"POST /v1/webhook-endpoints {"url":"https://a.test","events":["*"],"events_from":"all"} => events_from"#,
        r#"POST /v1/webhook-endpoints {"url":"https://a.test","events":["*"],"secret":"whsec_!"} => secret"#,
        r#"POST /v1/webhook-endpoints {"url":"https://a.test","events":["*"],"secret":"whsec_AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="} => secret"#,
        r#"POST /v1/webhook-endpoints {"url":"https://a.test","events":["*",5]} => events"#,
        r#"POST /v1/webhook-endpoints {"url":null,"events":["*"]} => url"#,
        r#"POST /v1/webhook-endpoints {"url":"https://a.test","events":["*"],"description":"\u0000"} => description"#,
        r#"POST /v1/events {"type":"a.b","data":[{},null]} => data"#,
        r#"POST /v1/portal-links {"scope":"publish"} => scope"#,
        "DELETE /v1/organizations/org_a?force=yes  => force",
        &format!(r#"POST {endpoint} {{"url":"https://b.test","status":"removed"}} => status"#),
        &format!(r#"POST {endpoint}/rotate-secret {{"overlap_seconds":-1}} => overlap_seconds"#),
        &format!(r#"POST {endpoint}/rotate-secret {{"overlap_seconds":2592001}} => overlap_seconds"#),
        &format!(r#"POST {endpoint}/recover {{"since":"2026-01-01T00:00:00"}} => since"#),
        &format!(r#"POST /v1/events {{"type":"{}","data":{{"object":{{}}}}}} => type"#, "a".repeat(256)),
        &format!(r#"POST {endpoint} {{"events":{}}} => events"#, json!(vec!["a"; 201])),
        &format!(
            r#"POST /v1/webhook-endpoints {{"url":"https://a.test","events":["*"],"secret":"{}"}} => secret"#,
            "A".repeat(1028)
        ),
        "GET /v1/events?limit=101  => limit",
        "GET /v1/events?limit=x  => limit",
        "GET /v1/events?typ=a.b  => typ",
        "GET /v1/events?created_at[gt]=1  => created_at[gt]",
        "GET /v1/events?delivery_success=no  => delivery_success",
        "GET /v1/events?starting_after=a&ending_before=b  => ending_before",
        "GET /v1/events/%00  => id",
        "PUT /v1/platforms/a/organizations/a  => organization",
    ];
    for case in cases {
        let [method, path, body, _, param] = case.split(' ').collect::<Vec<_>>()[..] else { panic!("{case}") };
        let refusal = world.shop.refused(method, path, body).await;
        assert!(
            refusal.starts_with("40") && refusal.ends_with(&format!(" {param}")),
            "{}: {refusal}",
            &case[..case.len().min(120)]
        );
    }
    let long_key = world.shop.with("idempotency-key", &"k".repeat(256));
    assert_eq!(long_key.refused("DELETE", &endpoint, "").await, "400 invalid_request Idempotency-Key");
    for body in ["{", "[]", "type=a.b"] {
        assert_eq!(world.shop.refused("POST", "/v1/events", body).await, "400 invalid_request");
    }
    assert_eq!(world.shop.refused("POST", "/v1/events", " ".repeat((1 << 20) + 1)).await, "413 request_too_large");
    assert_eq!(
        [world.shop.refused("PATCH", "/v1/events", "").await, world.shop.refused("GET", "/v1/x", "").await],
        ["405 method_not_allowed", "404 resource_missing path"]
    );
    assert_eq!(
        (world.shop.list("/v1/events", "id").await.len(), world.shop.get("/v1/webhook-endpoints").await),
        (0, before)
    );
    world.shop.ok("POST", "/v1/events", nested(64)).await;
}

async fn answers_have_the_fields_that_the_openapi_document_gives(place: Place) {
    let world = World::new(place).await;
    let endpoint = world.shop.add_endpoint(&world.sink.url("/a"), json!({})).await;
    let event = route(&world.shop.publish("a.b").await);
    world.after(0).await;
    let (document, event, attempts) = (
        world.shop.get("/openapi.json").await,
        world.shop.get(&event).await,
        world.shop.get("/v1/webhook-attempts").await,
    );
    let names = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    for (schema, answer) in [
        ("Endpoint", &endpoint),
        ("Event", &event),
        ("Delivery", &event["webhook_deliveries"][0]),
        ("Attempt", &attempts["data"][0]),
    ] {
        assert_eq!(names(&document["components"]["schemas"][schema]["properties"]), names(answer));
    }
    assert_eq!(names(&document["paths"]).len(), 14);
}
