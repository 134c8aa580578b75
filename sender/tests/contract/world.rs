//! A sender with a database, a clock and a sink of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use lacre::UnixTime;
use lacre_sender::{Mode, Sender, Settings};
use serde_json::{Value, json};
use sqlx::Connection;

use crate::sink::{Sink, serve};

/// Makes each test run once on each database.
#[macro_export]
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test(flavor = "multi_thread")]
            async fn sqlite() {
                super::$test($crate::world::Place::sqlite()).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs PostgreSQL: `make test-services` runs it"]
            async fn postgres() {
                super::$test($crate::world::Place::postgres().await).await;
            }
        }
    )*};
}

/// An empty database.
pub struct Place {
    pub location: String,
    _folder: Option<tempfile::TempDir>,
}

impl Place {
    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { location: folder.path().join("lacre.db").display().to_string(), _folder: Some(folder) }
    }

    pub async fn postgres() -> Self {
        let (server, name) = (std::env::var("TEST_POSTGRES_URL").unwrap(), format!("ledger_{}", rand::random::<u64>()));
        let pool = sqlx::PgPool::connect(&server).await.unwrap();
        sqlx::query(sqlx::AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&pool).await.unwrap();
        Self { location: format!("{}/{name}", server.rsplit_once('/').unwrap().0), _folder: None }
    }

    /// The same database, for a second sender.
    pub fn at(other: &Self) -> Self {
        Self { location: other.location.clone(), _folder: None }
    }

    pub async fn execute(&self, statement: impl Into<String>) {
        let statement = sqlx::raw_sql(sqlx::AssertSqlSafe(statement.into()));
        if self.is_postgres() {
            statement.execute(&sqlx::PgPool::connect(&self.location).await.unwrap()).await.unwrap();
        } else {
            statement.execute(&sqlx::SqlitePool::connect(&self.location).await.unwrap()).await.unwrap();
        }
    }

    /// `rows` is a table, perhaps with a condition.
    pub async fn count(&self, rows: &str) -> i64 {
        let statement = sqlx::AssertSqlSafe(format!("SELECT count(*) FROM {rows}"));
        if self.is_postgres() {
            sqlx::query_scalar(statement)
                .fetch_one(&mut sqlx::PgConnection::connect(&self.location).await.unwrap())
                .await
                .unwrap()
        } else {
            sqlx::query_scalar(statement)
                .fetch_one(&mut sqlx::SqliteConnection::connect(&self.location).await.unwrap())
                .await
                .unwrap()
        }
    }

    pub fn is_postgres(&self) -> bool {
        self.location.starts_with("postgres:")
    }
}

pub struct World {
    pub sender: Sender,
    pub sink: Sink,
    /// The operator, acting for `org_a`.
    pub shop: Client,
    pub place: Place,
    clock: Arc<AtomicU64>,
}

impl World {
    pub async fn new(place: Place) -> Self {
        Self::with(place, |_| {}).await
    }

    pub async fn with(place: Place, change: impl FnOnce(&mut Settings)) -> Self {
        let clock = Arc::new(AtomicU64::new(UnixTime::from(SystemTime::now()).millis()));
        let reading = clock.clone();
        let mut settings = Settings {
            clock: Arc::new(move || UnixTime::from_millis(reading.load(Ordering::SeqCst))),
            // No test may ask a real resolver, or dial anything but its own servers.
            resolver: Arc::new(|_| Box::pin(async { Ok(Vec::new()) })),
            ..Settings::default()
        };
        settings.addresses.allow_loopback = true;
        change(&mut settings);
        let sender = Sender::open(place.location.as_str(), settings).await.unwrap();
        let key = sender.create_key(None, Mode::Test).await.unwrap();
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .unwrap();
        let url = serve(axum::Router::new().nest("/webhooks", sender.router())).await + "/webhooks";
        let shop = Client { http, url, headers: Vec::new() }
            .with("authorization", &format!("Bearer {key}"))
            .with("organization", "org_a");
        Self { sender, sink: Sink::start().await, shop, place, clock }
    }

