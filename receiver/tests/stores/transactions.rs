//! An event's id commits with its handler's writes, or neither does.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::future::join_all;
use lacre::Code;
use lacre_receiver::testing::sample_event;
use lacre_receiver::{Delivery, Dialect, InboxOptions, MemoryStore, Outcome, Receiver, SqlStore, Tx};
use sqlx::{PgPool, Pool, Postgres, Sqlite, SqlitePool};

use crate::{builder, on_each_database};

const INSERT: &str = "INSERT INTO takings VALUES (1)";

fn event() -> String {
    sample_event("invoice.paid").unwrap().to_string()
}

async fn outcome(receiver: &Receiver, event: &str) -> Result<Outcome, Code> {
    receiver.dispatch(event.to_owned(), None).await.map_err(|error| error.code())
}

async fn create_takings<DB: Dialect>(pool: &Pool<DB>) {
    DB::script(&mut pool.acquire().await.unwrap(), "CREATE TABLE takings (amount integer)".into()).await.unwrap();
}

/// Fails unless the table has this many rows, in words that both databases read.
async fn assert_takings<DB: Dialect>(pool: &Pool<DB>, count: usize) {
    let check = format!(
        "CREATE TEMPORARY TABLE counted (found integer CHECK (found = {count})); \
         INSERT INTO counted SELECT count(*) FROM takings; DROP TABLE counted"
    );
    DB::script(&mut pool.acquire().await.unwrap(), check.into()).await.unwrap();
}

on_each_database!(
    a_handlers_own_transaction_decides,
    only_a_handler_that_returns_leaves_its_row,
    the_inbox_commits_each_event_once
);

async fn a_handlers_own_transaction_decides<DB: Dialect>(pool: Pool<DB>) {
    let runs = Arc::new(AtomicUsize::new(0));
    let handler = move |pool: Pool<DB>| {
        move |delivery: Delivery| {
            let (pool, run) = (pool.clone(), runs.fetch_add(1, Ordering::SeqCst));
            async move {
                let mut transaction = pool.begin().await?;
                delivery.complete(&mut transaction).await?;
                Ok(if run == 0 { transaction.rollback().await } else { transaction.commit().await }?)
            }
        }
    };
    let (receiver, event) = (builder(SqlStore::new(pool.clone())).on("*", handler(pool)).build().unwrap(), event());
    for expected in [Err(Code::HandlerFailed), Ok(Outcome::Handled), Ok(Outcome::Duplicate)] {
        assert_eq!(outcome(&receiver, &event).await, expected);
    }
}

async fn only_a_handler_that_returns_leaves_its_row<DB: Dialect>(pool: Pool<DB>) {
    create_takings(&pool).await;
    let runs = Arc::new(AtomicUsize::new(0));
    let handler = move |_, mut tx: Tx<DB>| {
        let run = runs.fetch_add(1, Ordering::SeqCst);
        async move {
            DB::script(&mut tx, INSERT.into()).await?;
            match run {
                0 => return Err("thrown".into()),
                1 => DB::script(&mut tx, "ROLLBACK".into()).await?,
                2 => tokio::time::sleep(Duration::from_secs(60)).await,
                _ => {}
            }
            Ok(())
        }
    };
    let builder = builder(SqlStore::new(pool.clone())).lease(Duration::from_secs(2));
    let (receiver, event) = (builder.on_transaction("*", handler).build().unwrap(), event());
    for _ in 0..3 {
        assert_eq!(outcome(&receiver, &event).await, Err(Code::HandlerFailed));
        assert_takings(&pool, 0).await;
    }
    // The abandoned transaction is rolled back in the background.
    tokio::time::sleep(Duration::from_millis(300)).await;
    let outcomes = join_all((0..30).map(|_| outcome(&receiver, &event))).await;
    assert_eq!(outcomes.iter().filter(|outcome| **outcome == Ok(Outcome::Handled)).count(), 1, "{outcomes:?}");
    assert_eq!(outcome(&receiver, &event).await, Ok(Outcome::Duplicate));
    assert_takings(&pool, 1).await;
}

