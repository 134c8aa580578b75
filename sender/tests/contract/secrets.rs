//! Where secrets stand, and who is shown them.

use lacre::Webhook;
use lacre_sender::{Mode, NewEndpoint, Sender, Settings};
use serde_json::json;

use crate::world::{Place, World, route, text};

crate::on_both!(
    a_replay_shows_a_secret_only_to_its_key_and_only_while_it_signs,
    an_encryption_key_seals_what_is_stored_and_can_be_rotated,
    a_rotation_that_is_cut_short_loses_no_secret,
    a_secret_that_cannot_be_opened_spends_no_retry,
);

fn new_key() -> String {
    lacre::secret_from_entropy(&rand::random())
}

fn sealed_by(keys: &[&String]) -> impl FnOnce(&mut Settings) + use<> {
    let keys = keys.iter().map(|&key| key.clone()).collect();
    |settings| settings.encryption_keys = keys
}

async fn open(place: &Place, keys: &[&String]) -> Result<Sender, String> {
    let mut settings = Settings { max_endpoints: 1000, ..Settings::default() };
    sealed_by(keys)(&mut settings);
    Sender::open(place.location.as_str(), settings).await.map_err(|error| error.to_string())
}

async fn a_replay_shows_a_secret_only_to_its_key_and_only_while_it_signs(place: Place) {
    let world = World::new(place).await;
    let owner = world.client(Some("org_a"), Mode::Test).await.with("idempotency-key", "k");
    let colleague = world.client(Some("org_a"), Mode::Test).await.with("idempotency-key", "k");
    let (url, new) = (world.sink.url("/a"), json!({ "url": world.sink.url("/a"), "events": ["*"] }));
    let endpoint = owner.add_endpoint(&url, json!({})).await;
    assert_eq!(owner.add_endpoint(&url, json!({})).await, endpoint);
    let replayed = colleague.add_endpoint(&url, json!({})).await;
    assert_eq!((&replayed["id"], replayed.get("secret")), (&endpoint["id"], None));

    let (rotate, rotator) = (route(&endpoint) + "/rotate-secret", owner.with("idempotency-key", "r"));
    let rotated = rotator.post(&rotate, json!({ "overlap_seconds": 0 })).await;
    assert_eq!(rotator.post(&rotate, json!({ "overlap_seconds": 0 })).await, rotated);
    assert_eq!(owner.add_endpoint(&url, json!({})).await.get("secret"), None);

    world.shop.ok("DELETE", &route(&endpoint), "").await;
    assert_eq!(owner.refused("POST", "/v1/webhook-endpoints", new).await, "404 resource_missing id");
    assert_eq!(world.place.count("lacre_secrets").await, 0);
    assert_eq!(world.place.count("lacre_idempotency WHERE subject || detail LIKE '%whsec_%'").await, 0);
}

async fn an_encryption_key_seals_what_is_stored_and_can_be_rotated(place: Place) {
    let (readable, old, new) = (World::new(place).await, new_key(), new_key());
    let mut secrets = Vec::new();
    let mut add = async |world: &World, index: usize| {
        let (value, keyed) =
            (format!("valor-{index}-do-cabecalho"), world.shop.with("idempotency-key", &index.to_string()));
        let endpoint =
            keyed.add_endpoint(&world.sink.url(&format!("/{index}/")), json!({ "headers": { "X-Key": value } })).await;
        let rotated = world.shop.post(&(route(&endpoint) + "/rotate-secret"), json!({})).await;
        secrets.push([value, text(&endpoint["secret"]).to_owned(), text(&rotated["secret"]).to_owned()]);
    };
    for index in 0..30 {
        add(&readable, index).await;
    }
    assert!(readable.place.contents().contains("valor-0-do-cabecalho"));
    add(&readable.beside(sealed_by(&[&old])).await, 30).await;
    let is_sealed = |place: &Place| {
        let contents = place.contents();
        secrets.iter().flatten().all(|secret| !contents.contains(secret.trim_start_matches("whsec_")))
    };
    assert!(is_sealed(&readable.place));

    assert!(open(&readable.place, &[]).await.err().unwrap().contains("no --encryption-key"));
    assert!(open(&readable.place, &[&new]).await.err().unwrap().contains("another encryption key"));
    assert!(open(&readable.place, &[&"whsec_c2hvcnQ=".into()]).await.err().unwrap().contains("`lacre secret`"));
    Sender::open_for_keys(readable.place.location.as_str()).await.unwrap().keys().await.unwrap();
    open(&readable.place, &[&new, &old]).await.unwrap();
    assert!(open(&readable.place, &[&old]).await.is_err());

    let world = readable.beside(sealed_by(&[&new])).await;
    world.shop.publish("a.b").await;
    world.after(0).await;
    for (index, [value, signing @ ..]) in secrets.iter().enumerate() {
        let request = &world.sink.at(&format!("/{index}/"))[0];
        assert_eq!(request.headers["x-key"], value);
        for secret in signing {
            Webhook::new(secret).unwrap().verify(&request.body, &request.headers, world.sender.now()).unwrap();
        }
    }
    assert!(is_sealed(&world.place));
}

async fn a_rotation_that_is_cut_short_loses_no_secret(place: Place) {
    let (old, new) = (new_key(), new_key());
    let shop = open(&place, &[&old]).await.unwrap().operator(Mode::Test).acting_for("org_a").unwrap();
    shop.create_endpoint(NewEndpoint::new("https://a.test", ["*"])).await.unwrap();
    // More than one step's worth that is still readable, and then a row that ends the start as a kill would.
    let numbers = "WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 600) SELECT";
    place.execute(format!(
        r#"INSERT INTO lacre_endpoints (seq, id, organization, livemode, url, events, is_platform, status, created_at)
           {numbers} i, 'we_' || i, 'org_b', 0, '', '[]', 0, 'active', 0 FROM n;
           INSERT INTO lacre_secrets {numbers} i, NULL, CASE WHEN i < 600 THEN '{{"signing":[],"headers":[]}}' ELSE '' END FROM n"#
    )).await;
    assert!(open(&place, &[&new, &old]).await.is_err());
    assert_eq!(place.count("lacre_secrets WHERE sealed_by IS NOT NULL").await, 500);

    place.execute(r#"UPDATE lacre_secrets SET secrets = '{"signing":[],"headers":[]}' WHERE endpoint = 600"#).await;
    open(&place, &[&old, &new]).await.expect("each secret opens with one key or the other");
    open(&place, &[&old]).await.unwrap();
    assert_eq!(place.count("lacre_secrets WHERE sealed_by IS NOT NULL").await, 600);
}

async fn a_secret_that_cannot_be_opened_spends_no_retry(place: Place) {
    let world = World::with(place, sealed_by(&[&new_key()])).await;
    world.endpoint("/a").await;
    world.endpoint("/b").await;
    world
        .place
        .execute("UPDATE lacre_secrets SET secrets = (SELECT secrets FROM lacre_secrets WHERE endpoint = 1)")
        .await;
    let event = world.shop.publish("a.b").await;
    world.after(0).await;
    assert_eq!((world.summary(&event).await, world.sink.count("/b")), (vec!["delivered 200".into()], 0));
    assert!(world.metrics().await.contains("\nlacre_open_deliveries 1\n"));
}