    pub async fn client(&self, organization: Option<&str>, mode: Mode) -> Client {
        let key = self.sender.create_key(organization, mode).await.unwrap();
        Client { headers: Vec::new(), ..self.shop.clone() }.with("authorization", &format!("Bearer {key}"))
    }

    /// Moves the clock, and delivers all that is then due.
    pub async fn after(&self, seconds: u64) {
        self.clock.fetch_add(seconds * 1000, Ordering::SeqCst);
        self.sender.run_until_idle().await.unwrap();
    }

    pub fn time(&self) -> String {
        lacre_sender::rfc3339(self.sender.now())
    }

    /// An endpoint of `org_a` on the sink, for every type. Gives its path in the API.
    pub async fn endpoint(&self, path: &str) -> String {
        route(&self.shop.add_endpoint(&self.sink.url(path), json!({})).await)
    }

    /// Each delivery's status and code.
    pub async fn summary(&self, event: &Value) -> Vec<String> {
        let event = self.shop.get(&route(event)).await;
        let deliveries = event["webhook_deliveries"].as_array().unwrap();
        assert_eq!(
            event["pending_webhooks"],
            deliveries.iter().filter(|delivery| delivery["status"] == "failed").count()
        );
        deliveries.iter().map(|delivery| format!("{} {}", text(&delivery["status"]), delivery["http_code"])).collect()
    }
}

#[derive(Clone)]
pub struct Client {
    pub http: reqwest::Client,
    pub url: String,
    headers: Vec<(&'static str, String)>,
}

impl Client {
    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let kept = self.headers.iter().filter(|(other, _)| *other != name).cloned();
        Self { headers: kept.chain([(name, value.to_owned())]).collect(), ..self.clone() }
    }

    pub async fn send(&self, method: &str, path: &str, body: impl ToString) -> reqwest::Response {
        let request = self.http.request(method.parse().unwrap(), format!("{}{path}", self.url)).body(body.to_string());
        self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value)).send().await.unwrap()
    }

    pub async fn ok(&self, method: &str, path: &str, body: impl ToString) -> Value {
        let response = self.send(method, path, body).await;
        let (status, body) = (response.status(), response.text().await.unwrap());
        assert_eq!(status, 200, "{method} {path}: {body}");
        serde_json::from_str(&body).unwrap()
    }

    /// `status code param`.
    pub async fn refused(&self, method: &str, path: &str, body: impl ToString) -> String {
        let response = self.send(method, path, body).await;
        let (status, body) =
            (response.status().as_u16(), serde_json::from_slice::<Value>(&response.bytes().await.unwrap()).unwrap());
        format!("{status} {} {}", text(&body["error"]["code"]), text(&body["error"]["param"])).trim_end().to_owned()
    }

    pub async fn get(&self, path: &str) -> Value {
        self.ok("GET", path, "").await
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        self.ok("POST", path, body).await
    }

    /// One field of each item of a list.
    pub async fn list(&self, path: &str, field: &str) -> Vec<String> {
        self.get(path).await["data"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item.pointer(&format!("/{field}")).map_or("", text).to_owned())
            .collect()
    }

    pub async fn publish(&self, event_type: &str) -> Value {
        self.post(
            "/v1/events",
            json!({ "type": event_type, "data": { "object": { "id": "inv_1", "object": "invoice" } } }),
        )
        .await
    }

    pub async fn add_endpoint(&self, url: &str, mut fields: Value) -> Value {
        fields["url"] = url.into();
        fields.as_object_mut().unwrap().entry("events").or_insert(json!(["*"]));
        self.post("/v1/webhook-endpoints", fields).await
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// An event's or an endpoint's path in the API.
pub fn route(object: &Value) -> String {
    format!("/v1/{}s/{}", text(&object["object"]).replace('_', "-"), text(&object["id"]))
}

pub fn id_in(route: &str) -> &str {
    route.rsplit('/').next().unwrap()
}

pub async fn eventually(limit: Duration, holds: impl Fn() -> bool) {
    let waiting = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(limit, waiting).await.expect("it did not happen in time");
}
