//! Users, logins and API tokens.

pub mod account;
pub mod api_tokens;
mod bearer;
pub mod logins;
mod password;

pub(crate) mod totp;
pub mod users;

pub use self::bearer::Bearer;
pub use self::totp::TotpOffer;
