//! Whoever holds a release key, and signs packages with it.

use amphikey_model::management::release::{Manifest, ReleaseKey};
use sha2::{Digest, Sha256};

use super::node::Node;

pub struct Publisher(ReleaseKey);

impl Publisher {
    pub fn new() -> Self {
        Self(ReleaseKey::generate().unwrap())
    }

    pub fn fingerprint(&self) -> String {
        self.0.public_key().fingerprint().to_string()
    }

    pub fn register(&self, hub: &Node) {
        let file = hub.file("release.pub", self.0.public_key().to_pem());
        hub.run(&["release", "set-key", &file]).success();
    }

    /// Writes a package with its signature beside it, and returns its path. Only a gateway's
    /// privileged unit looks inside a package, so any bytes will do.
    pub fn sign(&self, hub: &Node, version: &str, architecture: &str, bytes: &[u8]) -> String {
        let manifest = Manifest {
            package: "amphikey".into(),
            version: version.parse().unwrap(),
            architecture: architecture.into(),
            size: bytes.len() as u64,
            sha256: hex::encode(Sha256::digest(bytes)),
            rollback_from: None,
        };
        let name = format!("amphikey_{version}_{architecture}.deb");
        hub.file(
            &format!("{name}.sig"),
            self.0.sign(manifest).unwrap().to_string(),
        );
        hub.file(&name, bytes)
    }
}
