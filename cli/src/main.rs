//! The `lacre` command.

mod backup;
mod check;
mod events_api;
mod feed;
mod forward;
mod inbox;
mod inbox_store;
mod input;
mod keys;
mod listen;
mod post;
mod redact;
mod relay;
mod sample;
mod serve;
mod sign;
mod terminal;
mod trigger;
mod verify;

use std::process::ExitCode;

use anyhow::Result;
use clap::builder::BoolishValueParser;
use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};
use serde_json::json;

use crate::redact::redact;
use crate::terminal::{Terminal, complain, say};

/// Send, inspect and debug Standard Webhooks
#[derive(Parser)]
#[command(
    name = "lacre",
    version,
    after_help = "Example:\n  export LACRE_SECRET=$(lacre secret)\n  lacre trigger invoice.paid --to http://localhost:3000/hooks"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Report in JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run the API, the dashboard and the delivery loop
    #[command(after_help = "Example:\n  lacre serve --database postgres://localhost/webhooks --retry 9x1m")]
    Serve(serve::Options),
    /// Create, list and revoke API keys
    #[command(after_help = "Example:\n  lacre keys create --organization org_1 --live")]
    Keys(keys::Options),
    /// Copy a SQLite ledger whole, even while it is in use
    #[command(after_help = "Example:\n  lacre backup copy.db --database /var/lib/lacre/lacre.db")]
    Backup(backup::Options),
    /// Print a new signing secret
    #[command(after_help = "Example:\n  export LACRE_SECRET=$(lacre secret)")]
    Secret,
    /// Print the headers that sign a body
    #[command(
        after_help = "Example:\n  lacre sign event.json > headers.txt\n  curl -H @headers.txt --data-binary @event.json http://localhost:3000/hooks"
    )]
    Sign(sign::Options),
    /// Check a saved request, and say why it does not verify
    #[command(
        after_help = "Examples:\n  lacre verify capture.http --as-of signed\n  lacre verify body.json -H 'webhook-id: evt_1' -H 'webhook-timestamp: 1790000000' -H 'webhook-signature: v1,…'"
    )]
    Verify(verify::Options),
    /// Send a signed sample of a Chargefy event
    #[command(
        after_help = "Example:\n  lacre trigger invoice.paid --to http://localhost:3000/hooks --set amount_paid=4990"
    )]
    Trigger(trigger::Options),
    /// Receive webhooks here, verify them and print them
    #[command(after_help = "Example:\n  lacre listen --listen 127.0.0.1:3000")]
    Listen(listen::Options),
    /// Poll an events API and deliver to a local app, in place of a tunnel
    #[command(
        after_help = "Example:\n  LACRE_API_KEY=… lacre forward --from https://api.chargefy.io --to http://localhost:3000/hooks"
    )]
    Forward(forward::Options),
    /// Grade a receiver: what it must accept, and what it must refuse
    #[command(after_help = "Example:\n  lacre check http://localhost:3000/hooks")]
    Check(check::Options),
    /// List, show and retry the events in an app's inbox
    #[command(after_help = "Example:\n  lacre inbox list --status failed --database postgres://localhost/shop")]
    Inbox(inbox::Options),
    /// Store, retry and order webhooks in front of an app in any language
    #[command(after_help = "Example:\n  lacre relay --listen 8402 --to localhost:3000/hooks --database inbox.db")]
    Relay(relay::Options),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(lacre completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// Gives every flag its `LACRE_*` variable. Their values stay out of the help, as some are secret.
fn with_variables(command: clap::Command) -> clap::Command {
    let makes_keys = command.get_name() == "create";
    let add_variable = |argument: Arg| {
        let Some(name) = argument.get_long().map(|long| format!("LACRE_{}", long.to_uppercase().replace('-', "_")))
        else {
            return argument;
        };
        // Whose key is made must be typed, and an empty variable is an unset one.
        if makes_keys || std::env::var_os(&name).is_some_and(|value| value.is_empty()) {
            return argument;
        }
        let argument = argument.env(name).hide_env_values(true);
        if argument.get_action().takes_values() { argument } else { argument.value_parser(BoolishValueParser::new()) }
    };
    command.mut_args(add_variable).mut_subcommands(with_variables)
}

#[tokio::main]
async fn main() -> ExitCode {
    let cli = match with_variables(Cli::command()).try_get_matches().and_then(|found| Cli::from_arg_matches(&found)) {
        Ok(cli) => cli,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            error.to_string().lines().for_each(complain);
            return ExitCode::from(2);
        }
    };
    let terminal = Terminal { is_json: cli.json };
    match run(cli.command, terminal).await {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            let (code, message) =
                (error.downcast_ref().map(|error: &lacre::Error| error.code().as_str()), redact(&format!("{error:#}")));
            if terminal.is_json {
                say(&json!({ "ok": false, "error": { "code": code, "message": message } }).to_string());
            }
            complain(&format!("error: {message}"));
            ExitCode::from(2)
        }
    }
}

/// False if a check or a delivery failed.
async fn run(command: Command, terminal: Terminal) -> Result<bool> {
    match command {
        Command::Verify(options) => return verify::run(options, terminal),
        Command::Trigger(options) => return trigger::run(options, terminal).await,
        Command::Forward(options) => return forward::run(options, terminal).await,
        Command::Check(options) => return check::run(options, terminal).await,
        Command::Inbox(options) => return inbox::run(options, terminal).await,
        Command::Relay(options) => relay::run(options, terminal).await?,
        Command::Serve(options) => serve::run(options).await?,
        Command::Keys(options) => keys::run(options, terminal).await?,
        Command::Backup(options) => backup::run(options, terminal)?,
        Command::Sign(options) => sign::run(options, terminal)?,
        Command::Listen(options) => listen::run(options, terminal).await?,
        Command::Secret => {
            let secret = lacre::secret_from_entropy(&rand::random());
            terminal.report(json!({ "secret": secret }), [secret]);
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "lacre", &mut script);
            _ = std::io::Write::write_all(&mut std::io::stdout(), &script);
        }
    }
    Ok(true)
}
