//! Which certificates are trusted.

use std::sync::Arc;

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::world::{Place, World, text};

crate::on_both!(tls_needs_a_trusted_certificate_for_the_right_name);

/// Gives the port.
async fn serve_as(certificate: &rcgen::Certificate, key: &rcgen::KeyPair) -> u16 {
    let key = rustls::pki_types::PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key)
        .unwrap();
    let (acceptor, listener) = (
        tokio_rustls::TlsAcceptor::from(Arc::new(config)),
        tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(),
    );
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            if let Ok(mut stream) = acceptor.accept(stream).await {
                _ = stream.read(&mut [0; 4096]).await;
                _ = stream.write_all(b"HTTP/1.1 204 No Content\r\nconnection: close\r\n\r\n").await;
                _ = stream.read_to_end(&mut Vec::new()).await;
            }
        }
    });
    port
}

/// Serves `hooks.test` under a certificate that calls itself a CA, as `openssl req -x509` makes them.
async fn serve_self_signed(last_year: i32) -> (u16, String) {
    let (mut params, key) =
        (rcgen::CertificateParams::new(["hooks.test".to_owned()]).unwrap(), rcgen::KeyPair::generate().unwrap());
    (params.is_ca, params.not_after) =
        (rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained), rcgen::date_time_ymd(last_year, 1, 1));
    let certificate = params.self_signed(&key).unwrap();
    (serve_as(&certificate, &key).await, certificate.pem())
}

/// Serves `hooks.test` under a new CA, and gives the port and the CA.
async fn serve_tls() -> (u16, String) {
    let mut authority = rcgen::CertificateParams::default();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, format!("test CA {}", rand::random::<u32>()));
    let authority = rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap()).unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let leaf = rcgen::CertificateParams::new(["hooks.test".to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
    (serve_as(&leaf, &key).await, authority.pem())
}

async fn tls_needs_a_trusted_certificate_for_the_right_name(place: Place) {
    let ((port, authority), (untrusted_port, _)) = (serve_tls().await, serve_tls().await);
    let (own, expired, unknown) =
        (serve_self_signed(3000).await, serve_self_signed(2001).await, serve_self_signed(3000).await);
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let world = World::with(place, |settings| {
        // Files as Windows saves them, joined with no newline between two of them.
        settings.extra_roots =
            format!("\u{feff}{authority}\u{feff}{}{}", own.1.trim_end(), expired.1).replace('\n', "\r\n").into();
        settings.resolver = Arc::new(|host| {
            Box::pin(async move { Ok(Vec::from_iter((host != "gone.test").then(|| [127, 0, 0, 1].into()))) })
        });
    })
    .await;
    let cases = [
        ("hooks", port, ""),
        ("other", port, "tls"),
        ("hooks", untrusted_port, "tls"),
        ("hooks", own.0, ""),
        ("other", own.0, "tls"),
        ("hooks", expired.0, "tls"),
        ("hooks", unknown.0, "tls"),
        ("hooks", closed_port, "connect"),
        ("gone", port, "dns"),
    ];
    for (index, (name, port, failure)) in cases.into_iter().enumerate() {
        let shop = world.shop.with("organization", &format!("org_{index}"));
        shop.add_endpoint(&format!("https://{name}.test:{port}/?token=segredo"), json!({})).await;
        shop.publish("a.b").await;
        world.after(0).await;
        let attempt = &shop.get("/v1/webhook-attempts").await["data"][0];
        assert_eq!(
            (text(&attempt["failure"]["type"]), attempt["http_code"] == 204),
            (failure, failure.is_empty()),
            "{attempt}"
        );
        assert!(!attempt["failure"].to_string().contains("segredo"));
    }
}

#[test]
fn a_damaged_ca_file_is_refused_whole() {
    let pem = rcgen::generate_simple_self_signed(["a.test".to_owned()]).unwrap().cert.pem();
    let damaged = [&pem[..pem.len() / 2], &pem[10..], &pem.replacen("\nMII", "\nAAA", 1)];
    for pem in damaged.map(|first| first.to_owned() + &pem).into_iter().chain(["no certificate".into()]) {
        assert!(
            lacre_sender::tls_config(pem.as_bytes()).is_err_and(|error| error.to_string().contains("CA file")),
            "{pem}"
        );
    }
}
