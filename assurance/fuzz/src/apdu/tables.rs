//! C12.19 tables, in whatever format and layout the meter claims.

use c1222::tables::{
    Clock, CurrentRegisters, DeviceId, DeviceStatus, Format, GeneralConfig, ManufacturerId,
    ProcedureCall, ProcedureResponse, RegisterLayout,
};

use super::accepted;
use crate::script::{Script, field};

pub fn check(input: &[u8]) {
    let mut script = Script(input);
    let format = Format::from_bytes(script.array());
    let (config, layout) = (script.bytes(), script.bytes());
    let table = script.rest();

    if let Some(config) = accepted(config, GeneralConfig::parse(config)) {
        let tables = &config.standard_tables;
        assert!(tables.iter().all(|number| tables.contains(number)));
        accepted(table, DeviceStatus::parse(table, &config));
    }
    accepted(table, ManufacturerId::parse(table, format));
    accepted(table, DeviceId::parse(table, format));
    accepted(table, ProcedureResponse::parse(table, format));
    if let Some(call) = accepted(table, ProcedureCall::parse(table, format)) {
        assert_eq!(call.to_vec(format), table);
    }
    if let Some(time) = accepted(table, Clock::parse(table, format)).and_then(|clock| clock.time) {
        assert!(
            (1..=12).contains(&time.month) && (1..=31).contains(&time.day),
            "{time}"
        );
        assert!(time.hour < 24 && time.minute < 60, "{time}");
    }
    if let Some(layout) = accepted(layout, RegisterLayout::parse(layout))
        && let Some(registers) = accepted(table, CurrentRegisters::parse(table, format, &layout))
    {
        assert_eq!(registers.tiers.len(), usize::from(layout.tiers));
        assert_eq!(
            registers.total.summations.len(),
            usize::from(layout.summations)
        );
        for number in registers.total.summations {
            assert!(number.to_string().parse::<f64>().is_ok(), "{number:?}");
        }
    }
}

/// Tables of zeros and of digits, which are valid in most formats, under each number format.
pub fn seeds() -> Vec<Vec<u8>> {
    let config = field(&[0; 19]);
    let layout = field(&[0x36, 0, 0, 1, 1, 1, 1, 1, 0, 0]);
    let mut seeds = Vec::new();
    for numbers in 0..16 {
        let format = [0x02, numbers % 5, numbers * 0x11];
        for (byte, len) in [(1, 7), (b'1', 20), (b'1', 32), (0, 59), (b'1', 160)] {
            seeds.push([&format[..], &config, &layout, &vec![byte; len]].concat());
        }
    }
    seeds
}
