pub mod account;
pub mod backup;
pub mod node_key;
pub mod users;
