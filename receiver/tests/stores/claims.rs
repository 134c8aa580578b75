//! The contract of a store of claims, and where its table lives.

use std::time::Duration;

use futures_util::future::join_all;
use lacre::receive::{Claim, Lease, Operation, Signal};
use lacre_receiver::{Dialect, MemoryStore, SqlStore, Store};
use serde_json::Value;
use sqlx::Pool;

use crate::on_each_database;

const RETENTION: Duration = Duration::from_millis(1500);
const CLAIM: Claim = Claim { namespace: "a", id: "a", token: "a" };

/// Runs a group of the cases that every language's stores must pass. `enlist` says whether to commit.
async fn run_cases(group: &str, store: &impl Store, enlist: impl AsyncFn(Claim<'_>, bool) -> &'static str) {
    let script: Value = serde_json::from_str(include_str!("../../../tests/vectors/store.json")).unwrap();
    for (name, steps) in script[group].as_object().unwrap() {
        for step in steps.as_array().unwrap().iter().map(|step| step.as_str().unwrap()) {
            let words: Vec<&str> = step.split(' ').collect();
            if words[0] == "wait" {
                tokio::time::sleep(Duration::from_millis(words[1].parse().unwrap())).await;
                continue;
            }
            let (holder, namespace) = words[1].split_once('@').unwrap_or((words[1], "rust"));
            let claim = Claim { namespace, id: name, token: holder };
            let lease = Lease::from_seconds(Some(words[2].parse::<f64>().unwrap() / 1000.0)).unwrap_or_default();
            let answer = match Operation::ALL.iter().find(|(_, name)| *name == words[0]) {
                Some((operation, _)) => store.run(*operation, claim, lease).await.unwrap().as_str(),
                None => enlist(claim, words[0] == "enlist").await,
            };
            assert!(words.get(3).is_none_or(|expected| answer == *expected), "{name}: {step} gave {answer}");
        }
    }
}

#[tokio::test]
async fn memory_keeps_the_contract() {
    run_cases("cases", &MemoryStore::new(100, RETENTION).unwrap(), async |_, _| unreachable!()).await;
}

on_each_database!(keeps_the_contract, makes_its_table_once_and_only_if_allowed);

async fn keeps_the_contract<DB: Dialect>(pool: Pool<DB>) {
    let store = SqlStore::new(pool.clone()).retention(RETENTION).unwrap();
    let enlist = async |claim: Claim<'_>, commits| {
        let mut transaction = pool.begin().await.unwrap();
        if let Err(error) = store.enlist(&mut transaction, claim).await {
            return error.downcast::<lacre::Error>().unwrap().code().as_str();
        }
        if commits { transaction.commit().await } else { transaction.rollback().await }.unwrap();
        "done"
    };
    run_cases("cases", &store, enlist).await;
    run_cases("sql_cases", &store, enlist).await;
}

async fn makes_its_table_once_and_only_if_allowed<DB: Dialect>(pool: Pool<DB>) {
    let claim = async |store: &SqlStore<DB>| store.run(Operation::Claim, CLAIM, Lease::default()).await;
    assert!(claim(&SqlStore::new(pool.clone()).without_creating_table()).await.is_err());

    let store = SqlStore::new(pool.clone());
    assert!(join_all((0..8).map(|_| claim(&store))).await.iter().all(Result::is_ok));
    let drop = if DB::NAME == "SQLite" { "DROP TABLE lacre_claims" } else { "DROP SCHEMA lacre_data CASCADE" };
    DB::script(&mut pool.acquire().await.unwrap(), drop.into()).await.unwrap();
    assert!(claim(&store).await.unwrap_err().to_string().contains("was dropped while this process ran"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: `make test-services` runs it"]
async fn ids_move_to_their_own_schema_under_a_store_that_may_not_move_them() {
    let pool = crate::postgres().await;
    sqlx::raw_sql(sqlx::AssertSqlSafe(lacre::receive::POSTGRES.schema())).execute(&pool).await.unwrap();
    let (fixed, moving) = (SqlStore::new(pool.clone()).without_creating_table(), SqlStore::new(pool.clone()));
    assert_eq!(fixed.run(Operation::Complete, CLAIM, Lease::default()).await.unwrap(), Signal::Done);
    for store in [moving, fixed] {
        assert_eq!(store.run(Operation::Claim, CLAIM, Lease::default()).await.unwrap(), Signal::Done);
    }
    let moved: i64 = sqlx::query_scalar("SELECT count(*) FROM lacre_data.lacre_claims").fetch_one(&pool).await.unwrap();
    assert_eq!(moved, 1);
}
