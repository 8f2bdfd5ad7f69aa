//! Dual-mode hybrid post-quantum key encapsulation and records.
