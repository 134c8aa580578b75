use std::sync::Arc;
use std::time::Duration;

use crate::db::{Connection, Purpose};
use crate::model::tenant::{Sight, Tenant};
use crate::{Error, Mode, Result, Scope, Sender, ids};

/// How long a read waits behind its own organization's others.
pub(crate) const READ_PATIENCE: Duration = Duration::from_secs(20);

/// Someone who acts on the ledger, in one mode. Every operation goes through one, so the API, the
/// dashboard and the library share their access rules.
#[derive(Clone)]
pub struct Actor {
    pub(crate) sender: Sender,
    pub(crate) livemode: bool,
    /// `None` for an operator who sees every organization.
    pub(crate) organization: Option<String>,
    pub(crate) is_operator: bool,
    pub(crate) scope: Scope,
    /// The id of the API key behind it. The library's own operator has none.
    pub(crate) key: Option<Arc<str>>,
    /// Whether the key was only remembered, and not looked up. Such an actor only publishes.
    pub(crate) is_taken_on_trust: bool,
}

/// What an operation takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Right {
    Read,
    /// Endpoints, and what is sent to them again.
    Change,
    Publish,
    /// Keys, platforms and erasure.
    Administer,
    /// The metrics, which are about everybody.
    Monitor,
}

impl Sender {
    /// The actor who may do anything in one mode.
    pub fn operator(&self, mode: Mode) -> Actor {
        Actor {
            sender: self.clone(),
            livemode: mode == Mode::Live,
            organization: None,
            is_operator: true,
            scope: Scope::Full,
            key: None,
            is_taken_on_trust: false,
        }
    }
}

impl Actor {
    /// An operator, narrowed to one organization. Anyone else may only name their own.
    pub fn acting_for(&self, organization: &str) -> Result<Self> {
        let organization = ids::check_name("Organization", organization)?;
        if !self.is_operator && self.organization.as_deref() != Some(organization) {
            return Err(Error::forbidden(
                Some("Organization"),
                "Only an operator key may act for another organization.",
            ));
        }
        Ok(Self { organization: Some(organization.to_owned()), ..self.clone() })
    }

    pub(crate) fn require(&self, right: Right) -> Result<()> {
        let scope_allows = match self.scope {
            Scope::Full => true,
            Scope::Read => matches!(right, Right::Read | Right::Monitor),
            Scope::Publish => right == Right::Publish,
        };
        let refusal = match right {
            Right::Publish if !self.is_operator => {
                "Only an operator key may publish: a merchant must not invent a payment."
            }
            Right::Administer | Right::Monitor if !self.is_operator => "Only an operator key may do this.",
            _ if scope_allows => return Ok(()),
            _ if self.scope == Scope::Read => "This key or session may only read.",
            _ => "This key may only publish.",
        };
        Err(Error::forbidden(None, refusal))
    }

    pub(crate) fn tenant(&self) -> Result<Tenant> {
        Ok(Tenant::new(self.organization.as_deref().ok_or_else(|| Error::required("Organization"))?, self.livemode))
    }

    pub(crate) fn sight(&self) -> Sight<'_> {
        Sight { organization: self.organization.as_deref(), livemode: self.livemode }
    }

    /// A connection for reading. An organization has two at most, so its slow lists wait on each other alone.
    pub(crate) async fn read(&self) -> Result<Connection<'static>> {
        self.require(Right::Read)?;
        let turn = self.sender.0.reads.take(self.organization.clone(), READ_PATIENCE).await;
        let turn = turn.ok_or_else(|| Error::too_many("Too many of this organization's reads are waiting."))?;
        Ok(self.sender.connect(Purpose::Read).await?.holding(turn))
    }

    /// Says which key changed what.
    pub(crate) fn log_change(&self, organization: &str, subject: &str, deed: &str) {
        tracing::info!(key = self.key.as_deref(), organization, livemode = self.livemode, subject, "{deed}");
    }
}
