//! Reads and requeues an inbox, whichever language wrote it.

use anyhow::{Context, Result, anyhow, bail};
use clap::{ArgGroup, Subcommand};
use lacre::unquote;
use lacre_receiver::{BoxError, Entry, Filter, Inbox, Status, Store};
use lacre_sender::rfc3339;
use serde_json::{Value, json};

use crate::Terminal;
use crate::inbox_store::InboxStore;

const SHOWN_NAMESPACES: usize = 20;

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
    /// The app's SQLite file, or a postgres:// URL
    #[arg(long, global = true)]
    database: Option<String>,
    /// Needed if the database has several
    #[arg(long, global = true)]
    namespace: Option<String>,
}

#[derive(Subcommand)]
enum Action {
    /// List events, newest first
    #[command(after_help = "Example:\n  lacre inbox list --status failed --database app.db")]
    List {
        #[command(flatten)]
        choice: Choice,
        /// At most this many, up to 1000
        #[arg(long, default_value_t = 100)]
        limit: u64,
        /// Go on after the event with this id
        #[arg(long, value_name = "ID")]
        cursor: Option<String>,
    },
    /// Print an event, with its last error and its body
    #[command(after_help = "Example:\n  lacre inbox show evt_1 --database app.db")]
    Show { id: String },
    /// Queue one event again, or all the failed and unhandled ones that match
    #[command(
        group = ArgGroup::new("which").required(true).multiple(true).args(["id", "status", "event_type", "object"]),
        after_help = "Examples:\n  lacre inbox retry evt_1 --database app.db\n  lacre inbox retry --status failed --type 'invoice.*' --database app.db"
    )]
    Retry {
        id: Option<String>,
        #[command(flatten)]
        choice: Choice,
    },
}

#[derive(clap::Args)]
struct Choice {
    /// pending, done, failed or unhandled
    #[arg(long)]
    status: Option<Status>,
    /// One type, or a prefix such as 'invoice.*'
    #[arg(long = "type", value_name = "TYPE")]
    event_type: Option<String>,
    /// The id of the event's object
    #[arg(long, value_name = "ID")]
    object: Option<String>,
}

impl Choice {
    fn filter(&self) -> Filter<'_> {
        let (event_type, object) = (self.event_type.as_deref(), self.object.as_deref().map(unquote));
        Filter { status: self.status, event_type, object, ..Filter::default() }
    }
}

/// False if the event that was named could not be queued.
pub async fn run(options: Options, terminal: Terminal) -> Result<bool> {
    let database = options.database.context("--database or LACRE_DATABASE must name the inbox's database")?;
    let inbox = match InboxStore::open(&database, false).await? {
        InboxStore::Postgres(store) => find(&store, options.namespace.as_deref()).await?,
        InboxStore::Sqlite(store) => find(&store, options.namespace.as_deref()).await?,
    };
    match options.action {
        Action::List { choice, limit, cursor } => {
            let filter = Filter { limit: Some(limit), cursor: cursor.as_deref().map(unquote), ..choice.filter() };
            let entries = inbox.list(filter).await.map_err(unboxed)?;
            let note = match entries.last() {
                None => Some("No events match.".to_owned()),
                Some(last) => (entries.len() as u64 == limit).then(|| format!("For more, add --cursor {}", last.id)),
            };
            terminal.report(entries.iter().map(as_json).collect(), entries.iter().map(as_line).chain(note));
        }
        Action::Show { id } => {
            let entry = entry(&inbox, &id).await?;
            terminal.report(as_json(&entry), as_page(&entry));
        }
        Action::Retry { id, choice } => {
            let queued =
                inbox.retry(Filter { id: id.as_deref().map(unquote), ..choice.filter() }).await.map_err(unboxed)?;
            let refusal = match id {
                Some(id) if queued == 0 => Some(why_not_queued(&entry(&inbox, &id).await?)),
                _ => None,
            };
            let line = refusal.map_or_else(|| format!("Queued {queued}."), |reason| format!("Not queued: {reason}."));
            terminal.report(json!({ "ok": refusal.is_none(), "queued": queued }), [line]);
            return Ok(refusal.is_none());
        }
    }
    Ok(true)
}

/// A namespace that has no inbox is an error, since a typing mistake would look like an empty one.
async fn find(store: &dyn Store, namespace: Option<&str>) -> Result<Inbox> {
    let known = Inbox::new(store, "")?.namespaces().await.map_err(unboxed)?;
    let listed = known.iter().take(SHOWN_NAMESPACES).cloned().collect::<Vec<_>>().join(", ");
    let namespace = match (namespace.map(unquote), &known[..]) {
        (_, []) => bail!("this database has no inbox yet. Check --database"),
        (Some(namespace), _) if known.iter().any(|other| other == namespace) => namespace,
        (Some(namespace), _) => bail!("there is no inbox for the namespace {namespace}, only for: {listed}"),
        (None, [only]) => only,
        (None, _) => bail!("this database has {} inboxes. Pick one with --namespace: {listed}", known.len()),
    };
    Ok(Inbox::new(store, namespace)?)
}

async fn entry(inbox: &Inbox, id: &str) -> Result<Entry> {
    let mut found = inbox.list(Filter { id: Some(unquote(id)), ..Filter::default() }).await.map_err(unboxed)?;
    found.pop().with_context(|| format!("the inbox has no event {}", unquote(id)))
}

/// Keeps lacre's own errors whole, so that their code is reported.
pub fn unboxed(error: BoxError) -> anyhow::Error {
    error.downcast::<lacre::Error>().map_or_else(|other| anyhow!("{other}"), |error| (*error).into())
}

fn why_not_queued(entry: &Entry) -> &'static str {
    match entry.status {
        Status::Done => "it is done",
        _ if entry.body.is_none() => "its body has gone. Have the sender resend it",
        Status::Pending => "it is due already. Is a worker running?",
        _ => "it does not match the other flags",
    }
}

fn as_json(entry: &Entry) -> Value {
    json!({
        "id": entry.id, "type": entry.event_type, "object": entry.object, "status": entry.status.as_str(),
        "attempts": entry.attempts, "error": entry.error, "received_at": rfc3339(entry.received_at),
        "due_at": entry.due_at.map(rfc3339), "body": entry.body,
    })
}

fn as_line(entry: &Entry) -> String {
    let (status, object) = (entry.status.as_str(), entry.object.as_deref().unwrap_or("-"));
    let error = entry.error.as_deref().and_then(|error| error.lines().next()).unwrap_or_default();
    let line =
        format!("{}  {status:9}  {}  {}  {object}  {error}", rfc3339(entry.received_at), entry.id, entry.event_type);
    line.trim_end().to_owned()
}

fn as_page(entry: &Entry) -> Vec<String> {
    let fields = [
        ("id", Some(entry.id.clone())),
        ("type", Some(entry.event_type.clone())),
        ("object", entry.object.clone()),
        ("status", Some(entry.status.as_str().to_owned())),
        ("attempts", Some(entry.attempts.to_string())),
        ("received", Some(rfc3339(entry.received_at))),
        ("due", entry.due_at.map(rfc3339)),
        ("error", entry.error.clone()),
    ];
    let head: String = fields.into_iter().filter_map(|(name, value)| Some(format!("{name:9} {}\n", value?))).collect();
    let body =
        entry.body.as_deref().map_or("(The body was erased, or its retention ended.)".into(), lacre::indent_json);
    format!("{head}\n{body}").lines().map(String::from).collect()
}
