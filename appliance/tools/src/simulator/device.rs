//! The meter as a C12.19 end device: what it measures, its tables and its procedures.

use std::time::Duration;

use c1222::tables::{
    Clock, ClockFlags, CurrentRegisters, DeviceId, DeviceMode, DeviceStatus, Format, GeneralConfig,
    ManufacturerId, ProcedureCall, ProcedureId, ProcedureResponse, ProcedureResult, RegisterFlags,
    RegisterLayout, Selector,
};
use c1222::{ResponseCode, TableId};

use super::State;

pub const SERIAL_LEN: usize = 16;
/// The parameters of [`SERVICE_SWITCH`].
pub const OPEN_SWITCH: &[u8] = &[1];
const CLOSE_SWITCH: &[u8] = &[0];
const SWITCH_NUMBER: u16 = 1;

/// Little-endian ASCII; times in minutes since 1970; offset access; summations of 8 bytes and
/// demands of 4.
pub const FORMAT: Format = Format::from_bytes([0x02, 0x0B, 0x8B]);
const MAKER: &[u8; 4] = b"AMPH";
const TABLES: [u16; 9] = [0, 1, 3, 5, 7, 8, 21, 23, 52];
const WRITABLE_TABLES: [u16; 2] = [5, 7];
const MAX_PARAMETERS: u8 = 16;
const SECONDS_PER_DAY: u64 = 24 * 3600;

/// The manufacturer's procedure that opens and closes the service switch.
pub const SERVICE_SWITCH: ProcedureId = match ProcedureId::manufacturer(SWITCH_NUMBER) {
    Ok(procedure) => procedure,
    Err(_) => panic!("the number is in range"),
};

#[derive(Debug)]
pub struct EndDevice {
    serial: [u8; SERIAL_LEN],
    id: [u8; 20],
    load_watts: u32,
    /// The energy delivered up to `metered_until`.
    millijoules: u128,
    metered_until: Duration,
    switch_open: bool,
    /// The highest load since the last demand reset, and the clock's minute when it began.
    peak: (u32, u32),
    cumulative_demand: u64,
    demand_resets: u8,
    /// How many seconds the meter's clock is ahead.
    clock_error: i64,
    last_call: Vec<u8>,
    last_outcome: [u8; 4],
}

impl EndDevice {
    pub fn new(serial: &str, now: Duration) -> Self {
        let mix = |seed: u32, byte| seed.wrapping_add(u32::from(byte)).wrapping_mul(0x9E37_79B1);
        let seed = serial.bytes().fold(0, mix);
        // At least 3.6 kW, so that the register moves every second.
        let load_watts = 3600 + seed % 3600;
        Self {
            serial: padded(serial),
            id: padded(serial),
            load_watts,
            millijoules: u128::from(1_000_000 + seed % 9_000_000) * 3_600_000,
            metered_until: now,
            switch_open: false,
            peak: (load_watts, (now.as_secs() / 60) as u32),
            cumulative_demand: 0,
            demand_resets: 0,
            clock_error: 0,
            last_call: vec![0; 3],
            last_outcome: [0; 4],
        }
    }

    /// Runs the meter up to `now`, which is then the time of all that follows.
    pub fn advance(&mut self, now: Duration) {
        let elapsed = now.saturating_sub(self.metered_until);
        self.millijoules += elapsed.as_micros() * u128::from(self.present_load()) / 1000;
        self.metered_until += elapsed;
    }

    pub fn state(&self) -> State {
        State {
            summation: (self.millijoules / 3_600_000) as u64,
            switch_open: self.switch_open,
        }
    }

    pub fn read(&self, table: TableId) -> Result<Vec<u8>, ResponseCode> {
        Ok(match table {
            GeneralConfig::TABLE => general_config(),
            ManufacturerId::TABLE => {
                [&MAKER[..], b"SIM     ", &[1, 0, 1, 0], &self.serial].concat()
            }
            DeviceStatus::TABLE => {
                vec![
                    DeviceMode::METERING.bits(),
                    0,
                    0,
                    0,
                    self.switch_open.into(),
                ]
            }
            DeviceId::TABLE => self.id.to_vec(),
            ProcedureCall::TABLE => self.last_call.clone(),
            ProcedureResponse::TABLE => self.last_outcome.to_vec(),
            RegisterLayout::TABLE => {
                let flags = RegisterFlags::DATE_TIME
                    | RegisterFlags::RESET_COUNTER
                    | RegisterFlags::CUMULATIVE_DEMAND;
                // Energy delivered and received, and one demand with one peak.
                vec![flags.bits(), 0, 0, 2, 1, 0, 1, 0, 0, 0]
            }
            CurrentRegisters::TABLE => [
                &[self.demand_resets][..],
                &self.state().summation.to_le_bytes(),
                &0_u64.to_le_bytes(),
                &self.peak.1.to_le_bytes(),
                &self.cumulative_demand.to_le_bytes(),
                &self.peak.0.to_le_bytes(),
            ]
            .concat(),
            Clock::TABLE => {
                // 1970 began on a Thursday.
                let weekday = ((self.clock() / SECONDS_PER_DAY + 4) % 7) as u8;
                let rest = [(self.clock() % 60) as u8, weekday | ClockFlags::GMT.bits()];
                [&self.minute().to_le_bytes()[..], &rest].concat()
            }
            _ => return Err(ResponseCode::IAR),
        })
    }

