//! A sender with a database, a clock and a sink of its own.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use futures_util::future::try_join_all;
use lacre::UnixTime;
use lacre_sender::{Mode, Publication, Sender, Settings};
use serde_json::{Value, json};
use sqlx::Connection;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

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
        Self::named(other.location.clone())
    }

    pub fn named(location: String) -> Self {
        Self { location, _folder: None }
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
        self.number(&format!("SELECT count(*) FROM {rows}")).await
    }

    pub async fn number(&self, statement: &str) -> i64 {
        let statement = sqlx::AssertSqlSafe(statement);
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

    /// The file and its log, or a dump with its bytes as text.
    pub fn contents(&self) -> String {
        // Another process reads the file, since closing it here would drop this one's locks on it.
        let output = match self.is_postgres() {
            true => Command::new("pg_dump").env("PGOPTIONS", "-c bytea_output=escape").arg(&self.location).output(),
            false => Command::new("cat").args([self.location.clone(), format!("{}-wal", self.location)]).output(),
        };
        let output = output.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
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
        Self::on(place, clock, Sink::start().await, change).await
    }

    /// Another process, with the same database, clock and sink.
    pub async fn beside(&self, change: impl FnOnce(&mut Settings)) -> Self {
        Self::on(Place::at(&self.place), self.clock.clone(), self.sink.clone(), change).await
    }

    async fn on(place: Place, clock: Arc<AtomicU64>, sink: Sink, change: impl FnOnce(&mut Settings)) -> Self {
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
        Self { sender, sink, shop, place, clock }
    }

    pub async fn client(&self, organization: Option<&str>, mode: Mode) -> Client {
        let key = self.sender.create_key(organization, mode).await.unwrap();
        Client { headers: Vec::new(), ..self.shop.clone() }.with("authorization", &format!("Bearer {key}"))
    }

    /// Moves the clock, and delivers all that is then due.
    pub async fn after(&self, seconds: u64) {
        self.move_clock(seconds as i64);
        self.sender.run_until_idle().await.unwrap();
    }

    pub fn move_clock(&self, seconds: i64) {
        self.clock.fetch_add((seconds * 1000) as u64, Ordering::SeqCst);
    }

    pub async fn metrics(&self) -> String {
        self.shop.page("/metrics").await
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

    pub fn anonymous(&self) -> Self {
        Self { headers: Vec::new(), ..self.clone() }
    }

    /// A browser that has followed a portal link.
    pub async fn portal(&self, fields: Value) -> Self {
        let link = self.post("/v1/portal-links", fields).await;
        let entered = self.anonymous().send("POST", text(&link["url"]).strip_prefix(&self.url).unwrap(), "").await;
        self.anonymous().with("cookie", entered.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap())
    }

    pub async fn page(&self, path: &str) -> String {
        self.send("GET", path, "").await.error_for_status().unwrap().text().await.unwrap()
    }

    /// Posts these fields to a page, with the hidden ones that it has.
    pub async fn submit(&self, path: &str, fields: &str) {
        let page = self.page(path).await;
        let hidden = page.split(r#"type="hidden" name=""#).skip(1).map(|rest| rest.split('"').collect::<Vec<_>>());
        let form = hidden.fold(fields.to_owned(), |form, parts| format!("{}={}&{form}", parts[0], parts[2]));
        self.with("content-type", "application/x-www-form-urlencoded").send("POST", path, form).await;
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

pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn real_time(settings: &mut Settings) {
    settings.clock = Settings::default().clock;
}

pub fn start(sender: &Sender) -> (oneshot::Sender<()>, JoinHandle<()>) {
    let (sender, (stop, stopped)) = (sender.clone(), oneshot::channel());
    (stop, tokio::spawn(async move { sender.run(stopped).await }))
}

pub async fn publish_many(sender: &Sender, event_type: &str, count: usize) {
    let shop = sender.operator(Mode::Test).acting_for("org_a").unwrap();
    try_join_all((0..count).map(|_| shop.publish(Publication::new(event_type, &json!({})).unwrap()))).await.unwrap();
}
