//! A head-end: the client that reads a meter's tables and runs its procedures in plain C12.22.

mod connection;
mod dialogue;
mod error;

use std::time::Duration;

use amphikey_model::endpoint::Endpoint;
use amphikey_model::meter_key::MeterKey;
use amphikey_net::wire::Wire;
use c1222::service::Password;
use c1222::tables::{
    CurrentRegisters, Format, GeneralConfig, ProcedureCall, ProcedureId, ProcedureResponse,
    ProcedureResult, RegisterLayout, Selector,
};
use c1222::{ApTitle, BaseOid, Request, ResponseCode, SecurityMode, TableId};
use connection::Connection;
use dialogue::Dialogue;
pub use error::HeadEndError;

use crate::describe::tables::{Layout, prerequisites};

const MAX_TABLE_LEN: usize = 1 << 20;
/// What an answer takes beside its table data, with titles of a usual length.
const ANSWER_OVERHEAD: u32 = 96;
/// The largest APDU that fits any path, for a meter that does not name its own limit.
const SAFE_APDU_LEN: u32 = 548;
const MAX_PIECE_LEN: u32 = 8192;
const OUTCOME_POLLS: u32 = 20;
const OUTCOME_POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Which meter to talk to, and how to authenticate to it.
#[derive(Clone, Debug)]
pub struct Options {
    pub meter: ApTitle,
    /// The head-end's own title.
    pub calling: ApTitle,
    pub base_oid: BaseOid,
    pub key: Option<MeterKey>,
    /// How requests are protected if there is a key.
    pub security_mode: SecurityMode,
    pub password: Option<Password>,
    pub user_id: u16,
    /// How long to wait for each answer.
    pub timeout: Duration,
}

impl Options {
    /// For a meter that wants neither key nor password.
    pub fn new(meter: ApTitle, calling: ApTitle) -> Self {
        Self {
            meter,
            calling,
            base_oid: BaseOid::default(),
            key: None,
            security_mode: SecurityMode::Encrypted,
            password: None,
            user_id: 0,
            timeout: Duration::from_secs(30),
        }
    }
}

/// A connection to one meter, direct or through a relay.
///
/// Reading sends only read, security, logon and logoff services. No session outlasts a call.
#[derive(Debug)]
pub struct HeadEnd {
    dialogue: Dialogue,
    format: Option<Format>,
}

impl HeadEnd {
    pub async fn connect(via: &Endpoint, options: Options) -> Result<Self, HeadEndError> {
        Ok(Self::over(Wire::connect(via).await?, options))
    }

    pub fn over(wire: Wire, options: Options) -> Self {
        let connection = Connection::new(wire, options.base_oid.clone());
        Self {
            dialogue: Dialogue::new(connection, options),
            format: None,
        }
    }

    /// The table, and as much as the meter will tell of how to decode it.
    pub async fn read_with_layout(
        &mut self,
        table: TableId,
    ) -> Result<(Layout, Vec<u8>), HeadEndError> {
        let mut layout = Layout::default();
        for &needed in prerequisites(table) {
            match self.read_table(needed).await {
                Ok(bytes) => layout.learn(needed, &bytes),
                Err(error) if error.concerns_one_table() => break,
                Err(error) => return Err(error),
            }
        }
        Ok((layout, self.read_table(table).await?))
    }

    /// The bytes of a whole table.
    async fn read_table(&mut self, table: TableId) -> Result<Vec<u8>, HeadEndError> {
        let outcome = self.read(table).await;
        self.dialogue.log_off().await;
        outcome
    }

    /// ST23, decoded.
    pub async fn read_registers(&mut self) -> Result<CurrentRegisters, HeadEndError> {
        let format = self.format().await?;
        let layout = RegisterLayout::parse(&self.read_table(RegisterLayout::TABLE).await?)?;
        let bytes = self.read_table(CurrentRegisters::TABLE).await?;
        Ok(CurrentRegisters::parse(&bytes, format, &layout)?)
    }

    /// Writes ST7 once, and reads ST8 until it holds the outcome, for some ten seconds.
    pub async fn run_procedure(
        &mut self,
        procedure: ProcedureId,
        parameters: &[u8],
    ) -> Result<ProcedureResult, HeadEndError> {
        let format = self.format().await?;
        let call = ProcedureCall {
            procedure,
            selector: Selector::OnCompletion,
            sequence: rand::random(),
            parameters,
        };
        let outcome = self.call(call, format).await;
        self.dialogue.log_off().await;
        outcome
    }

    async fn format(&mut self) -> Result<Format, HeadEndError> {
        if let Some(format) = self.format {
            return Ok(format);
        }
        let config = GeneralConfig::parse(&self.read_table(GeneralConfig::TABLE).await?)?;
        Ok(*self.format.insert(config.format))
    }

