//! Which certificates are trusted.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::{Error, Result};

/// rustls keeps eight for each host. A resumed handshake checks no certificate.
const REMEMBERED_SESSIONS: usize = 8 * 1024;

/// Trusts the system's roots, of which there may be none, and the certificates in this PEM text.
pub fn tls_config(extra_roots: &[u8]) -> Result<ClientConfig> {
    let (given, mut roots) = (read_pem(extra_roots)?, RootCertStore::empty());
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    for (index, certificate) in given.iter().enumerate() {
        let unusable = |_| Error::Setup(format!("certificate {} of the CA file is damaged", index + 1));
        roots.add(certificate.clone()).map_err(unusable)?;
    }
    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier = Arc::new(Verifier { roots, given, algorithms: provider.signature_verification_algorithms });
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| Error::Setup(format!("cannot set up TLS: {error}")))?;
    let mut config = builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth();
    config.resumption = Resumption::in_memory_sessions(REMEMBERED_SESSIONS);
    Ok(config)
}

/// A byte order mark, an indent or a missing newline before a certificate would make the parser pass over it.
fn read_pem(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>> {
    let text = String::from_utf8_lossy(pem).replace("-----BEGIN", "\n-----BEGIN");
    let text: String =
        text.split(['\r', '\n']).flat_map(|line| [line.trim_matches([' ', '\t', '\u{feff}']), "\n"]).collect();
    let certificates: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(text.as_bytes()).collect();
    match certificates {
        Ok(found) if found.is_empty() && !pem.is_empty() => {
            Err(Error::Setup("the CA file holds no PEM certificate".into()))
        }
        Ok(found) if found.len() == text.matches("-----END CERTIFICATE").count() => Ok(found),
        _ => Err(Error::Setup("a PEM certificate in the CA file is cut short or damaged".into())),
    }
}

/// rustls's own checks. Unlike its verifier, this one can have no roots, and takes a self-signed
/// certificate that calls itself a CA, as OpenSSL's do, if that very certificate was given.
#[derive(Debug)]
struct Verifier {
    roots: RootCertStore,
    given: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        match verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, intermediates, now, self.algorithms.all) {
            // Its dates are checked before this error is given.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(error)))
                if error.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity) =>
            {
                if !self.given.contains(certificate) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
            }
            verdict => verdict?,
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
