//! The requests and responses that an EPSEM carries, and their parameters.

mod code;
mod credentials;
mod fields;
mod identification;
mod pairing;
mod registration;
mod request;
mod response;
mod table_data;
mod table_id;

pub use code::ResponseCode;
pub use credentials::{Password, UserName};
pub use identification::{Feature, Identification};
pub use pairing::pair;
pub use registration::{ConnectionType, NodeType, Registered, Registration};
pub use request::Request;
pub use response::{ErrorDetail, Response};
pub use table_data::{Indices, TableData};
pub use table_id::{ParseTableIdError, TableId};
