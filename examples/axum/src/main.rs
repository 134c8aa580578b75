//! WEBHOOK_SECRET=whsec_… cargo run

use std::env;

use lacre::Webhook;
use lacre::catalogue::PaymentIntent;
use lacre_receiver::{BoxError, Delivery, InboxOptions, Receiver, SqlStore, Tx};
use sqlx::{Sqlite, SqlitePool};

/// The row commits with the event's id, or neither does.
async fn take_payment(delivery: Delivery, mut tx: Tx<Sqlite>) -> Result<(), BoxError> {
    let payment: PaymentIntent = delivery.event()?.object()?;
    let insert = sqlx::query("INSERT INTO takings VALUES ($1, $2)").bind(&payment.id).bind(payment.amount_received);
    insert.execute(&mut *tx).await?;
    println!("paid {}", payment.id.unwrap_or_default());
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let pool = SqlitePool::connect("sqlite:shop.db?mode=rwc").await?;
    sqlx::query("CREATE TABLE IF NOT EXISTS takings (payment TEXT, centavos INTEGER)").execute(&pool).await?;
    let receiver = Receiver::builder(Webhook::new(&env::var("WEBHOOK_SECRET")?)?, SqlStore::new(pool))
        .namespace("shop")
        .expect_livemode(env::var("WEBHOOK_MODE").as_deref() != Ok("test"))
        .inbox(InboxOptions::default())
        .on_transaction("payment.intent.succeeded", take_payment)
        .on_error(|failure| eprintln!("{}", failure.error))
        .build()?;

    let port = env::var("PORT").map_or(Ok(3000), |port| port.parse())?;
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    let app = axum::Router::new().route("/hooks", receiver.clone().axum());
    tokio::select! {
        served = axum::serve(listener, app) => Ok(served?),
        worked = receiver.work(async { _ = tokio::signal::ctrl_c().await }) => worked,
    }
}
