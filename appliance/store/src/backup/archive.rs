//! What a backup holds: a manifest, files, and the node's signature over all of it.

use std::io::{self, Read, Write};

use amphikey::evidence::{seal_export, verify_export};
use amphikey::{Identity, PublicKey};
use amphikey_model::random;
use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::stream::{Opener, Sealer};
use super::{RecoveryKey, RecoveryPublicKey};

/// Marks the end of the entries, in place of a [`Kind`]. The signature follows.
const END: u8 = 0;

/// What a backup says about itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    /// By the node's clock.
    pub made_at: Timestamp,
    pub release: String,
    pub role: NodeRole,
    pub ap_title: String,
    pub includes_evidence: bool,
    /// Whether the node kept its keys under a passphrase. In the backup, only the recovery key
    /// protects them.
    pub keys_were_encrypted: bool,
}

/// The role of the node that made a backup.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum NodeRole {
    Hub,
    Field,
}

/// What kind of file a backup entry is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Configuration, or a key.
    Text = 1,
    Registry = 2,
    Evidence = 3,
}

impl Kind {
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Text => &["pem", "secret", "toml"],
            Self::Registry => &["db"],
            Self::Evidence => &["evidence"],
        }
    }

    /// Whether `name` has this kind's extension and no path, so that it cannot escape the folder.
    pub fn allows(self, name: &str) -> bool {
        let is_plain = |c: char| !c.is_control() && !matches!(c, '/' | '\\');
        name.chars().all(is_plain)
            && !name.starts_with('.')
            && name
                .rsplit_once('.')
                .is_some_and(|(_, extension)| self.extensions().contains(&extension))
    }
}

/// The header of one file in a backup.
#[derive(Debug)]
pub struct Entry {
    pub kind: Kind,
    pub name: String,
    /// Evidence expires by this.
    pub modified: Timestamp,
    pub len: u64,
}

/// Writes a backup, encrypted to a recovery key and signed by the node.
pub struct Writer<'a, W> {
    sealer: Sealer<W>,
    signer: &'a Identity,
}

impl<'a, W: Write> Writer<'a, W> {
    pub fn new(
        out: W,
        recipient: &RecoveryPublicKey,
        signer: &'a Identity,
        manifest: &Manifest,
    ) -> Result<Self> {
        let mut sealer = Sealer::new(out, recipient)?;
        write_field(&mut sealer, &signer.public_key().to_der())?;
        write_field(&mut sealer, &serde_json::to_vec(manifest)?)?;
        Ok(Self { sealer, signer })
    }

    /// Copies exactly `entry.len` bytes, so the file may grow while it is read.
    pub fn add(&mut self, entry: &Entry, content: impl Read) -> Result<()> {
        let out = &mut self.sealer;
        out.write_all(&[entry.kind as u8])?;
        write_field(out, entry.name.as_bytes())?;
        out.write_all(&entry.modified.as_nanosecond().to_be_bytes())?;
        out.write_all(&entry.len.to_be_bytes())?;
        let copied = io::copy(&mut content.take(entry.len), out)?;
        ensure!(
            copied == entry.len,
            "{} shrank while it was read",
            entry.name
        );
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.sealer.write_all(&[END])?;
        // What is hashed starts with the backup's magic, so this cannot pass for signed evidence.
        let signature = seal_export(self.signer, &self.sealer.digest(), &mut random::system())?;
        write_field(&mut self.sealer, &signature)?;
        Ok(self.sealer.finish()?)
    }
}

/// Anyone with the public recovery key can make a backup that opens. Nothing in it is known to be
/// from `signer` until [`read_all`](Self::read_all) has succeeded.
pub struct Reader<R> {
    pub signer: PublicKey,
    pub manifest: Manifest,
    opener: Opener<R>,
}

impl<R: Read> Reader<R> {
    pub fn new(input: R, key: &RecoveryKey) -> Result<Self> {
        let mut opener = Opener::new(input, key)?;
        Ok(Self {
            signer: PublicKey::from_der(&read_field(&mut opener)?)?,
            manifest: serde_json::from_slice(&read_field(&mut opener)?)
                .context("its manifest is malformed")?,
            opener,
        })
    }

