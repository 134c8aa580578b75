//! send INPUTS LACRE POSTGRES_URL [ROW…]: prints the sender's figures.
//!
//! A row through `lacre serve` names its database, as in `platform/sqlite`.

mod bystander;
mod library;
mod load;
mod pages;
mod served;
mod sink;
mod through_api;

use serde_json::json;

use crate::load::ARGUMENTS;
use crate::sink::Sink;

#[tokio::main]
async fn main() {
    rlimit::increase_nofile_limit(65_536).unwrap();
    let (sink, mut results) = (Sink::start().await, json!({}));
    for row in &ARGUMENTS[4..] {
        results[row] = match row.split('/').collect::<Vec<_>>()[..] {
            ["bare"] => load::bare_rate(&sink).await.into(),
            ["bystander", database] => bystander::measure_small(database, &sink).await,
            ["million", database] => bystander::measure_million(database, &sink).await,
            [row, database] => through_api::measure(row, database, &sink).await,
            _ => library::measure(row, &sink).await,
        };
    }
    println!("{results}");
}
