//! Rotating an endpoint's signing secrets, and sealing all of them.

use std::time::Duration;

use lacre::{UnixTime, Webhook};

use super::endpoint_rules::new_secret;
use crate::db::{Connection, Purpose};
use crate::vault::Secrets;
use crate::{Actor, Endpoint, Error, Result, Sender, ids};

const MAX_SECRETS: usize = 8;
const DEFAULT_OVERLAP: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_OVERLAP: Duration = Duration::from_secs(30 * 24 * 60 * 60);

impl Actor {
    /// Gives the new secret. The old one signs too until the overlap ends, by default in 24 hours.
    pub async fn rotate_secret(&self, id: &str, overlap: Option<Duration>) -> Result<(Endpoint, String)> {
        let (overlap, now, secret) = (overlap.unwrap_or(DEFAULT_OVERLAP), self.sender.now(), new_secret());
        if overlap > MAX_OVERLAP {
            return Err(Error::invalid("overlap_seconds", "must be at most 2592000, which is 30 days."));
        }
        let rotate = |secrets: &mut Secrets| {
            let end = (now + overlap).millis();
            // One still in an earlier overlap is kept, since the receiver may have no other yet.
            let retiring =
                secrets.signing_at(now).filter(|(old, _)| !overlap.is_zero() && Webhook::new(old.as_str()).is_ok());
            let retiring = retiring.map(|(old, until)| (old.clone(), Some(until.unwrap_or(end).min(end))));
            secrets.signing = [(secret.clone().into(), None)].into_iter().chain(retiring).collect();
        };
        self.change_secrets(id, "an endpoint's secret was rotated", rotate).await.map(|endpoint| (endpoint, secret))
    }

    /// Stops the old secrets from signing, and leaves the current one.
    pub async fn end_overlap(&self, id: &str) -> Result<Endpoint> {
        self.change_secrets(id, "an endpoint's old secrets were retired", |secrets| secrets.signing.truncate(1)).await
    }

    /// The endpoint's secret that has this [`secret_mark`], while it still signs.
    pub(crate) async fn marked_secret(&self, endpoint: &Endpoint, mark: &str) -> Result<Option<String>> {
        let secrets = self.sender.secrets(&mut self.read().await?, endpoint).await?;
        let found = secrets.signing_at(self.sender.now()).find(|(secret, _)| Self::secret_mark(secret) == mark);
        Ok(found.map(|(secret, _)| secret.to_string()))
    }

    /// Tells one of an endpoint's secrets from the others, and is of no use for finding it.
    pub(crate) fn secret_mark(secret: &str) -> String {
        ids::digest(&[b"mark", secret.as_bytes()])[..12].to_owned()
    }

    async fn change_secrets(&self, id: &str, deed: &str, change: impl FnOnce(&mut Secrets)) -> Result<Endpoint> {
        // Read first: nothing may fail between the commit and the showing of a new secret.
        let health = self.endpoint(id).await?.health;
        let (mut db, mut endpoint) = self.lock_endpoint("id", id).await?;
        let mut secrets = self.sender.secrets(&mut db, &endpoint).await?;
        change(&mut secrets);
        if secrets.signing.len() > MAX_SECRETS {
            return Err(Error::invalid("overlap_seconds", "must be 0 for now: eight secrets are already signing."));
        }
        endpoint.overlap_until =
            secrets.signing.iter().filter_map(|(_, until)| *until).max().map(UnixTime::from_millis);
        self.sender.put_secrets(&mut db, &endpoint, &secrets).await?;
        db.update_endpoint(&endpoint).await?;
        self.commit_endpoint(db, &endpoint, deed).await.map(|()| Endpoint { health, ..endpoint })
    }
}

impl Sender {
    pub(super) async fn secrets(&self, db: &mut Connection<'_>, endpoint: &Endpoint) -> Result<Secrets> {
        let sealed = db.secrets(endpoint.seq).await?.ok_or_else(|| Error::missing("id", "webhook endpoint"))?;
        self.0.vault.open(&endpoint.id, &sealed)
    }

    pub(super) async fn put_secrets(
        &self,
        db: &mut Connection<'_>,
        endpoint: &Endpoint,
        secrets: &Secrets,
    ) -> Result<()> {
        db.put_secrets(&[(endpoint.seq, self.0.vault.seal(&endpoint.id, secrets))]).await
    }

    /// Refuses unless every secret can be opened, then seals them all with the first key. Each step
    /// commits, and any of the keys opens, so a crash midway loses none.
    pub(crate) async fn seal_secrets(&self) -> Result<()> {
        let vault = &self.0.vault;
        self.connect(Purpose::Look).await?.sealing_keys().await?.iter().try_for_each(|id| vault.check_has(id))?;
        let Some(key_id) = vault.sealing_key() else { return Ok(()) };
        let (mut after, mut count) = (0, 0);
        loop {
            let (mut db, mut sealed) = (self.connect(Purpose::Change).await?, Vec::new());
            for (holder, old) in db.secrets_not_sealed_by(key_id, after).await? {
                sealed.push((holder.seq, vault.seal(&holder.id, &vault.open(&holder.id, &old)?)));
                after = holder.seq;
            }
            if sealed.is_empty() {
                // Also when nothing was left to seal, since the last start may have ended just before this.
                db.rewrite_secrets().await?;
                db.commit().await?;
                break;
            }
            db.put_secrets(&sealed).await?;
            db.commit().await?;
            count += sealed.len();
        }
        if count > 0 {
            tracing::info!(endpoints = count, "secrets were sealed with the first encryption key");
        }
        for _ in 0..100 {
            if self.0.db.forget_deleted().await? {
                return Ok(());
            }
        }
        tracing::warn!(
            "another process is reading the ledger, so its log may still hold old secrets until the next start"
        );
        Ok(())
    }
}
