//! The contract of a store, on each one.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use lacre::receive::{Claim, Lease, Operation, Signal};
use lacre::{Code, Webhook};
use lacre_receiver::testing::sample_event;
use lacre_receiver::{Delivery, Dialect, MemoryStore, Outcome, Receiver, SqlStore, Store};
use sqlx::{PgPool, Pool, SqlitePool};

const RETENTION: Duration = Duration::from_millis(1500);

/// Runs the script that every language's stores must pass.
async fn keeps_the_contract(store: impl Store) {
    let script: serde_json::Value = serde_json::from_str(include_str!("../../tests/vectors/store.json")).unwrap();
    let run_id = fastrand::u64(..);
    for (name, steps) in script["cases"].as_object().unwrap() {
        for step in steps.as_array().unwrap().iter().map(|step| step.as_str().unwrap()) {
            let words: Vec<&str> = step.split(' ').collect();
            if words[0] == "wait" {
                tokio::time::sleep(Duration::from_millis(words[1].parse().unwrap())).await;
                continue;
            }
            let (operation, _) = Operation::ALL.iter().find(|(_, name)| *name == words[0]).unwrap();
            let (holder, namespace) = words[1].split_once('@').unwrap_or((words[1], ""));
            let claim = Claim { namespace: &format!("{run_id}{namespace}"), id: name, token: holder };
            let lease = Lease::from_seconds(Some(words[2].parse::<f64>().unwrap() / 1000.0)).unwrap_or_default();
            let answer: Signal = store.run(*operation, claim, lease).await.unwrap();
            assert!(words.get(3).is_none_or(|expected| answer.as_str() == *expected), "{name}: {step} gave {answer:?}");
        }
    }
}

async fn commits_with_the_handler_or_not_at_all<DB: Dialect>(pool: Pool<DB>) {
    let runs = Arc::new(AtomicUsize::new(0));
    let (handler_pool, handler_runs) = (pool.clone(), runs.clone());
    let receiver = Receiver::builder(Webhook::new("whsec_c2VsbyBkZSBjZXJh").unwrap(), SqlStore::new(pool))
        .namespace("rust")
        .on("*", move |delivery: Delivery| {
            let (pool, run) = (handler_pool.clone(), handler_runs.fetch_add(1, Ordering::SeqCst));
            async move {
                let mut transaction = pool.begin().await?;
                delivery.complete(&mut transaction).await?;
                Ok(if run == 0 { transaction.rollback().await } else { transaction.commit().await }?)
            }
        })
        .build()
        .unwrap();
    let event = sample_event("invoice.paid").unwrap().to_string();
    let mut outcomes = Vec::new();
    for _ in 0..3 {
        outcomes.push(receiver.dispatch(event.clone(), None).await.map_err(|error| error.code()));
    }
    assert_eq!(outcomes, [Err(Code::HandlerFailed), Ok(Outcome::Handled), Ok(Outcome::Duplicate)]);
    assert_eq!(runs.load(Ordering::SeqCst), 2);
}

#[tokio::test]
async fn memory() {
    keeps_the_contract(MemoryStore::new(100, RETENTION).unwrap()).await;
}

#[tokio::test]
async fn sqlite() {
    let folder = tempfile::tempdir().unwrap();
    let pool = SqlitePool::connect(&format!("sqlite:{}/claims.db?mode=rwc", folder.path().display())).await.unwrap();
    let claim = Claim { namespace: "a", id: "a", token: "a" };
    assert!(
        SqlStore::new(pool.clone())
            .without_creating_table()
            .run(Operation::Claim, claim, Lease::default())
            .await
            .is_err()
    );
    keeps_the_contract(SqlStore::new(pool.clone()).retention(RETENTION).unwrap()).await;
    commits_with_the_handler_or_not_at_all(pool).await;
}

#[tokio::test]
async fn a_transaction_on_another_database_is_named() {
    let connect = async || SqlitePool::connect("sqlite::memory:").await.unwrap();
    let receiver = Receiver::builder(Webhook::new("whsec_c2VsbyBkZSBjZXJh").unwrap(), SqlStore::new(connect().await))
        .namespace("rust")
        .on("*", move |delivery: Delivery| async move { delivery.complete(&mut connect().await.begin().await?).await });
    let (told, heard) = std::sync::mpsc::channel();
    let receiver = receiver.on_error(move |failure| told.send(failure.error.to_string()).unwrap()).build().unwrap();
    receiver.dispatch(sample_event("invoice.paid").unwrap().to_string(), None).await.unwrap_err();
    assert!(heard.try_recv().unwrap().contains("on another database"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: `make test-services` runs it"]
async fn postgres() {
    let pool = PgPool::connect(&std::env::var("TEST_POSTGRES_URL").unwrap()).await.unwrap();
    keeps_the_contract(SqlStore::new(pool.clone()).retention(RETENTION).unwrap()).await;
    commits_with_the_handler_or_not_at_all(pool).await;
}
