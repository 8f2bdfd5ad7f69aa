//! Serde adapters for values that are written as text: `#[serde(with = "as_text")]`.
//!
//! Unlike `serde_with::DisplayFromStr`, they ignore surrounding spaces, which stored policies and
//! configuration files may have.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};
use serde_with::{As, DeserializeAs, SerializeAs};

/// For an `Option`. The field needs `#[serde(default)]` too.
pub type Optional = As<Option<Trimmed>>;
/// For a `Vec`.
pub type List = As<Vec<Trimmed>>;

pub fn serialize<T: Display, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

pub fn deserialize<'de, T: FromStr<Err: Display>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let text = String::deserialize(deserializer)?;
    text.trim().parse().map_err(D::Error::custom)
}

/// The two functions above, for `serde_with` to apply inside a container.
#[derive(Debug)]
pub struct Trimmed;

impl<T: Display> SerializeAs<T> for Trimmed {
    fn serialize_as<S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
        serialize(value, serializer)
    }
}

impl<'de, T: FromStr<Err: Display>> DeserializeAs<'de, T> for Trimmed {
    fn deserialize_as<D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        deserialize(deserializer)
    }
}
