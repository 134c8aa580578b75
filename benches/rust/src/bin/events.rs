//! events (requests | inbox): prints the rates of whole events in Rust, each with one business row.

use std::time::{Instant, SystemTime};

use futures_util::{StreamExt, stream};
use http::HeaderMap;
use lacre::Webhook;
use lacre_receiver::{BoxError, Builder, Delivery, InboxOptions, Outcome, Receiver, SqlStore, Tx};
use serde_json::{Value, json};
use sqlx::postgres::PgPoolOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions};
use sqlx::{Postgres, Sqlite};

const SECRET: &str = "whsec_c2VsbyBkZSBjZXJhIHZlcm1lbGhhIDE3ODk=";
const TABLES: &str = "CREATE TABLE IF NOT EXISTS seen (id text PRIMARY KEY); \
                      CREATE TABLE IF NOT EXISTS takings (invoice text, centavos bigint)";
const TAKE: &str = "INSERT INTO takings VALUES ($1, $2)";
const OBJECTS: u32 = 2000;

type Request = (String, HeaderMap);

/// About 0.6 KB each, with times a second apart.
fn requests(count: u32) -> Vec<Request> {
    let (webhook, run) = (Webhook::new(SECRET).unwrap(), rand::random::<u32>());
    let request = |index: u32| {
        let (id, second) = (format!("evt_{:024x}", rand::random::<u128>() >> 32), index / OBJECTS);
        let invoice = format!("inv_{run:x}_{}", index % OBJECTS);
        let object =
            json!({ "id": invoice, "amount_paid": index, "description": "Plano Essencial, mensal. ".repeat(16) });
        let created_at = format!("2026-01-01T00:00:{second:02}Z");
        let body = json!({ "id": id, "object": "event", "type": "invoice.paid", "created_at": created_at, "livemode": true, "data": { "object": object } });
        let headers = webhook.headers(&id, SystemTime::now(), body.to_string()).unwrap();
        (body.to_string(), headers)
    };
    (0..count).map(request).collect()
}

async fn rate(count: u32, at_once: usize, run: impl AsyncFn(Request)) -> f64 {
    let (requests, start) = (requests(count), Instant::now());
    stream::iter(requests).for_each_concurrent(at_once, |request| run(request)).await;
    f64::from(count) / start.elapsed().as_secs_f64()
}

async fn post(receiver: &Receiver, (body, headers): Request, expected: Outcome) {
    assert_eq!(receiver.handle(body, &headers).await.outcome, expected);
}

/// A macro, since sqlx's queries are generic over their database only with a page of bounds.
macro_rules! rows {
    ($name:literal, $database:ty, $pool:expr, $loads:expr, $costs:expr) => {{
        let (pool, mut rows) = ($pool, Vec::new());
        sqlx::raw_sql(TABLES).execute(&pool).await?;
        let take = |event: &Value| {
            let invoice = &event["data"]["object"];
            sqlx::query(TAKE).bind(invoice["id"].as_str().map(String::from)).bind(invoice["amount_paid"].as_i64())
        };
        let builder = || Receiver::builder(Webhook::new(SECRET).unwrap(), SqlStore::new(pool.clone())).namespace("rust");
        let in_transaction = |builder: Builder| {
            builder.on_transaction("invoice.paid", move |delivery: Delivery, mut tx: Tx<$database>| async move {
                Ok(take(&delivery.json()?).execute(&mut *tx).await.map(drop)?)
            })
        };

        if std::env::args().any(|argument| argument == "inbox") {
            let (own, inbox) = (pool.clone(), || builder().inbox(InboxOptions::default()));
            let plain = inbox().on("invoice.paid", move |delivery: Delivery| {
                let pool = own.clone();
                async move { Ok(take(&delivery.json()?).execute(&pool).await.map(drop)?) }
            });
            let (mut intake, mut drains) = (Vec::new(), [Vec::new(), Vec::new()]);
            let receivers = [plain.build()?, in_transaction(inbox()).build()?];
            for (index, receiver) in receivers.iter().enumerate().cycle().take(6) {
                intake.push(rate(2 * OBJECTS, 64, async |request| post(receiver, request, Outcome::Queued).await).await);
                let start = Instant::now();
                assert_eq!(receiver.drain(None).await?.done, u64::from(2 * OBJECTS));
                drains[index].push(f64::from(2 * OBJECTS) / start.elapsed().as_secs_f64());
            }
            let labels = ["intake, 64 at once", "drain, one insert each", "drain, `on_transaction`"];
            for (label, rates) in labels.into_iter().zip([intake].into_iter().chain(drains)) {
                rows.push(json!({ "label": format!("Rust, {}: {label}", $name), "rates": rates }));
            }
        } else {
            let own = pool.clone();
            let leased = builder().on("invoice.paid", move |delivery: Delivery| {
                let pool = own.clone();
                async move {
                    let mut transaction = pool.begin().await?;
                    take(&delivery.json()?).execute(&mut *transaction).await?;
                    delivery.complete(&mut transaction).await?;
                    Ok(transaction.commit().await?)
                }
            });
            let (receivers, peer) = ([in_transaction(builder()).build()?, leased.build()?], standardwebhooks::Webhook::new(SECRET)?);
            let by_hand = async |(body, headers): Request| {
                peer.verify(body.as_bytes(), &headers).unwrap();
                let (event, mut transaction): (Value, _) = (serde_json::from_str(&body).unwrap(), pool.begin().await.unwrap());
                let seen = sqlx::query("INSERT INTO seen VALUES ($1) ON CONFLICT DO NOTHING").bind(event["id"].as_str());
                if seen.execute(&mut *transaction).await.unwrap().rows_affected() > 0 {
                    take(&event).execute(&mut *transaction).await.unwrap();
                }
                transaction.commit().await.unwrap();
            };
            for (load, at_once) in $loads {
                let (mut theirs, mut ours) = (Vec::new(), [Vec::new(), Vec::new()]);
                for _ in 0..12 {
                    theirs.push(rate(160, at_once, &by_hand).await);
                    for (receiver, rates) in receivers.iter().zip(&mut ours) {
                        rates.push(rate(160, at_once, async |request| post(receiver, request, Outcome::Handled).await).await);
                    }
                }
                // The first rounds are the warm-up.
                for ((path, cost), rates) in ["`on_transaction`", "lease and `complete`"].into_iter().zip($costs).zip(ours) {
                    let label = format!("Rust, {}, {path}: {load}", $name);
                    rows.push(json!({ "label": label, "rates": rates[3..], "theirs": theirs[3..], "cost": cost }));
                }
            }
        }
        rows
    }};
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let postgres = PgPoolOptions::new().max_connections(16).connect(&std::env::var("TEST_POSTGRES_URL")?).await?;
    let folder = tempfile::tempdir()?;
    let file = SqliteConnectOptions::new().filename(folder.path().join("app.db")).create_if_missing(true);
    let sqlite =
        SqlitePoolOptions::new().max_connections(1).connect_with(file.journal_mode(SqliteJournalMode::Wal)).await?;

    let loads = [("one at a time", 1), ("16 at once", 16)];
    let mut rows = rows!("PostgreSQL", Postgres, postgres, loads, ["4 trips, 1 commit", "6 trips, 2 commits"]);
    rows.extend(rows!("SQLite", Sqlite, sqlite, [loads[0]], ["1 commit", "2 commits"]));
    println!("{}", Value::from(rows));
    Ok(())
}
