use anyhow::Result;
use clap::{ArgGroup, Subcommand};
use lacre::unquote;
use lacre_sender::{Key, Mode, Sender, Settings, rfc3339};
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
    let sender = Sender::open(options.database.as_str(), Settings::default()).await?;
    match options.action {
        Action::Create { organization, live, .. } => {
            let key = sender
                .create_key(organization.as_deref().map(unquote), if live { Mode::Live } else { Mode::Test })
                .await?;
            terminal.report(json!({ "key": key }), [key]);
        }
        Action::List => {
            let keys = sender.keys().await?;
            let none =
                keys.is_empty().then(|| "There are no keys. `lacre keys create --operator` makes one.".to_owned());
            terminal.report(keys.iter().map(as_json).collect(), keys.iter().map(as_line).chain(none));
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
    })
}

fn as_line(key: &Key) -> String {
    let (state, holder) = (
        if key.revoked_at.is_some() { "revoked" } else { "active " },
        key.organization.as_deref().unwrap_or("(operator)"),
    );
    format!("{}  {}  {state}  {}  {holder}", key.id, key.hint, rfc3339(key.created_at))
}
