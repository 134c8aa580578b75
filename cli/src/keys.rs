use anyhow::{Context, Result};
use clap::{ArgGroup, Subcommand};
use lacre::{UnixTime, unquote};
use lacre_sender::{Key, Mode, NewKey, Scope, Sender, parse_time, rfc3339};
use serde_json::{Value, json};

use crate::Terminal;

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
    /// A SQLite file, or a postgres:// URL
    #[arg(long, global = true, default_value = crate::serve::DEFAULT_DATABASE)]
    database: String,
}

#[derive(Subcommand)]
enum Action {
    /// Print a new key, which is not shown again
    #[command(group = ArgGroup::new("holder").required(true), after_help = "Example:\n  KEY=$(lacre keys create --operator)")]
    Create {
        /// It may publish, and act for any organization
        #[arg(long, group = "holder")]
        operator: bool,
        /// It sees only this organization's events and endpoints
        #[arg(long, group = "holder", value_name = "ID")]
        organization: Option<String>,
        /// For live data; else it is for test data
        #[arg(long)]
        live: bool,
        /// What it may do: full, read or, for an operator's key, publish
        #[arg(long, default_value = "full", value_parser = parse_scope)]
        scope: Scope,
        /// What it is for
        #[arg(long)]
        label: Option<String>,
        /// When it stops working, such as 2027-01-31T00:00:00Z
        #[arg(long, value_name = "TIME")]
        expires_at: Option<String>,
    },
    /// List the keys
    #[command(after_help = "Example:\n  lacre keys list --json")]
    List,
    /// Stop a key at once
    #[command(after_help = "Example:\n  lacre keys revoke key_Hs7Vd3PcY9uLj5Bw")]
    Revoke {
        /// Its id, or the key itself
        key: String,
    },
}

pub async fn run(options: Options, terminal: Terminal) -> Result<()> {
    let location = unquote(&options.database);
    let exists = location.contains("://") || std::path::Path::new(location).exists();
    anyhow::ensure!(
        exists || matches!(options.action, Action::Create { .. }),
        "there is no ledger at {location}. Check --database"
    );
    let sender = Sender::open_for_keys(options.database.as_str()).await?;
    match options.action {
        Action::Create { organization, live, scope, label, expires_at, .. } => {
            let expires_at = expires_at.map(|time| parse_time("--expires-at", unquote(&time))).transpose()?;
            let (holder, mode) = (organization.as_deref().map(unquote), if live { Mode::Live } else { Mode::Test });
            let (key, secret) = sender.create_key_with(holder, mode, NewKey { label, scope, expires_at }).await?;
            terminal.report(json!({ "id": key.id, "key": secret }), [secret]);
        }
        Action::List => {
            let keys = sender.keys().await?;
            let none =
                keys.is_empty().then(|| "There are no keys. `lacre keys create --operator` makes one.".to_owned());
            terminal.report(
                keys.iter().map(as_json).collect(),
                keys.iter().map(|key| as_line(key, sender.now())).chain(none),
            );
        }
        Action::Revoke { key } => {
            sender.revoke_key(unquote(&key)).await?;
            terminal.report(json!({ "ok": true }), ["Revoked.".to_owned()]);
        }
    }
    Ok(())
}

fn as_json(key: &Key) -> Value {
    json!({
        "id": key.id, "hint": key.hint, "organization": key.organization, "livemode": key.livemode,
        "created_at": rfc3339(key.created_at), "revoked_at": key.revoked_at.map(rfc3339),
        "scope": key.scope.as_str(), "label": key.label, "expires_at": key.expires_at.map(rfc3339),
    })
}

fn as_line(key: &Key, now: UnixTime) -> String {
    let state = match key.revoked_at {
        Some(_) => "revoked",
        None if key.works_at(now) => "active",
        None => "expired",
    };
    let (holder, label) =
        (key.organization.as_deref().unwrap_or("(operator)"), key.label.as_deref().unwrap_or_default());
    let (scope, created_at) = (key.scope.as_str(), rfc3339(key.created_at));
    format!("{}  {}  {state:7}  {scope:7}  {created_at}  {holder}  {label}", key.id, key.hint).trim_end().to_owned()
}

fn parse_scope(text: &str) -> Result<Scope> {
    Scope::parse(unquote(text)).context("give full, read or publish")
}
