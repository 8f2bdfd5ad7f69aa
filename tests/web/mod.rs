//! The REST API and the pages: who may do what, and the record of what they did.

mod access;
mod api;
mod audit;
mod credentials;
mod lost_edits;
mod pages;
mod registry_opens;
