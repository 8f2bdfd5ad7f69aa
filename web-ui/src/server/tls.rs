//! HTTPS, with the operator's certificate or one that the node makes.

use std::sync::Arc;

use amphikey_model::config::{Config, Web};
use amphikey_service::folder::Folder;
use amphikey_store::files::{read_text, write_atomically};
use amphikey_store::vault::Sealed;
use anyhow::{Context, Result, anyhow, ensure};
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair};
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::{default_provider, kx_group};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;
use zeroize::Zeroizing;

pub fn acceptor(web: &Web, hosts: &[String], folder: &Folder) -> Result<TlsAcceptor> {
    if let Some(acceptor) = configured(web, folder)? {
        return Ok(acceptor);
    }
    let (certificate, key) = generated(hosts, folder)?;
    from_pem(&certificate, &key)
}

/// Fails if the operator's certificate could not be served.
pub fn check_certificate(config: &Config, folder: &Folder) -> Result<()> {
    config
        .web
        .iter()
        .try_for_each(|web| configured(web, folder).map(drop))
}

/// The operator's certificate, if there is one. Paths are relative to the state folder.
fn configured(web: &Web, folder: &Folder) -> Result<Option<TlsAcceptor>> {
    let Some((certificate, key)) = web.certificate.as_ref().zip(web.private_key.as_ref()) else {
        return Ok(None);
    };
    let (certificate, key) = (folder.path().join(certificate), folder.path().join(key));
    // Ask for the passphrase only if the key is encrypted.
    let key_text = match read_text(&key)? {
        text if Sealed::is_in(&text) => folder.read_secret(&key)?,
        text => text,
    };
    from_pem(&read_text(&certificate)?, &key_text)
        .with_context(|| format!("cannot use {} and {}", certificate.display(), key.display()))
        .map(Some)
}

fn from_pem(certificate: &str, key: &str) -> Result<TlsAcceptor> {
    let chain: Vec<_> = CertificateDer::pem_slice_iter(certificate.as_bytes())
        .collect::<Result<_, _>>()
        .context("the certificate is damaged")?;
    ensure!(!chain.is_empty(), "the certificate must be in PEM form");
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes())
        .map_err(|_| anyhow!("the key must be in PEM form, and not encrypted"))?;

    let mut provider = default_provider();
    provider.kx_groups = vec![
        kx_group::X25519MLKEM768,
        kx_group::X25519,
        kx_group::SECP256R1,
        kx_group::SECP384R1,
    ];
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .context("the key does not match the first certificate, or TLS cannot use its type")?;
    Ok(Arc::new(config).into())
}

/// A self-signed certificate and its key. It is kept, since people tell their browsers to trust it,
/// and made again only when the names change.
fn generated(hosts: &[String], folder: &Folder) -> Result<(Zeroizing<String>, Zeroizing<String>)> {
    let (certificate_file, key_file) = (folder.web_certificate(), folder.web_key());
    let heading = format!("Made by AmphiKey for {}\n", hosts.join(", "));
    if certificate_file.exists() && key_file.exists() {
        let (certificate, key) = (
            read_text(&certificate_file)?,
            folder.read_secret(&key_file)?,
        );
        if certificate.starts_with(&heading) && from_pem(&certificate, &key).is_ok() {
            return Ok((certificate, key));
        }
    }

    // Keep rcgen's very long validity, since a gateway's clock may be far off.
    let mut params = CertificateParams::new(hosts)?;
    params
        .distinguished_name
        .push(DnType::CommonName, format!("AmphiKey on {}", hosts[0]));
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    let pair = KeyPair::generate()?;
    let certificate = heading + &params.self_signed(&pair)?.pem();
    let key = Zeroizing::new(pair.serialize_pem());
    folder.write_secret(&key_file, &key)?;
    write_atomically(&certificate_file, &certificate)?;
    tracing::info!("made the web certificate {}", certificate_file.display());
    Ok((certificate.into(), key))
}
