//! Following the ledger with `ending_before` passes over no event.

use futures_util::future::join_all;
use lacre_sender::{EventFilter, Mode, Paging, Publication, Sender};
use serde_json::json;

use crate::world::{Place, World, real_time, text};

crate::on_both!(a_follower_sees_all_that_two_processes_publish);

/// Adds what is newer than the last id, oldest first.
async fn follow(sender: &Sender, seen: &mut Vec<String>) -> usize {
    let paging = Paging { limit: 100, ending_before: seen.last().cloned(), ..Paging::default() };
    let page = sender.operator(Mode::Test).events(&EventFilter::default(), &paging).await.unwrap();
    seen.extend(page.data.iter().rev().map(|event| event.id.clone()));
    page.data.len()
}

async fn a_follower_sees_all_that_two_processes_publish(place: Place) {
    let world = World::with(place, real_time).await;
    let other = world.beside(real_time).await;
    let mut seen = vec![text(&world.shop.publish("a.b").await["id"]).to_owned()];
    // Large events wait for their organization's share of a commit, and small ones overtake them.
    let publishers = [(&world, 400_000), (&other, 400_000), (&world, 1), (&other, 1)].map(|(world, bytes)| {
        let shop = world.sender.operator(Mode::Test).acting_for(&format!("org_{bytes}")).unwrap();
        let publication = Publication::new("a.b", &json!({ "text": "x".repeat(bytes) })).unwrap();
        tokio::spawn(async move {
            for _ in 0..if bytes == 1 { 40 } else { 2 } {
                join_all((0..5).map(|_| shop.publish(publication.clone()))).await;
            }
        })
    });
    loop {
        let is_over = publishers.iter().all(|publisher| publisher.is_finished());
        if follow(&world.sender, &mut seen).await == 0 && is_over {
            break;
        }
    }
    assert_eq!(seen.len(), 421);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL: `make test-services` runs it"]
async fn a_follower_waits_for_the_apps_open_transaction() {
    let world = World::new(Place::postgres().await).await;
    let shop = world.sender.operator(Mode::Test).acting_for("org_a").unwrap();
    let mut ids = vec![text(&world.shop.publish("a.b").await["id"]).to_owned()];
    let (mut seen, pool) = (ids.clone(), sqlx::PgPool::connect(&world.place.location).await.unwrap());
    let mut transaction = pool.begin().await.unwrap();
    for _ in 0..2 {
        world.move_clock(1);
        ids.push(shop.publish_in(&mut transaction, Publication::new("a.b", &json!({})).unwrap()).await.unwrap().id);
    }
    ids.push(text(&world.shop.publish("a.b").await["id"]).to_owned());
    let locks =
        "pg_locks JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory' AND datname = current_database()";
    assert_eq!((follow(&world.sender, &mut seen).await, world.place.count(locks).await), (0, 1));
    transaction.commit().await.unwrap();
    follow(&world.sender, &mut seen).await;
    assert_eq!(seen, ids);
}
