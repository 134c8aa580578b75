use std::net::SocketAddr;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use hyper_util::client::legacy::connect::dns::Name;

use super::fault::{Fault, is_shortage};
use crate::{AddressPolicy, Failure, Resolver};

/// Checks the addresses that are about to be dialled, so a later DNS answer cannot get round the rules.
#[derive(Clone)]
pub(super) struct Guard {
    pub resolver: Resolver,
    pub addresses: AddressPolicy,
    pub is_encrypted: bool,
}

impl tower_service::Service<Name> for Guard {
    type Response = std::vec::IntoIter<SocketAddr>;
    type Error = Fault;
    type Future = BoxFuture<'static, Result<Self::Response, Fault>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Fault>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, name: Name) -> Self::Future {
        let Self { resolver, addresses, is_encrypted } = self.clone();
        Box::pin(async move {
            let mut refusal = Fault::Theirs(Failure::Dns, "the host name does not resolve.".into());
            let found = resolver(name.as_str().to_owned()).await;
            // With no free file, the system's resolver may say only that the name is unknown.
            if let Err(error) = &found
                && (is_shortage(error) || tokio::net::TcpSocket::new_v4().is_err_and(|error| is_shortage(&error)))
            {
                return Err(Fault::Ours("there is no free file for looking up a host name".into()));
            }
            let mut allowed = Vec::new();
            for address in found.unwrap_or_default() {
                match addresses.check_address(address, is_encrypted) {
                    Ok(()) => allowed.push(SocketAddr::new(address, 0)),
                    Err(reason) => refusal = Fault::Theirs(Failure::BlockedAddress, reason),
                }
            }
            if allowed.is_empty() { Err(refusal) } else { Ok(allowed.into_iter()) }
        })
    }
}
