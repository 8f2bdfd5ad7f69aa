//! The calls that bring a signed package to a gateway, and install it.

use serde::{Deserialize, Serialize};

use super::Call;
use super::trial::TrialId;

/// The most bytes of a package.
pub const MAX_PACKAGE_LEN: u64 = 256 << 20;
/// The bytes in one [`PackagePiece`], and so the most that a broken link wastes.
pub const PIECE_LEN: usize = 128 << 10;

/// Starts or resumes a download. The gateway refuses a package that it would not install.
#[derive(Debug, Serialize, Deserialize)]
pub struct OfferPackage {
    /// The text of the package's signature file.
    pub signature: String,
}

impl Call for OfferPackage {
    const NAME: &str = "offer-package";
    type Answer = Offered;
}

/// A gateway's answer to an offer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Offered {
    /// It runs that version already.
    Installed,
    /// It has this many of the package's bytes.
    Has(u64),
}

/// The package's bytes from `offset` on, as the call's attachment. The answer is how many bytes the
/// gateway has now.
#[derive(Debug, Serialize, Deserialize)]
pub struct PackagePiece {
    /// The package's SHA-256, in hex.
    pub sha256: String,
    pub offset: u64,
}

impl Call for PackagePiece {
    const NAME: &str = "package-piece";
    type Answer = u64;
}

/// Installs the downloaded package, on trial. The answer comes before the gateway restarts.
#[derive(Debug, Serialize, Deserialize)]
pub struct InstallPackage {
    pub id: TrialId,
    pub sha256: String,
    /// How long the gateway waits for a link before it goes back.
    pub trial_seconds: u32,
}

impl Call for InstallPackage {
    const NAME: &str = "install-package";
    type Answer = ();
}
