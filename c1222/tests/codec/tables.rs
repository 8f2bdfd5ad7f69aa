//! C12.19 tables, and the number and time formats in them.

use c1222::tables::{
    ByteOrder, Clock, CurrentRegisters, DeviceId, DeviceStatus, Format, GeneralConfig,
    ManufacturerId, Number, NumberFormat, ProcedureCall, ProcedureId, ProcedureResponse,
    ProcedureResult, RegisterLayout, Selector, StatusFlags, TimeFormat,
};
use c1222::{ErrorKind, ParseError};

use crate::support::{bytes, fault};

pub const ST0: &str = "02 0A 78 41424344 02 00 10 20 02 01 02 01 01 00 01 03 2B01 80 04 8000 01";
pub const ST21: &str = "36 00 00 01 01 01 02 01 00 00";
pub const ST23: &str = "07 \
    01000000 1A01020304 0000000000 02000000 03000000 040000 050000 060000 070000 \
    08000000 1A0C1F173B FFFFFFFFFF 09000000 0A000000 0B0000 0C0000 0D0000 0E0000";

const LITTLE: Format = Format::from_bytes([0x02, 0x02, 0x88]);
const BIG: Format = Format::from_bytes([0x03, 0x02, 0x88]);

/// The one summation of an ST23, in number format `code` and signed form `signed`.
fn number(big_endian: bool, signed: u8, code: u8, field: &[u8]) -> Result<Number, ParseError> {
    let format = Format::from_bytes([2 | u8::from(big_endian), signed << 6, code]);
    let layout = RegisterLayout::parse(&[0, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    Ok(CurrentRegisters::parse(field, format, &layout)?
        .total
        .summations[0])
}

#[test]
fn st0_describes_the_device() {
    let config = GeneralConfig::parse(&bytes(ST0)).unwrap();
    let format = config.format;
    assert_eq!(
        (format.byte_order(), format.time_format()),
        (ByteOrder::Little, Some(TimeFormat::Binary))
    );
    assert_eq!(
        (format.ni1(), format.ni2()),
        (
            Some(NumberFormat::Integer(4)),
            Some(NumberFormat::Integer(3))
        )
    );
    assert!(format.offset_access() && !format.index_access());
    assert_eq!((&config.device_class, config.nameplate), (b"ABCD", 2));
    assert_eq!(
        (
            config.max_procedure_parameters,
            config.max_procedure_response
        ),
        (16, 32)
    );
    assert_eq!(
        (config.version, config.revision, config.pending_tables),
        (2, 1, 3)
    );
    let sets = [
        config.standard_tables,
        config.manufacturer_tables,
        config.standard_procedures,
        config.manufacturer_procedures,
        config.writable_standard_tables,
        config.writable_manufacturer_tables,
    ];
    assert_eq!(
        format!("{sets:?}"),
        "[{0, 1, 3, 5, 8}, {7}, {2}, {}, {7}, {0}]"
    );
    assert!(!sets[0].contains(u16::MAX));
}

#[test]
fn st1_and_st5_come_as_text_or_bcd() {
    let table =
        ManufacturerId::parse(b"ACMEMODEL 1 \x01\x02\x03\x04          SN0042", LITTLE).unwrap();
    assert_eq!(
        format!(
            "{}/{}/{}",
            table.manufacturer, table.model, table.serial_number
        ),
        "ACME/MODEL 1/SN0042"
    );
    assert_eq!((table.hardware_version, table.hardware_revision), (1, 2));
    assert_eq!((table.firmware_version, table.firmware_revision), (3, 4));

    let bcd = Format::from_bytes([0x02, 0x20, 0]);
    let table = ManufacturerId::parse(b"ACMEMODEL 1 \x01\x02\x03\x04\0\0\0\0\x12\x34\x56\x78", bcd);
    assert_eq!(table.unwrap().serial_number.as_str(), "0000000012345678");
    assert_eq!(
        DeviceId::parse(&[0x42; 10], bcd).unwrap().id.as_str(),
        "42".repeat(10)
    );
}

#[test]
fn text_follows_the_character_set_and_prints_safely() {
    for (set, expected) in [(1, "\u{FFFD}\u{FFFD}"), (2, "Ã©"), (3, "é")] {
        let table = DeviceId::parse(
            b"\xC3\xA9\x1B[2J\n           \0\0",
            Format::from_bytes([set << 1, 0, 0]),
        );
        assert_eq!(
            table.unwrap().id.to_string(),
            format!("{expected}\\u{{1b}}[2J\\n")
        );
    }
}

#[test]
fn st3_names_its_flags() {
    let config = GeneralConfig::parse(&bytes(ST0)).unwrap();
    let table = DeviceStatus::parse(&bytes("01 0091 00 AA"), &config).unwrap();
    assert_eq!(table.mode.to_string(), "metering");
    assert_eq!(
        table.status.to_string(),
        "low battery, tamper detected, 0x8000"
    );
    assert!(table.status.contains(StatusFlags::TAMPER));
    assert_eq!(table.manufacturer_status, [0xAA]);
    assert_eq!(StatusFlags::default().to_string(), "none");
    let short = DeviceStatus::parse(&bytes("01 0091 00"), &config);
    assert_eq!(
        fault(short),
        ("ST3 manufacturer status", 4, ErrorKind::Truncated)
    );
}

#[test]
fn procedure_ids_can_be_constants() {
    let last = const { [ProcedureId::standard(2047), ProcedureId::manufacturer(2047)] };
    assert_eq!(last.map(|id| id.unwrap().to_string()), ["SP2047", "MP2047"]);
    const { assert!(ProcedureId::manufacturer(2048).is_err()) };
}

#[test]
fn procedures_follow_the_byte_order() {
    let call = ProcedureCall {
        procedure: ProcedureId::manufacturer(0x105).unwrap(),
        selector: Selector::OnError,
        sequence: 7,
        parameters: &[0xAA],
    };
    for (format, hex) in [(LITTLE, "0519 07 AA"), (BIG, "1905 07 AA")] {
        assert_eq!(call.to_vec(format), bytes(hex));
        assert_eq!(ProcedureCall::parse(&bytes(hex), format), Ok(call));
    }
    let mut service = Vec::new();
    call.to_request(BIG).encode(&mut service).unwrap();
    assert_eq!(service, bytes("40 0007 0004 190507AA 31"));
    assert!(ProcedureId::standard(2048).is_err());
    assert_eq!(
        fault(ProcedureCall::parse(&bytes("4000 07"), BIG)).0,
        "ST7 procedure"
    );

    let table = ProcedureResponse::parse(&[9, 0, 7, 5, 0xBB], LITTLE).unwrap();
    assert_eq!(
        (table.procedure, table.sequence),
        (ProcedureId::REMOTE_RESET, 7)
    );
    assert_eq!(
        (table.result, table.data),
        (ProcedureResult::NOT_AUTHORISED, &[0xBB][..])
    );
    assert_eq!(
        format!("{} {}", table.procedure, table.result),
        "SP9 not authorised"
    );
}

#[test]
fn st23_follows_the_layout_in_st21() {
    let format = GeneralConfig::parse(&bytes(ST0)).unwrap().format;
    let (layout, wire) = (RegisterLayout::parse(&bytes(ST21)).unwrap(), bytes(ST23));
    let table = CurrentRegisters::parse(&wire, format, &layout).unwrap();
    assert_eq!((table.demand_resets, table.tiers.len()), (Some(7), 1));
    for (block, first, time) in [
        (&table.total, 1, "2026-01-02 03:04"),
        (&table.tiers[0], 8, "2026-12-31 23:59"),
    ] {
        let value = |nth: i64| Number::Integer(first + nth);
        let demand = &block.demands[0];
        assert_eq!(block.summations, [value(0)]);
        assert_eq!(
            (demand.cumulative, demand.continuous_cumulative),
            (Some(value(1)), Some(value(2)))
        );
        assert_eq!(
            (demand.peaks[0].value, demand.peaks[1].value),
            (value(3), value(4))
        );
        assert_eq!(demand.peaks[0].time.unwrap().to_string(), time);
        assert_eq!(demand.peaks[1].time, None);
        assert_eq!(block.coincident_values, [[value(5), value(6)]]);
    }
    assert_eq!(
        fault(CurrentRegisters::parse(&wire[..25], format, &layout)),
        ("ST23 demand", 23, ErrorKind::Truncated)
    );
    let longer = [&wire[..], &[0]].concat();
    assert_eq!(
        fault(CurrentRegisters::parse(&longer, format, &layout)),
        ("ST23", wire.len(), ErrorKind::TrailingBytes(1))
    );
}

#[test]
fn an_empty_st23_cannot_claim_thousands_of_registers() {
    let layout = RegisterLayout::parse(&[0, 0, 0, 0, 255, 255, 0, 255, 0, 0]).unwrap();
    let table = CurrentRegisters::parse(&[], BIG, &layout).unwrap();
    assert!(
        table
            .tiers
            .iter()
            .all(|tier| tier.demands.is_empty() && tier.coincident_values.is_empty())
    );
}

#[test]
fn binary_numbers_decode_in_both_byte_orders() {
    for (signed, code, hex, expected) in [
        (0, 0, "C004000000000000", "-2.5"),
        (0, 1, "3DCCCCCD", "0.1"),
        (0, 4, "0001E848", "12.5000"),
        (0, 4, "FFFFFFFF", "-0.0001"),
        (0, 7, "800000", "-8388608"),
        (0, 8, "7FFFFFFF", "2147483647"),
        (0, 9, "0100000000", "4294967296"),
        (0, 10, "FFFFFFFFFFFE", "-2"),
        (0, 11, "8000000000000000", "-9223372036854775808"),
        (1, 7, "FFFFFE", "-1"),
        (1, 11, "FFFFFFFFFFFFFFFF", "0"),
        (2, 8, "80000005", "-5"),
    ] {
        let mut field = bytes(hex);
        assert_eq!(
            number(true, signed, code, &field).unwrap().to_string(),
            expected
        );
        field.reverse();
        assert_eq!(
            number(false, signed, code, &field).unwrap().to_string(),
            expected
        );
    }
    assert_eq!(fault(number(true, 3, 8, &[0; 4])).0, "ST23 summation");
    assert_eq!(fault(number(true, 0, 14, &[0; 4])).0, "ST23 summation");
}

#[test]
fn decimal_numbers_keep_every_digit() {
    for (code, field, expected) in [
        (2, &b"  -1.25E+03 "[..], "-125e1"),
        (3, b" +0.50", "0.50"),
        (3, b"1.^-30", "1e-30"),
        (13, b"123456789012345678901", "123456789012345678901"),
        (5, b"\x00\x00\x00\x12\x34\x56", "123456"),
        (6, b"\xBB\xA1\x2D\x50", "-12.50"),
        (12, b"\x99\x99\x99\x99\x99\x99\x99\x99", "9999999999999999"),
    ] {
        let number = number(false, 0, code, field).unwrap();
        assert_eq!(number.to_string(), expected);
        assert_eq!(number.to_f64(), expected.parse::<f64>().unwrap());
    }
    for (code, field) in [
        (3, &b"      "[..]),
        (3, b"1.2.3 "),
        (3, b"  .-5 "),
        (3, b"1E    "),
        (6, b"\0\0\0\xFF"),
    ] {
        assert_eq!(fault(number(false, 0, code, field)).0, "ST23 summation");
    }
}

#[test]
fn long_times_decode_in_every_format() {
    let clock = |code, hex| {
        Clock::parse(
            &[bytes(hex), vec![0x3B]].concat(),
            Format::from_bytes([3, code, 0]),
        )
    };
    for (code, hex, expected) in [
        (1, "991231235958", "1999-12-31 23:59:58"),
        (2, "59021C010203", "2089-02-28 01:02:03"),
        (2, "00021D000000", "2000-02-29 00:00:00"),
        (3, "01C9C380 2A", "2027-01-15 08:00:42"),
        (4, "00000001", "1970-01-01 00:00:01"),
        (4, "38BB0C00", "2000-02-29 00:00:00"),
        (4, "F4D41F80", "2100-03-01 00:00:00"),
    ] {
        assert_eq!(
            clock(code, hex).unwrap().time.unwrap().to_string(),
            expected
        );
    }
    let no_clock = clock(0, "").unwrap();
    assert_eq!((no_clock.time, no_clock.weekday), (None, 3));
    assert_eq!(
        no_clock.flags.to_string(),
        "daylight saving time, GMT, time zone applied"
    );
    for (code, hex) in [
        (1, "1A0101000000"),
        (2, "01021D000000"),
        (2, "640101000000"),
        (3, "00000001 3C"),
        (5, ""),
    ] {
        assert_eq!(fault(clock(code, hex)).0, "ST52 time", "{hex}");
    }
}

#[test]
fn short_times_decode_in_every_format() {
    let layout = RegisterLayout::parse(&[2, 0, 0, 0, 1, 0, 1, 0, 0, 0]).unwrap();
    for (code, hex, expected) in [
        (0, "", None),
        (1, "2701150800", Some("2027-01-15 08:00")),
        (3, "01C9C380", Some("2027-01-15 08:00")),
        (4, "01C9C380", Some("2027-01-15 08:00")),
        (4, "6B49D201", Some("2027-01-15 08:00:01")),
    ] {
        let (wire, format) = (
            [bytes(hex), vec![0; 4]].concat(),
            Format::from_bytes([3, code, 0x88]),
        );
        let table = CurrentRegisters::parse(&wire, format, &layout).unwrap();
        assert_eq!(
            table.total.demands[0].peaks[0]
                .time
                .map(|time| time.to_string())
                .as_deref(),
            expected
        );
    }
}