    /// Writes at `offset`, or without one the whole table.
    pub fn write(
        &mut self,
        table: TableId,
        offset: Option<usize>,
        data: &[u8],
    ) -> Result<(), ResponseCode> {
        let target = match (table, offset) {
            (ProcedureCall::TABLE, None | Some(0)) => return self.call(data),
            (DeviceId::TABLE, None) => Some(&mut self.id[..]),
            (DeviceId::TABLE, Some(offset)) => self.id.get_mut(offset..offset + data.len()),
            _ => None,
        };
        let target = target.filter(|target| target.len() == data.len());
        target.ok_or(ResponseCode::IAR)?.copy_from_slice(data);
        Ok(())
    }

    fn call(&mut self, table: &[u8]) -> Result<(), ResponseCode> {
        let call = ProcedureCall::parse(table, FORMAT).ok();
        let call = call.filter(|call| call.parameters.len() <= MAX_PARAMETERS.into());
        let call = call.ok_or(ResponseCode::IAR)?;
        let result = self.run(call.procedure, call.parameters);
        self.last_call = table.to_vec();
        let is_posted = match call.selector {
            Selector::Never => false,
            Selector::OnError => result != ProcedureResult::COMPLETED,
            _ => true,
        };
        if is_posted {
            self.last_outcome = [table[0], table[1], call.sequence, result.0];
        }
        Ok(())
    }

    fn run(&mut self, procedure: ProcedureId, parameters: &[u8]) -> ProcedureResult {
        let is_switch = procedure == SERVICE_SWITCH;
        match (procedure, parameters) {
            (ProcedureId::REMOTE_RESET, &[actions]) => {
                if actions & 1 != 0 {
                    self.cumulative_demand += u64::from(self.peak.0);
                    self.peak = (self.present_load(), self.minute());
                    self.demand_resets = self.demand_resets.wrapping_add(1);
                }
            }
            (ProcedureId::SET_TIME, &[mask, a, b, c, d, second @ 0..60, _qualifier, ..]) => {
                let given = u64::from(u32::from_le_bytes([a, b, c, d])) * 60 + u64::from(second);
                // Bit 0 sets the time of day, and bit 1 the date.
                let [time, date] = [1, 2].map(|bit| match mask & bit {
                    0 => self.clock(),
                    _ => given,
                });
                let clock = date - date % SECONDS_PER_DAY + time % SECONDS_PER_DAY;
                self.clock_error = clock as i64 - self.metered_until.as_secs() as i64;
            }
            (_, OPEN_SWITCH | CLOSE_SWITCH) if is_switch => {
                self.switch_open = parameters == OPEN_SWITCH;
                if self.present_load() > self.peak.0 {
                    self.peak = (self.present_load(), self.minute());
                }
            }
            (ProcedureId::REMOTE_RESET | ProcedureId::SET_TIME, _) => {
                return ProcedureResult::INVALID_PARAMETER;
            }
            _ if is_switch => return ProcedureResult::INVALID_PARAMETER,
            _ => return ProcedureResult::UNKNOWN_PROCEDURE,
        }
        ProcedureResult::COMPLETED
    }

    fn present_load(&self) -> u32 {
        if self.switch_open { 0 } else { self.load_watts }
    }

    /// Seconds since 1970, by the meter's own clock.
    fn clock(&self) -> u64 {
        let seconds = self.metered_until.as_secs();
        seconds.saturating_add_signed(self.clock_error)
    }

    fn minute(&self) -> u32 {
        (self.clock() / 60) as u32
    }
}

