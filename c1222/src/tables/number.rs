//! Measured values, in each of the formats that ST0 can name.

use alloc::format;
use core::fmt;

use nom::Parser;

use super::{Format, NumberFormat, SignedForm, Text};
use crate::ErrorKind;
use crate::parse::{Parse, checked, fail};

/// The most decimal places that are displayed in full, and as many as a text field can hold.
const MAX_PLACES: u32 = 20;

/// A measured value, exactly as the device holds it. Its unit and scale are in other tables.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Number {
    /// From one of the integer formats.
    Integer(i64),
    /// From text, BCD or fixed point: `mantissa` × 10<sup>`exponent`</sup>.
    Decimal {
        /// The digits, with the sign.
        mantissa: i128,
        /// The power of ten.
        exponent: i32,
    },
    /// From the 4-byte floating-point format.
    Float32(f32),
    /// From the 8-byte floating-point format.
    Float64(f64),
}

impl Number {
    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            // The float parser rounds correctly, which scaling by powers of ten would not.
            Self::Decimal { mantissa, exponent } => {
                format!("{mantissa}e{exponent}").parse().unwrap_or(f64::NAN)
            }
            Self::Float32(value) => value.into(),
            Self::Float64(value) => value,
        }
    }

    pub(super) fn parser<'a>(format: Format, kind: Option<NumberFormat>) -> impl Parse<'a, Self> {
        move |input| match kind {
            Some(NumberFormat::Float64) => format
                .unsigned(8)
                .map(|bits| Self::Float64(f64::from_bits(bits)))
                .parse(input),
            Some(NumberFormat::Float32) => format
                .unsigned(4)
                .map(|bits| Self::Float32(f32::from_bits(bits as u32)))
                .parse(input),
            Some(NumberFormat::Integer(len)) => signed(format, len).map(Self::Integer).parse(input),
            Some(NumberFormat::FixedPoint) => signed(format, 4)
                .map(|value| Self::Decimal {
                    mantissa: value.into(),
                    exponent: -4,
                })
                .parse(input),
            Some(NumberFormat::Text(len)) => decimal(Text::characters(format, len)).parse(input),
            Some(NumberFormat::Bcd(len)) => decimal(Text::bcd(len)).parse(input),
            None => fail(
                input,
                ErrorKind::Invalid("ST0 names a reserved number format"),
            ),
        }
    }

    /// Reads a sign, digits with or without a point, and an exponent.
    fn from_text(text: &str) -> Option<Self> {
        let (digits, exponent) = text.split_once(['E', 'e', '^']).unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        if !fraction.bytes().all(|digit| digit.is_ascii_digit()) {
            return None;
        }
        Some(Self::Decimal {
            mantissa: [whole, fraction].concat().parse().ok()?,
            exponent: i32::from(exponent.parse::<i16>().ok()?) - fraction.len() as i32,
        })
    }
}

/// A decimal keeps the places that the device gave it: `12.5000` stays as it is.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(value) => value.fmt(f),
            Self::Decimal { mantissa, exponent } => {
                let (magnitude, places) = (mantissa.unsigned_abs(), exponent.unsigned_abs());
                let digits = match exponent {
                    0 => format!("{magnitude}"),
                    ..0 if places <= MAX_PLACES => {
                        let (unit, places) = (10_u128.pow(places), places as usize);
                        format!("{}.{:0places$}", magnitude / unit, magnitude % unit)
                    }
                    _ => format!("{magnitude}e{exponent}"),
                };
                f.pad_integral(mantissa >= 0, "", &digits)
            }
            Self::Float32(value) => value.fmt(f),
            Self::Float64(value) => value.fmt(f),
        }
    }
}

fn signed<'a>(format: Format, len: u8) -> impl Parse<'a, i64> {
    checked(format.unsigned(len), move |bits| {
        let sign_bit = 1 << (8 * len - 1);
        let low_bits = (bits & (sign_bit - 1)) as i64;
        let largest = (sign_bit - 1) as i64;
        match format.signed_form() {
            None => Err(ErrorKind::Invalid("ST0 names a reserved signed form")),
            Some(_) if bits & sign_bit == 0 => Ok(low_bits),
            Some(SignedForm::TwosComplement) => Ok(low_bits - largest - 1),
            Some(SignedForm::OnesComplement) => Ok(low_bits - largest),
            Some(SignedForm::SignAndMagnitude) => Ok(-low_bits),
        }
    })
}

fn decimal<'a>(text: impl Parse<'a, Text>) -> impl Parse<'a, Number> {
    checked(text, |text| {
        Number::from_text(text.trimmed()).ok_or(ErrorKind::Invalid("is not a decimal number"))
    })
}
