use std::net::SocketAddr;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};

use super::failure::{Failure, Unresolved};
use crate::{AddressPolicy, Resolver};

/// Checks the addresses that are about to be dialled, so a later DNS answer cannot get round the rules.
pub(super) struct Guard {
    pub resolver: Resolver,
    pub addresses: AddressPolicy,
    pub is_encrypted: bool,
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let (lookup, addresses, is_encrypted) =
            ((self.resolver)(name.as_str().to_owned()), self.addresses.clone(), self.is_encrypted);
        Box::pin(async move {
            let mut refusal = Unresolved(Failure::Dns, "the host name does not resolve.".into());
            let mut allowed = Vec::new();
            for address in lookup.await.unwrap_or_default() {
                match addresses.check_address(address, is_encrypted) {
                    Ok(()) => allowed.push(SocketAddr::new(address, 0)),
                    Err(reason) => refusal = Unresolved(Failure::BlockedAddress, reason),
                }
            }
            if allowed.is_empty() { Err(refusal.into()) } else { Ok(Box::new(allowed.into_iter()) as Addrs) }
        })
    }
}
