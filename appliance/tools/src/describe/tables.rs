//! The C12.19 tables that we know, as named fields. Text and JSON are both printed from these.

use c1222::tables::{
    ByteOrder, Clock, CurrentRegisters, DeviceId, DeviceStatus, Format, GeneralConfig,
    ManufacturerId, Number, ProcedureCall, ProcedureResponse, RegisterBlock, RegisterLayout, Set,
};
use c1222::{ParseError, TableId};
use serde_json::{Value, json};

use super::printable;

/// ASCII, with identifiers as text.
const PLAIN_TEXT: Format = Format::from_bytes([0x02, 0, 0]);
const WEEKDAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];

/// What is known of how one meter lays out its tables.
#[derive(Debug, Default)]
pub struct Layout {
    config: Option<GeneralConfig>,
    registers: Option<RegisterLayout>,
    /// What to read ST1 and ST5 with until ST0 is known.
    assumed: Option<Format>,
}

/// Why a known table could not be decoded.
#[derive(Debug, thiserror::Error)]
pub enum Undecodable {
    #[error("that needs the meter's {0}")]
    Needs(TableId),
    #[error(transparent)]
    Malformed(#[from] ParseError),
}

/// What a table is called, if it is one that [`Layout::describe`] decodes.
pub fn name(table: TableId) -> Option<&'static str> {
    Some(match table {
        GeneralConfig::TABLE => "general configuration",
        ManufacturerId::TABLE => "manufacturer identification",
        DeviceStatus::TABLE => "mode and status",
        DeviceId::TABLE => "device identification",
        ProcedureCall::TABLE => "procedure call",
        ProcedureResponse::TABLE => "procedure response",
        RegisterLayout::TABLE => "register layout",
        CurrentRegisters::TABLE => "current registers",
        Clock::TABLE => "clock",
        _ => return None,
    })
}

/// The tables to [`learn`](Layout::learn) before this one can be decoded.
pub fn prerequisites(table: TableId) -> &'static [TableId] {
    match table {
        GeneralConfig::TABLE | RegisterLayout::TABLE => &[],
        CurrentRegisters::TABLE => &[GeneralConfig::TABLE, RegisterLayout::TABLE],
        _ if name(table).is_some() => &[GeneralConfig::TABLE],
        _ => &[],
    }
}

impl Layout {
    /// For captures, which seldom include ST0. A BCD identifier is shorter, and so is not misread.
    pub fn assuming_text() -> Self {
        Self {
            assumed: Some(PLAIN_TEXT),
            ..Self::default()
        }
    }

    /// Takes note of a whole table, if it is one that describes others.
    pub fn learn(&mut self, table: TableId, bytes: &[u8]) {
        match table {
            GeneralConfig::TABLE => self.config = GeneralConfig::parse(bytes).ok(),
            RegisterLayout::TABLE => self.registers = RegisterLayout::parse(bytes).ok(),
            _ => {}
        }
    }

    /// The fields of a whole table, or `None` if it is not one that we know.
    pub fn describe(&self, table: TableId, bytes: &[u8]) -> Result<Option<Value>, Undecodable> {
        let config = || (self.config.as_ref()).ok_or(Undecodable::Needs(GeneralConfig::TABLE));
        let format = || config().map(|config| config.format);
        let text_format = || format().or_else(|error| self.assumed.ok_or(error));

        Ok(Some(match table {
            GeneralConfig::TABLE => general_config(&GeneralConfig::parse(bytes)?),
            ManufacturerId::TABLE => {
                let it = ManufacturerId::parse(bytes, text_format()?)?;
                json!({
                    "manufacturer": printable(it.manufacturer.trimmed()),
                    "model": printable(it.model.trimmed()),
                    "hardware": format!("{}.{}", it.hardware_version, it.hardware_revision),
                    "firmware": format!("{}.{}", it.firmware_version, it.firmware_revision),
                    "serial_number": printable(it.serial_number.trimmed()),
                })
            }
            DeviceStatus::TABLE => {
                let it = DeviceStatus::parse(bytes, config()?)?;
                json!({
                    "mode": it.mode.to_string(),
                    "alarms": it.status.to_string(),
                    "second_status": it.status2,
                    "manufacturer_status": hex::encode(it.manufacturer_status),
                })
            }
            DeviceId::TABLE => {
                let it = DeviceId::parse(bytes, text_format()?)?;
                json!({ "device_id": printable(it.id.trimmed()) })
            }
            ProcedureCall::TABLE => {
                let it = ProcedureCall::parse(bytes, format()?)?;
                json!({
                    "procedure": it.procedure.to_string(),
                    "sequence": it.sequence,
                    "parameters": hex::encode(it.parameters),
                })
            }
            ProcedureResponse::TABLE => {
                let it = ProcedureResponse::parse(bytes, format()?)?;
                json!({
                    "procedure": it.procedure.to_string(),
                    "sequence": it.sequence,
                    "result": it.result.to_string(),
                    "data": hex::encode(it.data),
                })
            }
            RegisterLayout::TABLE => register_layout(&RegisterLayout::parse(bytes)?),
            CurrentRegisters::TABLE => {
                let format = format()?;
                let layout = (self.registers).ok_or(Undecodable::Needs(RegisterLayout::TABLE))?;
                let it = CurrentRegisters::parse(bytes, format, &layout)?;
                json!({
                    "demand_resets": it.demand_resets,
                    "total": register_block(&it.total),
                    "tiers": each(&it.tiers, register_block),
                })
            }
            Clock::TABLE => {
                let it = Clock::parse(bytes, format()?)?;
                json!({
                    "time": it.time.map(|time| time.to_string()),
                    "weekday": WEEKDAYS.get(usize::from(it.weekday)),
                    "flags": it.flags.to_string(),
                })
            }
            _ => return Ok(None),
        }))
    }
}

