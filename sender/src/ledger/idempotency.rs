//! Doing a thing once for each `Idempotency-Key`.

use std::collections::{HashMap, HashSet};

use lacre::UnixTime;

use crate::db::ops::receipts::{KeptReceipt, Receipt, Reference};
use crate::db::{Connection, Purpose, outcome_of};
use crate::{Actor, Error, Result, ids};

/// What a key was used for before.
pub(crate) struct Earlier {
    pub answer: Reference,
    /// Whether it was the same API key that asked. No other may be shown a secret again.
    pub is_own: bool,
}

pub(crate) enum Once<T> {
    Done(T),
    Before(Earlier),
}

impl Actor {
    /// `request` is what must be the same for the key to be used again.
    pub(crate) fn receipt(&self, key: &str, request: &[&[u8]]) -> Result<Receipt> {
        let key = key.trim();
        if !(1..=255).contains(&key.chars().count()) {
            return Err(Error::invalid("Idempotency-Key", "must be 1 to 255 characters."));
        }
        // An operator's keys are apart, or a merchant could take one and block a publish.
        let (flags, organization) = ([self.livemode.into(), self.is_operator.into()], self.organization.clone());
        Ok(Receipt {
            name: ids::digest(&[&flags, organization.as_deref().unwrap_or_default().as_bytes(), key.as_bytes()]),
            fingerprint: ids::digest(request),
            owner: self.key.clone(),
            organization,
            livemode: self.livemode,
        })
    }

    /// Does the deed, unless the receipt's key was used before. A refusal leaves the key free.
    /// It goes on even if the caller hangs up, so that the answer is kept.
    pub(crate) async fn once<T: Send + 'static>(
        &self,
        receipt: Receipt,
        deed: impl Future<Output = Result<(T, Reference)>> + Send + 'static,
    ) -> Result<Once<T>> {
        let sender = self.sender.clone();
        let task = tokio::spawn(async move {
            let mut db = sender.connect(Purpose::Change).await?;
            match take_receipts(&mut db, &[(&receipt, None)], sender.now()).await?.remove(0)? {
                Some(earlier) => return Ok(Once::Before(earlier)),
                None => db.commit().await?,
            }
            let done = deed.await;
            let answer = done.as_ref().ok().map(|(_, answer)| answer.clone());
            let kept = async {
                let mut db = sender.connect(Purpose::Change).await?;
                match answer {
                    Some(answer) => db.keep_receipt(&receipt, &answer, sender.now()).await?,
                    None => db.free_receipt(&receipt).await?,
                }
                db.commit().await
            };
            // The deed is done, and its answer may hold a secret that is shown only once.
            if let Err(error) = kept.await {
                tracing::error!(%error, "an idempotency key's answer was not kept");
            }
            done.map(|(output, _)| Once::Done(output))
        });
        outcome_of(task).await?
    }
}

/// For each receipt: `None` if its key was free and is now taken, or what it was used for, or a refusal.
pub(super) async fn take_receipts(
    db: &mut Connection<'_>,
    receipts: &[(&Receipt, Option<&str>)],
    now: UnixTime,
) -> Result<Vec<Result<Option<Earlier>>>> {
    let mut seen = HashSet::new();
    let firsts: Vec<_> = receipts.iter().copied().filter(|(receipt, _)| seen.insert(&receipt.name)).collect();
    let mut taken: HashSet<_> = db.take_receipts(&firsts, now).await?.into_iter().collect();
    let are_fresh: Vec<_> = receipts.iter().map(|(receipt, _)| taken.remove(&receipt.name)).collect();
    let used: Vec<_> = receipts
        .iter()
        .zip(&are_fresh)
        .filter(|(_, is_fresh)| !**is_fresh)
        .map(|((receipt, _), _)| &*receipt.name)
        .collect();
    let kept: HashMap<_, _> =
        db.kept_receipts(&used).await?.into_iter().map(|kept| (kept.name.clone(), kept)).collect();
    let judge = |((receipt, _), is_fresh): (&(&Receipt, _), bool)| match is_fresh {
        true => Ok(None),
        false => earlier(receipt, kept.get(&receipt.name).filter(|kept| kept.expires_at > now)).map(Some),
    };
    Ok(receipts.iter().zip(are_fresh).map(judge).collect())
}

fn earlier(receipt: &Receipt, kept: Option<&KeptReceipt>) -> Result<Earlier> {
    let refuse = |status, code, message| Err(Error::refused(status, code, Some("Idempotency-Key"), message));
    match kept {
        Some(kept) if kept.fingerprint != receipt.fingerprint => {
            refuse(400, "idempotency_key_reused", "This key was used for a different request.")
        }
        Some(KeptReceipt { subject: Some(subject), detail, owner, .. }) => Ok(Earlier {
            answer: Reference { subject: subject.clone(), detail: detail.clone() },
            is_own: *owner == receipt.owner,
        }),
        _ => refuse(409, "idempotency_key_in_progress", "A request with this key is still running."),
    }
}
