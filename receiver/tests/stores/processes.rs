//! Transactional handlers in processes that race, or are killed. The test starts itself again as each of them.

use std::env;
use std::process::{self, Command, Stdio};

use futures_util::future::join_all;
use lacre::Code;
use lacre_receiver::testing::sample_event;
use lacre_receiver::{Delivery, Outcome, SqlStore, Tx};
use sqlx::postgres::PgConnectOptions;
use sqlx::{PgPool, Postgres};

const TEST: &str = "processes::a_race_or_a_kill_leaves_one_row_or_none";

fn die() {
    Command::new("kill").args(["-9", &process::id().to_string()]).status().unwrap();
}

/// Handles eight copies of one event at once, or dies on one side of the commit.
async fn act_as(role: String) {
    let server: PgConnectOptions = env::var("TEST_POSTGRES_URL").unwrap().parse().unwrap();
    let pool = PgPool::connect_with(server.database(&env::var("CHILD_DATABASE").unwrap())).await.unwrap();
    let dies_in_transaction = role == "die_in_transaction";
    let handler = move |delivery: Delivery, mut tx: Tx<Postgres>| async move {
        sqlx::query("INSERT INTO takings VALUES ($1)").bind(delivery.id()).execute(&mut *tx).await?;
        dies_in_transaction.then(die);
        Ok(())
    };
    let receiver = crate::builder(SqlStore::new(pool)).on_transaction("*", handler).build().unwrap();
    let mut event = sample_event("invoice.paid").unwrap();
    event["id"] = env::var("CHILD_EVENT").unwrap().into();
    for outcome in join_all((0..8).map(|_| receiver.dispatch(event.to_string(), None))).await {
        let outcome = outcome.map_err(|error| error.code());
        assert!(matches!(outcome, Ok(Outcome::Handled | Outcome::Duplicate) | Err(Code::InProgress)), "{outcome:?}");
    }
    (role == "die_after_commit").then(die);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: `make test-services` runs it"]
async fn a_race_or_a_kill_leaves_one_row_or_none() {
    if let Ok(role) = env::var("CHILD_ROLE") {
        return act_as(role).await;
    }
    let pool = crate::postgres().await;
    sqlx::query("CREATE TABLE takings (event text)").execute(&pool).await.unwrap();
    let database = pool.connect_options().get_database().unwrap().to_owned();
    let start = |role: &str, event: &str| {
        let variables = [("CHILD_ROLE", role), ("CHILD_EVENT", event), ("CHILD_DATABASE", &database)];
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--ignored", "--exact", TEST]).envs(variables).stdout(Stdio::null()).spawn().unwrap()
    };
    let rows = async |event: &str| -> i64 {
        sqlx::query_scalar("SELECT count(*) FROM takings WHERE event = $1").bind(event).fetch_one(&pool).await.unwrap()
    };
    for (death, rows_left) in [("die_in_transaction", 0), ("die_after_commit", 1)] {
        assert_eq!(start(death, death).wait().unwrap().code(), None);
        assert_eq!(rows(death).await, rows_left);
        for mut racer in [(); 4].map(|()| start("race", death)) {
            assert!(racer.wait().unwrap().success());
        }
        assert_eq!(rows(death).await, 1);
    }
}