fn general_config(config: &GeneralConfig) -> Value {
    let format = config.format;
    let members = |set: &Set| set.iter().collect::<Value>();
    json!({
        "device_class": config.device_class.escape_ascii().to_string(),
        "measures": (["gas", "water", "electricity"].get(usize::from(config.nameplate))),
        "c1219_version": format!("{}.{}", config.version, config.revision),
        "byte_order": match format.byte_order() {
            ByteOrder::Little => "little-endian",
            ByteOrder::Big => "big-endian",
        },
        "character_set": format.character_set().map(|it| format!("{it:?}")),
        "time_format": format.time_format().map(|it| format!("{it:?}")),
        "summation_format": format.ni1().map(|it| format!("{it:?}")),
        "demand_format": format.ni2().map(|it| format!("{it:?}")),
        "offset_access": format.offset_access(),
        "index_access": format.index_access(),
        "standard_tables": members(&config.standard_tables),
        "manufacturer_tables": members(&config.manufacturer_tables),
        "standard_procedures": members(&config.standard_procedures),
        "manufacturer_procedures": members(&config.manufacturer_procedures),
        "writable_standard_tables": members(&config.writable_standard_tables),
        "writable_manufacturer_tables": members(&config.writable_manufacturer_tables),
    })
}

fn register_layout(layout: &RegisterLayout) -> Value {
    json!({
        "flags": layout.flags.to_string(),
        "self_reads": layout.self_reads,
        "summations": layout.summations,
        "demands": layout.demands,
        "coincident_values": layout.coincident_values,
        "occurrences": layout.occurrences,
        "tiers": layout.tiers,
        "present_demands": layout.present_demands,
        "present_values": layout.present_values,
    })
}

fn register_block(block: &RegisterBlock) -> Value {
    json!({
        "summations": each(&block.summations, number),
        "demands": each(&block.demands, |demand| json!({
            "cumulative": demand.cumulative.as_ref().map(number),
            "continuous_cumulative": demand.continuous_cumulative.as_ref().map(number),
            "peaks": each(&demand.peaks, |peak| json!({
                "value": number(&peak.value),
                "time": peak.time.map(|time| time.to_string()),
            })),
        })),
        "coincident_values": each(&block.coincident_values, |values| each(values, number)),
    })
}

/// Converts through decimal text, so that a 4-byte 0.1 gains no digits. Infinity and NaN stay
/// strings, since JSON lacks them.
fn number(number: &Number) -> Value {
    let digits = number.to_string();
    digits.parse().map_or(Value::String(digits), Value::Number)
}

fn each<T>(items: &[T], describe: impl Fn(&T) -> Value) -> Value {
    items.iter().map(describe).collect()
}

#[cfg(test)]
mod tests {
    use amphikey_testkit::{json_bytes, vector_json};

    use super::*;

    #[test]
    fn a_real_meters_registers_decode_once_its_layout_is_known() {
        let Some(vectors) = vector_json("c1222/c1219_tables.json") else {
            return;
        };
        let [st0, st21, st23] = [0, 1, 2].map(|index| json_bytes(&vectors["tables"][index]["hex"]));
        let mut layout = Layout::default();
        for (table, bytes) in prerequisites(TableId(23)).iter().zip([st0, st21]) {
            let outcome = layout.describe(TableId(23), &st23);
            assert!(matches!(outcome, Err(Undecodable::Needs(needed)) if needed == *table));
            layout.learn(*table, &bytes);
        }
        let fields = layout.describe(TableId(23), &st23).unwrap().unwrap();
        let expected = &vectors["tables"][2]["expected"];
        assert_eq!(fields["total"]["summations"], expected["total_summations"]);
    }
}
