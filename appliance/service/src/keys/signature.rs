//! The signature schemes, as commands and the API name them.

use std::fmt;

use amphikey::Algorithm;
use serde::{Deserialize, Serialize};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, utoipa::ToSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Signature {
    /// Raccoon-128: masked against side channels, but not a NIST standard
    Raccoon,
    /// ML-DSA-65: a NIST standard and smaller, but not masked
    MlDsa,
}

impl From<Signature> for Algorithm {
    fn from(signature: Signature) -> Self {
        match signature {
            Signature::Raccoon => Self::Raccoon,
            Signature::MlDsa => Self::MlDsa65,
        }
    }
}

impl From<Algorithm> for Signature {
    fn from(algorithm: Algorithm) -> Self {
        match algorithm {
            Algorithm::Raccoon => Self::Raccoon,
            _ => Self::MlDsa,
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Algorithm::from(*self).fmt(f)
    }
}
