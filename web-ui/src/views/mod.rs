//! One view for each page. Each holds a [`Frame`](crate::Frame), and is a [`Template`](crate::Template).
//!
//! A page with a form takes its fields' values from the frame, by the names in its template.

#![expect(
    missing_docs,
    reason = "a field is documented where its name leaves doubt"
)]

pub mod access;
pub mod cluster;
pub mod dashboard;
pub mod devices;
pub mod diagnosis;
pub mod meters;
pub mod policy;
pub mod records;
pub mod recovery;
pub mod settings;
pub mod usage;
