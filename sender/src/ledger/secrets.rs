//! An endpoint's signing secrets.

use std::time::Duration;

use lacre::{Code, UnixTime, Webhook};

use crate::db::row;
use crate::{Actor, Endpoint, Error, Result};

const MAX_SECRET_BYTES: usize = 1024;
const MAX_SECRETS: usize = 8;
const DEFAULT_OVERLAP: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_OVERLAP: Duration = Duration::from_secs(30 * 24 * 60 * 60);

impl Actor {
    /// Gives the new secret. The old one signs too until the overlap ends, by default in 24 hours.
    pub async fn rotate_secret(&self, id: &str, overlap: Option<Duration>) -> Result<(Endpoint, String)> {
        let (overlap, now) = (overlap.unwrap_or(DEFAULT_OVERLAP), self.sender.now());
        if overlap > MAX_OVERLAP {
            return Err(Error::invalid("overlap_seconds", "must be at most 2592000, which is 30 days."));
        }
        let mut transaction = self.sender.db().write_alone().await?;
        let target = self.target(&mut transaction.sql(), "id", id).await?;
        let (secret, end) = (new_secret(), (now + overlap).millis());
        // One still in an earlier overlap is kept, since the receiver may have no other yet.
        let retiring = target.live_secrets(now).filter(|(old, _)| !overlap.is_zero() && Webhook::new(old).is_ok());
        let mut secrets = vec![(&secret, None)];
        secrets.extend(retiring.map(|(old, until)| (old, Some(until.unwrap_or(end).min(end)))));
        if secrets.len() > MAX_SECRETS {
            return Err(Error::invalid("overlap_seconds", "must be 0 for now: eight secrets are already signing."));
        }
        let statement = "UPDATE lacre_endpoints SET secrets = $1 WHERE seq = $2";
        transaction.sql().run(statement, &row![&serde_json::to_string(&secrets)?, target.endpoint.seq]).await?;
        self.sender.commit_routing(transaction, &[]).await.map(|()| (target.endpoint, secret))
    }
}

/// A legacy secret is taken as a record. Its attempts fail, and say to rotate it.
pub(super) fn check_secret(secret: &str) -> Result<String> {
    if secret.len() > MAX_SECRET_BYTES {
        return Err(Error::invalid("secret", "must be at most 1024 bytes."));
    }
    match Webhook::new(secret).and_then(|signer| signer.sign("id", UnixTime::from_millis(0), "")) {
        Err(error) if error.code() != Code::SecretLegacy => Err(Error::invalid(
            "secret",
            "must be whsec_ followed by base64, or a whsk_ key. Leave it out to have one made.",
        )),
        _ => Ok(secret.trim().to_owned()),
    }
}

pub(super) fn new_secret() -> String {
    lacre::secret_from_entropy(&rand::random())
}