async fn the_inbox_commits_each_event_once<DB: Dialect>(pool: Pool<DB>) {
    create_takings(&pool).await;
    let runs = Arc::new(AtomicUsize::new(0));
    let handler = move |_, mut tx: Tx<DB>| {
        let fails = runs.fetch_add(1, Ordering::SeqCst).is_multiple_of(5);
        async move {
            DB::script(&mut tx, INSERT.into()).await?;
            if fails { Err("thrown".into()) } else { Ok(()) }
        }
    };
    let options = InboxOptions { retry: Some("99x0s".into()), ..InboxOptions::default() };
    let receiver = builder(SqlStore::new(pool.clone())).inbox(options).on_transaction("*", handler).build().unwrap();
    join_all((0..40).map(async |_| assert_eq!(outcome(&receiver, &event()).await, Ok(Outcome::Queued)))).await;
    assert_eq!(receiver.drain(None).await.unwrap().done, 40);
    assert_takings(&pool, 40).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: `make test-services` runs it"]
async fn postgres_acknowledges_no_transaction_that_a_handler_broke() {
    let pool: PgPool = crate::postgres().await;
    create_takings(&pool).await;
    for mistake in ["SELECT 1 / 0", "COMMIT", "SELECT pg_terminate_backend(pg_backend_pid())"] {
        let handler = move |_, mut tx: Tx<Postgres>| async move {
            sqlx::raw_sql(INSERT).execute(&mut *tx).await?;
            _ = sqlx::raw_sql(mistake).execute(&mut *tx).await;
            Ok(())
        };
        let receiver = builder(SqlStore::new(pool.clone())).on_transaction("*", handler).build().unwrap();
        assert_eq!(outcome(&receiver, &event()).await, Err(Code::HandlerFailed), "{mistake}");
    }
    assert_takings(&pool, 0).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: `make test-services` runs it"]
async fn a_burst_of_slow_handlers_waits_for_the_pool() {
    let pool = crate::postgres().await;
    create_takings(&pool).await;
    let handler = async |_, mut tx: Tx<Postgres>| {
        tokio::time::sleep(Duration::from_secs(2)).await;
        Ok(sqlx::raw_sql(INSERT).execute(&mut *tx).await.map(drop)?)
    };
    let receiver = builder(SqlStore::new(pool.clone())).on_transaction("*", handler).build().unwrap();
    join_all((0..32).map(async |_| assert_eq!(outcome(&receiver, &event()).await, Ok(Outcome::Handled)))).await;
    assert_takings(&pool, 32).await;
}

#[tokio::test]
async fn a_store_that_cannot_lend_the_transaction_is_refused() {
    let refusal = |builder: lacre_receiver::Builder| {
        builder.on_transaction("*", async |_, _: Tx<Postgres>| Ok(())).build().err().unwrap().to_string()
    };
    assert!(refusal(builder(MemoryStore::default())).contains("needs a PostgreSQL or SQLite store"));
    assert!(refusal(builder(SqlStore::<Sqlite>::new(crate::sqlite().await.0))).contains("another database"));
}

#[tokio::test]
async fn a_transaction_on_another_database_is_named() {
    let connect = async || SqlitePool::connect("sqlite::memory:").await.unwrap();
    let receiver = builder(SqlStore::new(connect().await))
        .on("*", move |delivery: Delivery| async move { delivery.complete(&mut connect().await.begin().await?).await });
    let (told, heard) = std::sync::mpsc::channel();
    let receiver = receiver.on_error(move |failure| told.send(failure.error.to_string()).unwrap()).build().unwrap();
    outcome(&receiver, &event()).await.unwrap_err();
    assert!(heard.try_recv().unwrap().contains("on another database"));
}