fn general_config() -> Vec<u8> {
    let procedures = [ProcedureId::REMOTE_RESET, ProcedureId::SET_TIME].map(ProcedureId::number);
    let (electricity, default_set, max_response, version) = (2, 0, 0, [2, 0]);
    let (set_sizes, manufacturer_status_len, pending_tables) = ([7, 0, 2, 1], 1, 0);
    [
        &FORMAT.to_bytes()[..],
        MAKER,
        &[electricity, default_set, MAX_PARAMETERS, max_response],
        &version,
        &set_sizes,
        &[manufacturer_status_len, pending_tables],
        &set::<7>(&TABLES),
        &set::<2>(&procedures),
        &set::<1>(&[SWITCH_NUMBER]),
        &set::<7>(&WRITABLE_TABLES),
    ]
    .concat()
}

fn set<const LEN: usize>(members: &[u16]) -> [u8; LEN] {
    let mut set = [0; LEN];
    for member in members {
        set[usize::from(member / 8)] |= 1 << (member % 8);
    }
    set
}

fn padded<const LEN: usize>(text: &str) -> [u8; LEN] {
    std::array::from_fn(|index| *text.as_bytes().get(index).unwrap_or(&b' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Duration = Duration::from_secs(1_800_000_000);
    const HOUR: Duration = Duration::from_secs(3600);

    #[test]
    fn st0_lists_exactly_what_the_device_does() {
        let mut device = EndDevice::new("S1", START);
        let config = GeneralConfig::parse(&general_config()).unwrap();
        for number in 0..100 {
            let bytes = device.read(TableId(number));
            assert_eq!(bytes.is_ok(), config.standard_tables.contains(number));
            let written = device.write(TableId(number), None, &bytes.unwrap_or_default());
            assert_eq!(
                written.is_ok(),
                config.writable_standard_tables.contains(number)
            );

            for (procedure, set) in [
                (ProcedureId::standard(number), &config.standard_procedures),
                (
                    ProcedureId::manufacturer(number),
                    &config.manufacturer_procedures,
                ),
            ] {
                let result = device.run(procedure.unwrap(), &[]);
                assert_eq!(
                    result != ProcedureResult::UNKNOWN_PROCEDURE,
                    set.contains(number)
                );
            }
        }
    }

    #[test]
    fn energy_flows_only_while_the_switch_is_closed() {
        let mut device = EndDevice::new("S1", START);
        let expected = device.state().summation + 2 * u64::from(device.load_watts);
        for (hours, position) in [(1, OPEN_SWITCH), (5, CLOSE_SWITCH), (6, OPEN_SWITCH)] {
            device.advance(START + hours * HOUR);
            device.run(SERVICE_SWITCH, position);
        }
        assert_eq!(device.state().summation, expected);
    }

    #[test]
    fn a_demand_reset_is_counted_and_accumulated() {
        let mut device = EndDevice::new("S1", START);
        device.write(TableId(7), Some(0), &[9, 0, 42, 1]).unwrap();
        assert_eq!(device.read(TableId(8)).unwrap(), [9, 0, 42, 0]);

        let layout = RegisterLayout::parse(&device.read(TableId(21)).unwrap()).unwrap();
        let bytes = device.read(TableId(23)).unwrap();
        let registers = CurrentRegisters::parse(&bytes, FORMAT, &layout).unwrap();
        assert_eq!(registers.demand_resets, Some(1));
        let cumulative = registers.total.demands[0].cumulative.unwrap();
        assert_eq!(cumulative.to_f64(), f64::from(device.load_watts));
    }

    #[test]
    fn the_clock_runs_on_from_where_it_is_set() {
        let mut device = EndDevice::new("S1", START);
        device.run(ProcedureId::SET_TIME, &[3, 90, 0, 0, 0, 15, 0]);
        device.advance(START + HOUR);
        let clock = Clock::parse(&device.read(Clock::TABLE).unwrap(), FORMAT).unwrap();
        assert_eq!(clock.time.unwrap().to_string(), "1970-01-01 02:30:15");
        assert_eq!(clock.weekday, 4);
    }

    #[test]
    fn writes_stay_inside_their_table() {
        let mut device = EndDevice::new("S1", START);
        device.write(DeviceId::TABLE, Some(0), b"A").unwrap();
        for offset in [None, Some(19), Some(0xFF_FFFF)] {
            assert_eq!(
                device.write(DeviceId::TABLE, offset, b"xx"),
                Err(ResponseCode::IAR)
            );
        }
        assert_eq!(device.id, padded("A1"));
    }
}
