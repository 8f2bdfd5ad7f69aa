//! A wire on which segmented answers arrive whole.

use amphikey_net::wire::{Wire, WireError};
use c1222::segment::Reassembler;
use c1222::{Apdu, BaseOid};
use tokio::time::Instant;

use super::HeadEndError;

#[derive(Debug)]
pub struct Connection {
    wire: Wire,
    segments: Reassembler,
    opened: Instant,
}

impl Connection {
    pub fn new(wire: Wire, base: BaseOid) -> Self {
        Self {
            wire,
            segments: Reassembler::default().with_base(base),
            opened: Instant::now(),
        }
    }

    pub fn may_lose_messages(&self) -> bool {
        self.wire.may_lose_messages()
    }

    pub async fn send(&mut self, apdu: &[u8]) -> Result<(), HeadEndError> {
        Ok(self.wire.send(apdu).await?)
    }

    /// The next whole APDU. Nothing is lost if the wait is cancelled.
    pub async fn receive(&mut self) -> Result<Vec<u8>, HeadEndError> {
        loop {
            let bytes = self.wire.receive().await?;
            let apdu = Apdu::parse(&bytes)?;
            if !apdu.is_segment() {
                return Ok(bytes);
            }
            let whole = self.segments.push(&apdu, self.opened.elapsed());
            if let Some(whole) = whole.map_err(HeadEndError::Segments)? {
                return Ok(whole);
            }
        }
    }
}

impl From<WireError> for HeadEndError {
    fn from(error: WireError) -> Self {
        match error {
            WireError::Io(error) => error.into(),
            WireError::Framing(error) => error.into(),
            WireError::Closed => Self::Closed,
        }
    }
}
