//! SQLite's values and placeholders, as PostgreSQL takes and gives them.

use std::error::Error;

use bytes::{BufMut, BytesMut};
use rusqlite::types::{Value, ValueRef};
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

type Fault = Box<dyn Error + Send + Sync>;

/// PostgreSQL's text cannot hold NUL. So NUL and this byte are each stored as this byte and then
/// their value plus one, which keeps the order of texts too.
const ESCAPE: u8 = 1;

/// A parameter or a column. Its type in the database decides what an integer becomes.
#[derive(Debug)]
pub(super) struct Cell(pub Value);

impl Cell {
    pub fn of(value: ValueRef<'_>) -> anyhow::Result<Self> {
        Ok(Self(value.try_into()?))
    }
}

impl ToSql for Cell {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Result<IsNull, Fault> {
        match (&self.0, kind) {
            (Value::Null, _) => return Ok(IsNull::Yes),
            (Value::Integer(number), &Type::INT8) => out.put_i64(*number),
            (Value::Integer(number), &Type::INT4) => out.put_i32((*number).try_into()?),
            (Value::Integer(number), &Type::BOOL) => out.put_u8((*number != 0).into()),
            (Value::Blob(bytes), &Type::BYTEA) => out.put_slice(bytes),
            (Value::Text(text), &Type::TEXT) => {
                for piece in text.as_bytes().split_inclusive(|byte| *byte <= ESCAPE) {
                    match piece {
                        [start @ .., last @ ..=ESCAPE] => {
                            out.put_slice(start);
                            out.put_slice(&[ESCAPE, last + 1]);
                        }
                        _ => out.put_slice(piece),
                    }
                }
            }
            (value, _) => return Err(format!("{} is no {kind}", value.data_type()).into()),
        }
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl FromSql<'_> for Cell {
    fn from_sql(kind: &Type, raw: &[u8]) -> Result<Self, Fault> {
        Ok(Self(match *kind {
            Type::INT8 => i64::from_sql(kind, raw)?.into(),
            Type::INT4 => i32::from_sql(kind, raw)?.into(),
            Type::BOOL => bool::from_sql(kind, raw)?.into(),
            Type::BYTEA => raw.to_vec().into(),
            Type::TEXT if !raw.contains(&ESCAPE) => String::from_utf8(raw.into())?.into(),
            Type::TEXT => {
                let (mut bytes, mut text) = (raw.iter().copied(), Vec::new());
                while let Some(byte) = bytes.next() {
                    text.push(match byte {
                        ESCAPE => bytes.next().map_or(ESCAPE, |next| next.min(2) - 1),
                        _ => byte,
                    });
                }
                String::from_utf8(text)?.into()
            }
            _ => return Err(format!("the registry holds no {kind}").into()),
        }))
    }

    fn from_sql_null(_: &Type) -> Result<Self, Fault> {
        Ok(Self(Value::Null))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

/// Turns `?` and `?N` into `$N`. No query has a question mark for any other purpose.
pub(super) fn number_placeholders(sql: &str) -> String {
    let mut pieces = sql.split('?');
    let mut numbered = String::from(pieces.next().unwrap_or_default());
    let mut highest = 0;
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = piece[..piece.len() - rest.len()]
            .parse()
            .unwrap_or(highest + 1);
        highest = number.max(highest);
        numbered += &format!("${number}{rest}");
    }
    numbered
}
