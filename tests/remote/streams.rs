//! The connection that a gateway dials for streams.
