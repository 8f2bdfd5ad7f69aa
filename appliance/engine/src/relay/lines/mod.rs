//! Shares the connections to one address, its *lines*, among all lanes, and learns its habits.

pub mod destination;
pub mod dialling;
pub mod habits;
pub mod heading;
pub mod logons;
pub mod matching;
pub mod obstacles;
pub mod placing;
pub mod timeouts;
