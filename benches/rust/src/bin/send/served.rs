//! `lacre serve`, and a client of it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use http::Method;
use serde_json::{Value, json};
use sqlx::{Connection, Row};

use crate::load::{ARGUMENTS, CLIENT, object_of_size};

/// An empty database, gone when this is.
pub struct Place {
    pub location: String,
    pub folder: tempfile::TempDir,
}

impl Place {
    pub async fn new(database: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        if database == "sqlite" {
            return Self { location: folder.path().join("lacre.db").display().to_string(), folder };
        }
        let mut server = sqlx::PgConnection::connect(&ARGUMENTS[3]).await.unwrap();
        for statement in ["DROP DATABASE IF EXISTS bench WITH (FORCE)", "CREATE DATABASE bench"] {
            sqlx::raw_sql(statement).execute(&mut server).await.unwrap();
        }
        Self { location: format!("{}/bench", ARGUMENTS[3].rsplit_once('/').unwrap().0), folder }
    }

    pub fn is_sqlite(&self) -> bool {
        !self.location.starts_with("postgres")
    }

    /// Runs statements, and gives the number that the last one returns.
    pub async fn run(&self, script: String) -> i64 {
        let script = sqlx::raw_sql(sqlx::AssertSqlSafe(script));
        if self.is_sqlite() {
            let mut connection = sqlx::SqliteConnection::connect(&self.location).await.unwrap();
            script.fetch_all(&mut connection).await.unwrap().last().unwrap().get(0)
        } else {
            let mut connection = sqlx::PgConnection::connect(&self.location).await.unwrap();
            script.fetch_all(&mut connection).await.unwrap().last().unwrap().get(0)
        }
    }

    /// Writes old events of `org_big` straight into the ledger, each with a failed attempt at its endpoint and a retry far off.
    pub async fn seed(&self, count: usize) {
        let numbers = format!("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})");
        let columns = "seq, id, organization, livemode, created_at, type, object_type, object_id";
        let event = "i, 'evt_' || (1000000000000000 + i), 'org_big', 0, 1700000000000 + i, 'invoice.t' || (i % 20), 'invoice', 'inv_' || i";
        let payload = object_of_size(600);
        let events = match self.is_sqlite() {
            true => format!(
                "INSERT INTO lacre_events ({columns}, is_listed) {numbers} SELECT {event}, 1 FROM n;
                 INSERT INTO lacre_payloads SELECT seq, CAST('{payload}' AS BLOB) FROM lacre_events;
                 UPDATE lacre_numbers SET last = {count}, listed = {count} WHERE name <> 'endpoints'"
            ),
            false => format!(
                "INSERT INTO lacre_events ({columns}, payload) {numbers} SELECT {event}, '{payload}' FROM n;
                 SELECT setval('lacre_events_seq_seq', {count}), setval('lacre_attempts_seq_seq', {count})"
            ),
        };
        let rest = if self.is_sqlite() { "" } else { "ANALYZE; CHECKPOINT;" };
        self.run(format!(
            "{events};
             INSERT INTO lacre_deliveries (event, endpoint, owner, livemode, is_foreign, created_at, status, due_at, tries, attempted_at)
               SELECT e.seq, p.seq, 'org_big', 0, 0, e.created_at, 'failed', 9000000000000 + e.seq, 1, e.created_at
               FROM lacre_endpoints p CROSS JOIN lacre_events e WHERE p.organization = 'org_big';
             INSERT INTO lacre_attempts (seq, event, tag, endpoint, owner, livemode, attempted_at, duration, is_success)
               SELECT event, event, 'seeded', endpoint, owner, 0, created_at, 1, 0 FROM lacre_deliveries;
             {rest} SELECT count(*) FROM lacre_keys"
        ))
        .await;
    }

