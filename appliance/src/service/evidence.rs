use std::collections::HashMap;
use std::io::BufWriter;
use std::ops::Range;
use std::path::Path;

use amphikey::{AwaitingReply, Credentials, Fingerprint, Mode, Open};
use anyhow::{Context, Result, ensure};
use c1222::{ApTitle, BaseOid};

use super::Node;
use super::devices::require_device;
use crate::assignment::Assignment;
use crate::config::Role;
use crate::evidence::{self, Exported, Selection, Session, Store, Withholding};
use crate::files::Output;
use crate::name::Name;
use crate::registry::KeyState;

/// A Deniable session that no device took part in.
#[derive(Debug)]
pub struct Fabrication {
    pub open: Open,
    pub hello: Vec<u8>,
    pub reply: Vec<u8>,
    pub record: Vec<u8>,
    /// What the hub's end of the session got out of the record.
    pub accepted: Vec<u8>,
}

impl Node {
    pub fn evidence_store(&self) -> Store {
        Store::new(self.folder.evidence())
    }

    /// `warn` hears of each file that is not whole.
    pub fn evidence(&self, warn: impl FnMut(String)) -> Result<impl Iterator<Item = Session>> {
        evidence::stored_sessions(self.folder.evidence(), warn)
    }

    /// The device behind each key that may show in evidence, and the base of ApTitles.
    pub fn evidence_names(&mut self) -> Result<(HashMap<Fingerprint, Name>, BaseOid)> {
        if let Role::Hub(hub) = &self.config.role {
            let (base_oid, mut names) = (hub.base_oid.clone(), HashMap::new());
            self.registry()?.read(|tables| {
                for name in tables.device_names()? {
                    names.extend(
                        tables
                            .keys_of(&name)?
                            .iter()
                            .map(|key| (key.key.fingerprint(), name.clone())),
                    );
                }
                Ok(())
            })?;
            return Ok((names, base_oid));
        }
        Ok(
            match self
                .stored_assignment()?
                .as_deref()
                .map(Assignment::parse)
                .transpose()?
            {
                Some(own) => (
                    [(self.public_key()?.fingerprint(), own.device)].into(),
                    own.base_oid,
                ),
                None => Default::default(),
            },
        )
    }

    pub fn select_evidence(
        &mut self,
        device: Option<&Name>,
        meter: Option<&ApTitle>,
        time: Range<u64>,
    ) -> Result<Selection> {
        let (names, base_oid) = self.evidence_names()?;
        let keys_of = |device| {
            let keys: Vec<_> = names
                .iter()
                .filter(|(_, name)| *name == device)
                .map(|(key, _)| *key)
                .collect();
            ensure!(!keys.is_empty(), "there is no device {device:?}");
            Ok(keys)
        };
        let meter = meter
            .map(|meter| meter.to_absolute(&base_oid))
            .transpose()?;
        Ok(Selection {
            device: device.map(keys_of).transpose()?,
            meter,
            time,
            base_oid,
        })
    }

    /// The file appears whole or not at all, and only its owner can read it.
    pub fn export_evidence(
        &self,
        selection: &Selection,
        withholding: &Withholding,
        out: &Path,
        warn: impl FnMut(String),
    ) -> Result<Exported> {
        let cannot_write = || format!("cannot write {}", out.display());
        let mut draft = BufWriter::new(Output::create(out).with_context(cannot_write)?);
        let exported = evidence::export(
            self.evidence(warn)?,
            selection,
            withholding,
            &self.identity()?,
            &mut draft,
        )?;

        let draft = draft.into_inner().with_context(cannot_write)?;
        draft.finish().with_context(cannot_write)?;
        Ok(exported)
    }

    /// Has `device` say `plaintext`, using nothing but the hub's own secrets.
    pub fn fabricate_session(&mut self, device: &Name, plaintext: &[u8]) -> Result<Fabrication> {
        let keys = self
            .hub_registry()?
            .read(|tables| require_device(tables, device).and_then(|()| tables.keys_of(device)))?;
        let key = keys
            .iter()
            .find(|key| key.state == KeyState::Verified)
            .with_context(|| format!("{device:?} has no verified key"))?;
        let (client, rng) = (key.key.fingerprint(), &mut rand::rng());

        let open = Open::new(
            Mode::Deniable,
            client,
            self.public_key()?.fingerprint(),
            key.epoch,
            rng,
        );
        let server = AwaitingReply::new(
            &open,
            Credentials::Deniable(self.link_secret()?.derive(&client, key.epoch)),
            rng,
        )?;
        let (hello, (mut impostor, reply)) = (server.hello(), amphikey::simulate(&server, rng)?);
        let record = impostor.seal(plaintext)?;

        // These are the two calls that check a real device's Reply and records.
        let accepted = server.receive_reply(&reply)?.open(&record)?;
        Ok(Fabrication {
            open,
            hello,
            reply,
            record,
            accepted,
        })
    }
}