    /// Passes each file to `take`, which need not read it, and then checks the signature.
    pub fn read_all(
        &mut self,
        mut take: impl FnMut(&Entry, &mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        while let Some(entry) = self.next_entry()? {
            let mut content = (&mut self.opener).take(entry.len);
            take(&entry, &mut content)?;
            io::copy(&mut content, &mut io::sink())?;
        }
        let digest = self.opener.digest();
        verify_export(&self.signer, &digest, &read_field(&mut self.opener)?)
            .ok()
            .context("it is not signed by the node that it names")?;
        ensure!(
            self.opener.read(&mut [0])? == 0,
            "something follows its signature"
        );
        Ok(())
    }

    fn next_entry(&mut self) -> Result<Option<Entry>> {
        let input = &mut self.opener;
        let kind = match read_array(input)? {
            [END] => return Ok(None),
            [1] => Kind::Text,
            [2] => Kind::Registry,
            [3] => Kind::Evidence,
            [other] => bail!("it holds a file of the unknown kind {other}"),
        };
        let name = String::from_utf8_lossy(&read_field(input)?).into_owned();
        ensure!(
            name.len() <= 255 && kind.allows(&name),
            "it holds a file with a name that no node uses"
        );
        Ok(Some(Entry {
            kind,
            name,
            modified: Timestamp::from_nanosecond(i128::from_be_bytes(read_array(input)?))?,
            len: u64::from_be_bytes(read_array(input)?),
        }))
    }
}

fn write_field(out: &mut impl Write, bytes: &[u8]) -> Result<()> {
    out.write_all(&u16::try_from(bytes.len())?.to_be_bytes())?;
    Ok(out.write_all(bytes)?)
}

fn read_field(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; u16::from_be_bytes(read_array(input)?).into()];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn read_array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

#[cfg(test)]
mod tests {
    use amphikey::Algorithm;

    use super::*;

    /// Reads back an archive of one file, which names one node and is signed by it or by another.
    fn read_back(kind: Kind, name: &str, is_forged: bool) -> Result<Vec<String>> {
        let [node, forger] =
            [(); 2].map(|()| Identity::generate(Algorithm::MlDsa65, &mut rand::rng()).unwrap());
        let manifest = Manifest {
            made_at: Timestamp::UNIX_EPOCH,
            release: String::new(),
            role: NodeRole::Hub,
            ap_title: ".1".into(),
            includes_evidence: true,
            keys_were_encrypted: false,
        };
        let entry = Entry {
            kind,
            name: name.into(),
            modified: Timestamp::UNIX_EPOCH,
            len: 4,
        };
        let (key, mut file) = (RecoveryKey::generate(), Vec::new());
        let mut writer = Writer::new(&mut file, &key.public_key(), &node, &manifest).unwrap();
        writer.add(&entry, &b"text that has grown"[..]).unwrap();
        if is_forged {
            writer.signer = &forger;
        }
        writer.finish().unwrap();

        let mut texts = Vec::new();
        Reader::new(&file[..], &key)?.read_all(|_, content| {
            texts.push(io::read_to_string(content)?);
            Ok(())
        })?;
        Ok(texts)
    }

    #[test]
    fn only_the_node_can_sign_its_backup() {
        assert_eq!(read_back(Kind::Text, "a.pem", false).unwrap(), ["text"]);
        let error = read_back(Kind::Text, "a.pem", true).unwrap_err();
        assert!(error.to_string().contains("not signed"), "{error}");
    }

    #[test]
    fn a_name_cannot_lead_out_of_its_place() {
        for (kind, name) in [
            (Kind::Text, "../a.pem"),
            (Kind::Text, "/tmp/a.pem"),
            (Kind::Text, "evidence/a.pem"),
            (Kind::Text, "a\n.pem"),
            (Kind::Text, ".a.pem"),
            (Kind::Text, "registry.db"),
            (Kind::Text, ""),
            (Kind::Registry, "registry.db-wal"),
            (Kind::Evidence, ".."),
        ] {
            let error = read_back(kind, name, false).unwrap_err();
            assert!(error.to_string().contains("name"), "{name}: {error}");
        }
    }
}
