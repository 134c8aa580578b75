//! Idempotency keys. An answer is kept as a reference, never as a copy.

use std::sync::Arc;
use std::time::Duration;

use lacre::UnixTime;

use crate::Result;
use crate::db::connection::{Bulk, Connection};
use crate::db::row::row;
use crate::db::value::values;

pub(super) const KEPT: Duration = Duration::from_secs(24 * 60 * 60);

/// If the process dies during a request, its key is free again after this.
const RUNNING: Duration = Duration::from_secs(120);

/// A key within its scope, a digest of the request that used it, and who sent that.
pub(crate) struct Receipt {
    pub name: String,
    pub fingerprint: String,
    pub owner: Option<Arc<str>>,
    pub organization: Option<String>,
    pub livemode: bool,
}

/// Enough to give an answer again.
#[derive(Clone, Default)]
pub(crate) struct Reference {
    /// The id of what it was about.
    pub subject: String,
    /// What cannot be read from the subject, such as a count.
    pub detail: Option<String>,
}

row! {
    struct KeptReceipt {
        name: String,
        fingerprint: String,
        /// `None` while its request runs.
        subject: Option<String>,
        detail: Option<String>,
        owner: Option<Arc<str>>,
        expires_at: UnixTime,
    }
}

impl Connection<'_> {
    /// Takes the names that are free, each with its subject if that commits in the same transaction,
    /// and gives them. No name may be in the list twice.
    pub async fn take_receipts(&mut self, receipts: &[(&Receipt, Option<&str>)], now: UnixTime) -> Result<Vec<String>> {
        const COLUMNS: &str = "name, fingerprint, expires_at, subject, owner, organization, livemode";
        let insert = |rows: &str, now: &str| {
            format!(
                "INSERT INTO lacre_idempotency AS kept ({COLUMNS}) {rows} ON CONFLICT (name) DO UPDATE
                 SET fingerprint = excluded.fingerprint, expires_at = excluded.expires_at, subject = excluded.subject,
                   detail = NULL, owner = excluded.owner, organization = excluded.organization, livemode = excluded.livemode
                 WHERE kept.expires_at <= {now} RETURNING name"
            )
        };
        let sqlite = &insert("VALUES ($1, $2, $3, $4, $5, $6, $7)", "$8");
        // Waiting for an app's open transaction that has the name would hold up every publish in the batch.
        let free = format!(
            "SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7) new ({COLUMNS}) WHERE pg_try_advisory_xact_lock(hashtextextended(name, 0))"
        );
        let postgres = &insert(&free, "(CAST($8 AS bigint[]))[1]");
        let rows = receipts.iter().map(|&(receipt, subject)| {
            let Receipt { name, fingerprint, owner, organization, livemode } = receipt;
            let expires_at = now + if subject.is_some() { KEPT } else { RUNNING };
            values![name, fingerprint, expires_at, subject, owner.as_ref(), organization.as_ref(), *livemode, now]
        });
        self.all_of_each(Bulk { sqlite, postgres }, rows.collect()).await
    }

    pub async fn kept_receipts(&mut self, names: &[&str]) -> Result<Vec<KeptReceipt>> {
        let bulk = Bulk {
            sqlite: "SELECT * FROM lacre_idempotency WHERE name = $1",
            postgres: "SELECT * FROM lacre_idempotency WHERE name = ANY($1)",
        };
        self.all_of_each(bulk, names.iter().map(|&name| values![name]).collect()).await
    }

    pub async fn keep_receipt(&mut self, receipt: &Receipt, answer: &Reference, now: UnixTime) -> Result<()> {
        let statement = "UPDATE lacre_idempotency SET subject = $2, detail = $3, expires_at = $4 WHERE name = $1";
        self.execute(statement, &values![&receipt.name, &answer.subject, answer.detail.as_ref(), now + KEPT])
            .await
            .map(drop)
    }

    pub async fn free_receipt(&mut self, receipt: &Receipt) -> Result<()> {
        self.execute("DELETE FROM lacre_idempotency WHERE name = $1", &values![&receipt.name]).await.map(drop)
    }
}