    async fn call(
        &mut self,
        call: ProcedureCall<'_>,
        format: Format,
    ) -> Result<ProcedureResult, HeadEndError> {
        self.dialogue.request(call.to_request(format)).await?;
        for _ in 0..OUTCOME_POLLS {
            let bytes = self.read(ProcedureResponse::TABLE).await?;
            let posted = ProcedureResponse::parse(&bytes, format)?;
            let is_ours = (posted.procedure, posted.sequence) == (call.procedure, call.sequence);
            if is_ours && posted.result != ProcedureResult::IN_PROGRESS {
                return Ok(posted.result);
            }
            tokio::time::sleep(OUTCOME_POLL_INTERVAL).await;
        }
        Err(HeadEndError::NoOutcome)
    }

    async fn read(&mut self, table: TableId) -> Result<Vec<u8>, HeadEndError> {
        use ResponseCode as Code;
        let outcome = self.dialogue.request(Request::FullRead { table }).await;
        let Err(HeadEndError::Refused { code, max_apdu_len }) = outcome else {
            return outcome;
        };
        let limit = max_apdu_len.unwrap_or(SAFE_APDU_LEN);
        let room = limit.saturating_sub(ANSWER_OVERHEAD).max(limit / 4);
        let count = room.clamp(1, MAX_PIECE_LEN) as u16;
        match code {
            Code::RSTL | Code::SGNP => self.read_in_pieces(table, count, code).await,
            // These can mean that the table is too large or that it is missing. A one-byte read
            // tells which.
            Code::IAR | Code::ONP | Code::SNS | Code::ERR => {
                match self.read_at(table, 0, 1).await {
                    Ok(byte) if !byte.is_empty() => self.read_in_pieces(table, count, code).await,
                    Err(error) if !error.concerns_one_table() => Err(error),
                    _ => outcome,
                }
            }
            _ => outcome,
        }
    }

    /// Reads a table with offset reads. Its size is unknown, and meters differ on a read past the
    /// end, so the table ends where a one-byte read fails. `refusal` is the meter's answer to the
    /// full read.
    async fn read_in_pieces(
        &mut self,
        table: TableId,
        mut count: u16,
        refusal: ResponseCode,
    ) -> Result<Vec<u8>, HeadEndError> {
        use ResponseCode as Code;
        let (mut bytes, mut may_have_ended) = (Vec::new(), false);
        while bytes.len() <= MAX_TABLE_LEN {
            let asked = if may_have_ended { 1 } else { count };
            match self.read_at(table, bytes.len(), asked).await {
                Ok(piece) if piece.is_empty() => return Ok(bytes),
                Ok(piece) if piece.len() > asked.into() => return Err(HeadEndError::Mismatch),
                Ok(piece) => {
                    may_have_ended = piece.len() < asked.into();
                    if may_have_ended {
                        count = piece.len() as u16;
                    }
                    bytes.extend(piece);
                }
                Err(error @ HeadEndError::Refused { code, .. }) => {
                    let is_too_large = matches!(code, Code::RSTL | Code::SGNP);
                    let is_past_end = matches!(code, Code::IAR | Code::ONP)
                        || code == Code::ERR && (refusal == Code::ERR || may_have_ended);
                    match asked {
                        2.. if is_past_end || is_too_large => count /= 2,
                        _ if is_past_end && !bytes.is_empty() => return Ok(bytes),
                        _ => return Err(error),
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Err(HeadEndError::TableTooLarge)
    }

    async fn read_at(
        &mut self,
        table: TableId,
        offset: usize,
        count: u16,
    ) -> Result<Vec<u8>, HeadEndError> {
        let offset = offset as u32;
        let request = Request::OffsetRead {
            table,
            offset,
            count,
        };
        self.dialogue.request(request).await
    }
}

#[cfg(test)]
mod tests {
    use amphikey_model::endpoint::Scheme;

    use super::*;
    use crate::simulator;
    use crate::simulator::{Settings, Simulator};

    #[tokio::test]
    async fn registers_and_procedures_agree_with_what_happens_in_the_meter() {
        for (scheme, sessions_only) in [(Scheme::Tcp, false), (Scheme::Udp, true)] {
            let title: ApTitle = ".123.1".parse().unwrap();
            let settings = Settings {
                sessions_only,
                ..Settings::new(title.clone(), "S1")
            };
            let listen = ([127, 0, 0, 1], 0).into();
            let meter = Simulator::start(listen, settings).await.unwrap();
            let via = Endpoint::new(scheme, meter.address());
            let options = Options::new(title, ".1".parse().unwrap());
            let mut head_end = HeadEnd::connect(&via, options).await.unwrap();

            let switch = simulator::SERVICE_SWITCH;
            for (parameters, result) in [
                (simulator::OPEN_SWITCH, ProcedureResult::COMPLETED),
                (&[9], ProcedureResult::INVALID_PARAMETER),
            ] {
                let outcome = head_end.run_procedure(switch, parameters).await;
                assert_eq!(outcome.unwrap(), result);
                assert!(meter.state(0).unwrap().switch_open);
            }
            // With the switch open, the register stands still.
            let registers = head_end.read_registers().await.unwrap();
            let summation = registers.total.summations[0].to_f64();
            assert_eq!(summation, meter.state(0).unwrap().summation as f64);
        }
    }
}
