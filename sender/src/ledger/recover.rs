//! Sending an endpoint all that it missed.

use lacre::UnixTime;

use crate::actor::Right;
use crate::{Actor, Endpoint, Error, Result};

impl Actor {
    /// Queues the endpoint's failed and discarded deliveries of events created since then, each with
    /// the whole retry schedule. Gives how many. Past the first thousand, the running loop queues them.
    pub async fn recover(&self, endpoint_id: &str, since: UnixTime) -> Result<i64> {
        self.require(Right::Change)?;
        let count = self.count_recoverable(endpoint_id, since).await?;
        let (mut db, endpoint) = self.lock_endpoint("id", endpoint_id).await?;
        check_active(&endpoint)?;
        db.start_recovery(endpoint.seq, since, self.sender.now()).await?;
        self.commit_endpoint(db, &endpoint, "an endpoint's deliveries were recovered").await?;
        self.sender.begin_sweeping(endpoint.seq).await;
        Ok(count)
    }

    /// How many deliveries [`recover`](Self::recover) would queue, once the endpoint is active.
    pub async fn count_recoverable(&self, endpoint_id: &str, since: UnixTime) -> Result<i64> {
        let mut db = self.read().await?;
        let endpoint = self.find_endpoint(&mut db, "id", endpoint_id).await?;
        let mut missed = db.count_missed(&endpoint, since).await?;
        let routing =
            self.sender.0.routes.read(&mut db, missed.iter().map(|(tenant, _)| tenant.clone()).collect()).await?;
        missed.retain(|(tenant, kind)| {
            routing.member(tenant, endpoint.seq).is_some() && endpoint.subscribes_to(&kind.event_type)
        });
        Ok(missed.iter().map(|(_, kind)| kind.count).sum())
    }
}

fn check_active(endpoint: &Endpoint) -> Result<()> {
    let message = format!("The endpoint is {}. Make it active first.", endpoint.status.as_str());
    if endpoint.is_active() { Ok(()) } else { Err(Error::refused(400, "endpoint_ineligible", Some("id"), message)) }
}
