//! The inbox's statements and limits, for the facades.

use lacre::inbox::{self, InboxStatements, Operation};
use serde_json::{Value, json};

pub fn constants() -> Vec<(&'static str, Value)> {
    let limits = json!({
        "channel": inbox::CHANNEL,
        "batch_events": inbox::BATCH_EVENTS,
        "batch_bytes": inbox::BATCH_BYTES,
        "batches_at_once": inbox::BATCHES_AT_ONCE,
    });
    vec![
        ("INBOX", limits),
        ("SQLITE_INBOX", statements(inbox::SQLITE)),
        ("POSTGRES_INBOX", statements(inbox::POSTGRES)),
    ]
}

fn statements(file: InboxStatements) -> Value {
    let mut all: Value = Operation::ALL.iter().map(|&(operation, name)| (name, file.of(operation))).collect();
    all["schema"] = json!(file.schema());
    all["setup"] = json!(file.setup());
    all
}
