use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use lacre::unquote;
use serde_json::json;

use crate::terminal::{Terminal, progress};

#[derive(clap::Args)]
pub struct Options {
    /// Where the copy goes. It must not exist
    file: PathBuf,
    /// A SQLite file
    #[arg(long, default_value = crate::serve::DEFAULT_DATABASE)]
    database: String,
}

pub fn run(options: Options, terminal: Terminal) -> Result<()> {
    let (ledger, copy) = (unquote(&options.database), options.file.display());
    ensure!(!ledger.contains("://"), "this copies a SQLite ledger. Back PostgreSQL up with pg_dump");
    ensure!(Path::new(ledger).exists(), "there is no ledger at {ledger}. Check --database");
    let waiting = progress(format!("Copying {ledger}"));
    lacre_sender::backup(Path::new(ledger), &options.file)?;
    drop(waiting);
    terminal.report(json!({ "ok": true, "file": copy.to_string() }), [format!("Copied to {copy}.")]);
    Ok(())
}
