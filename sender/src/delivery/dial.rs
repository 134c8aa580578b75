//! Opens a connection to an endpoint. It uses no proxy, which would dial an address that the guard never saw.

use std::sync::Arc;
use std::time::Duration;

use http::Uri;
use http::uri::Scheme;
use hyper_util::client::legacy::connect::HttpConnector;
use rustls::pki_types::ServerName;
use tokio_rustls::TlsConnector;
use tower_service::Service;

use super::fault::{Fault, classify};
use super::guard::Guard;
use super::idle::Stream;
use super::tls::tls_config;
use crate::{Failure, Result, Settings};

pub(super) struct Dialler {
    /// Two, since an address that is public may be dialled only over TLS.
    plain: HttpConnector<Guard>,
    encrypted: HttpConnector<Guard>,
    tls: TlsConnector,
}

impl Dialler {
    pub fn new(settings: &Settings) -> Result<Self> {
        let connector = |is_encrypted| {
            let guard =
                Guard { resolver: settings.resolver.clone(), addresses: settings.addresses.clone(), is_encrypted };
            let mut connector = HttpConnector::new_with_resolver(guard);
            connector.enforce_http(!is_encrypted);
            connector.set_nodelay(true);
            // Shared among a host's addresses, so that one that is silent leaves time for the next.
            connector.set_connect_timeout(Some(settings.timeout + Duration::from_secs(1)));
            connector
        };
        let tls = Arc::new(tls_config(&settings.extra_roots)?).into();
        Ok(Self { plain: connector(false), encrypted: connector(true), tls })
    }

    pub async fn dial(&self, uri: &Uri) -> Result<Stream, Fault> {
        let is_encrypted = uri.scheme() == Some(&Scheme::HTTPS);
        let mut connector = if is_encrypted { &self.encrypted } else { &self.plain }.clone();
        let socket = connector.call(uri.clone()).await.map_err(|error| classify(&error))?.into_inner();
        if !is_encrypted {
            return Ok(Box::new(socket));
        }
        let name = ServerName::try_from(uri.host().unwrap_or_default().trim_matches(['[', ']']).to_owned());
        let name = name.map_err(|_| Fault::Theirs(Failure::Tls, "no certificate can name this host.".into()))?;
        Ok(Box::new(self.tls.connect(name, socket).await.map_err(|error| classify(&error))?))
    }
}