    /// Has each seeded event delivered to the endpoint of `org_platform`.
    pub async fn seed_platform(&self) {
        let rest = if self.is_sqlite() { "" } else { "ANALYZE; CHECKPOINT;" };
        self.run(
            format!("INSERT INTO lacre_deliveries (event, endpoint, owner, livemode, is_foreign, created_at, status, tries, attempted_at)
               SELECT e.seq, p.seq, 'org_platform', 0, 1, e.created_at, 'delivered', 1, e.created_at
               FROM lacre_endpoints p CROSS JOIN lacre_events e WHERE p.organization = 'org_platform';
             {rest} SELECT count(*) FROM lacre_keys"),
        )
        .await;
    }

    fn lacre(&self, arguments: &str) -> Command {
        let mut command = Command::new(&ARGUMENTS[2]);
        command.args(arguments.split_whitespace()).env("LACRE_DATABASE", &self.location);
        command
    }

    pub fn serve(&self, flags: &str) -> Served {
        let key = String::from_utf8(self.lacre("keys create --operator").output().unwrap().stdout).unwrap();
        let mut serve = self.lacre(&format!("serve --listen 0 --allow-loopback {flags}"));
        let mut process = serve.stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let address = log.find_map(|line| line.strip_prefix("Listening on ").map(Arc::from)).unwrap();
        std::thread::spawn(|| log.filter(|line| line.contains("ERROR")).for_each(|line| eprintln!("{line}")));
        Served { process, api: Api { address, key: key.trim().into(), client: CLIENT.clone(), cookie: None } }
    }
}

pub struct Served {
    process: Child,
    pub api: Api,
}

impl Served {
    pub fn peak_mib(&self) -> Option<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).ok()?;
        let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
        Some(kib.trim_end_matches("kB").trim().parse::<f64>().ok()? / 1024.0)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

/// An operator's client. With an empty organization, it reads them all.
#[derive(Clone)]
pub struct Api {
    address: Arc<str>,
    key: Arc<str>,
    client: reqwest::Client,
    /// For the dashboard.
    cookie: Option<String>,
}

impl Api {
    /// With connections of its own. It follows no redirect.
    pub fn apart(&self) -> Self {
        let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        Self { client: client.build().unwrap(), ..self.clone() }
    }

    /// Also has a session in the dashboard, as that organization.
    pub async fn signed_in(&self, organization: &str) -> Self {
        let key = match organization {
            "" => self.key.to_string(),
            _ => self.post(organization, "/v1/keys", json!({})).await["secret"].as_str().unwrap().to_owned(),
        };
        let visitor = self.apart();
        let entered = visitor.request(Method::POST, "", "/sign-in").body(format!("key={key}")).send().await.unwrap();
        let cookie = entered.headers()["set-cookie"].to_str().unwrap().split(';').next().map(str::to_owned);
        Self { cookie, ..visitor }
    }

    pub async fn is_healthy(&self) -> bool {
        self.request(Method::GET, "", "/healthz").send().await.unwrap().status() == 200
    }

    pub fn call(
        &self,
        method: Method,
        organization: &str,
        path: &str,
        body: String,
    ) -> impl Future<Output = axum::body::Bytes> + use<> {
        let request = self.request(method, organization, path).body(body);
        async { request.send().await.unwrap().error_for_status().unwrap().bytes().await.unwrap() }
    }

    /// Also ends, with no panic, when a slow page is cut off at its time limit.
    pub async fn list(&self, organization: &str, path: &str) {
        let response = self.request(Method::GET, organization, path).send().await.unwrap();
        assert!(matches!(response.status().as_u16(), 200 | 503), "{path}: {}", response.status());
        response.bytes().await.unwrap();
    }

    fn request(&self, method: Method, organization: &str, path: &str) -> reqwest::RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.address)).bearer_auth(&self.key);
        let request = self.cookie.iter().fold(request, |request, cookie| request.header("cookie", cookie));
        if organization.is_empty() { request } else { request.header("organization", organization) }
    }

    pub async fn post(&self, organization: &str, path: &str, body: Value) -> Value {
        serde_json::from_slice(&self.call(Method::POST, organization, path, body.to_string()).await).unwrap()
    }

    /// Gives its path in the API.
    pub async fn add_endpoint(&self, organization: &str, url: &str) -> String {
        let endpoint = self.post(organization, "/v1/webhook-endpoints", json!({ "url": url, "events": ["*"] })).await;
        format!("/v1/webhook-endpoints/{}", endpoint["id"].as_str().unwrap())
    }

    pub fn publish(&self, organization: &str, object: &str) -> impl Future<Output = axum::body::Bytes> + use<> {
        let event = format!(r#"{{"type":"invoice.paid","data":{{"object":{object}}}}}"#);
        self.call(Method::POST, organization, "/v1/events", event)
    }
}
