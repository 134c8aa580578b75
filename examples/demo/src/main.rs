//! `make demo`: the sender delivers to an Express and a Flask receiver, on loopback.
//!
//! Its arguments are the Python that has lacre and Flask, and the folder of the two receivers.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use lacre::Webhook;
use lacre_sender::{Actor, AttemptFilter, Event, Mode, NewEndpoint, Paging, Publication, Sender, Settings};
use serde_json::Value;

struct App {
    name: &'static str,
    port: u16,
    endpoint: String,
    secret: String,
    process: Option<Child>,
}

impl Drop for App {
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            _ = process.kill().and_then(|()| process.wait());
        }
    }
}

impl App {
    async fn register(shop: &Actor, name: &'static str, events: &str) -> Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let (endpoint, secret) = shop.create_endpoint(NewEndpoint::new(url(port), [events])).await?;
        Ok(Self { name, port, endpoint: endpoint.id, secret, process: None })
    }

    async fn start(&mut self, program: &str, script: &str) -> Result<()> {
        let mut command = Command::new(program);
        self.process =
            Some(command.arg(script).env("PORT", self.port.to_string()).env("WEBHOOK_SECRET", &self.secret).spawn()?);
        for _ in 0..400 {
            if TcpStream::connect(("127.0.0.1", self.port)).is_ok() {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        bail!("{} did not start", self.name)
    }

    /// Prints the latest attempt, which must have had this answer.
    async fn expect(&self, shop: &Actor, expected: Option<i64>) -> Result<()> {
        let filter = AttemptFilter { endpoint: Some(self.endpoint.clone()), event: None };
        let attempt =
            shop.attempts(&filter, &Paging::default()).await?.data.into_iter().next().context("no attempt")?;
        let answer = attempt.http_code.map(|code| format!("{code} {}", attempt.response.unwrap_or_default()));
        println!("   sender  | {}: {}", self.name, answer.or(attempt.failure.map(|(_, why)| why)).unwrap_or_default());
        ensure!(attempt.http_code == expected, "expected {expected:?}");
        Ok(())
    }

    /// Posts `body` under the signature that `event` had `age` ago, which must be refused.
    async fn attack(&self, event: &Event, age: Duration, body: &str) -> Result<()> {
        let signed = event.payload.as_deref().unwrap_or_default();
        let headers = Webhook::new(&self.secret)?.headers(&event.id, SystemTime::now() - age, signed)?;
        let request = reqwest::Client::builder().no_proxy().build()?.post(url(self.port)).headers(headers);
        let response = request.body(body.to_owned()).send().await?;
        let status = response.status().as_u16();
        println!("   forger  | {}: {status} {}", self.name, response.text().await?);
        ensure!(status == 401, "expected 401");
        Ok(())
    }
}

fn url(port: u16) -> String {
    format!("http://127.0.0.1:{port}/hooks")
}

async fn publish(shop: &Actor, event_type: &str) -> Result<Event> {
    let (_, sample) = lacre::catalogue::SAMPLES.iter().find(|(name, _)| *name == event_type).context("no sample")?;
    Ok(shop.publish(Publication::new(event_type, &serde_json::from_str::<Value>(sample)?["data"]["object"])?).await?)
}

async fn deliver_retries(sender: &Sender) -> Result<()> {
    tokio::time::sleep(Duration::from_millis(1200)).await;
    Ok(sender.run_until_idle().await?)
}

#[tokio::main]
async fn main() -> Result<()> {
    let [_, python, folder] = &std::env::args().collect::<Vec<_>>()[..] else { bail!("run it with `make demo`") };
    let scratch = tempfile::tempdir()?;
    let mut settings = Settings { retry: "9x1s".parse()?, ..Settings::default() };
    settings.addresses.allow_loopback = true;
    let sender = Sender::open(&*scratch.path().join("lacre.db").to_string_lossy(), settings).await?;
    let shop = sender.operator(Mode::Test).acting_for("org_demo")?;
    let (mut express, mut flask) =
        (App::register(&shop, "Express", "*").await?, App::register(&shop, "Flask", "payment.*").await?);
    express.start("node", &format!("{folder}/receiver.js")).await?;

    println!("\n1. A payment is published. Express is up, and Flask is down.");
    let payment = publish(&shop, "payment.intent.succeeded").await?;
    sender.run_until_idle().await?;
    express.expect(&shop, Some(200)).await?;
    flask.expect(&shop, None).await?;

    println!("\n2. Flask starts, and gets it on a retry.");
    flask.start(python, &format!("{folder}/receiver.py")).await?;
    deliver_retries(&sender).await?;
    flask.expect(&shop, Some(200)).await?;

    println!("\n3. It is sent again. The duplicate is acknowledged, and no handler runs.");
    for app in [&express, &flask] {
        shop.resend(&payment.id, &app.endpoint, None).await?;
        app.expect(&shop, Some(200)).await?;
    }

    println!("\n4. A handler fails. Its claim is released, so the retry runs.");
    publish(&shop, "invoice.paid").await?;
    sender.run_until_idle().await?;
    express.expect(&shop, Some(500)).await?;
    deliver_retries(&sender).await?;
    express.expect(&shop, Some(200)).await?;

    let body = String::from_utf8_lossy(payment.payload.as_deref().unwrap_or_default());
    let attacks = [
        ("5. The amount is tampered with.", 0, body.replace("15990", "1")),
        ("6. A stale request is replayed.", 3600, body.to_string()),
    ];
    for (title, age, body) in attacks {
        println!("\n{title}");
        for app in [&express, &flask] {
            app.attack(&payment, Duration::from_secs(age), &body).await?;
        }
    }
    ensure!(Command::new("node").arg(format!("{folder}/inbox.js")).status()?.success(), "the inbox's part failed");
    println!("\nEach event was handled once by each receiver that subscribes to it.");
    Ok(())
}
