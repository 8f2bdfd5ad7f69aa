//! Whole-system tests: the real binary, over real sockets on loopback.

mod api;
mod at_rest;
mod audit;
mod backup;
mod carriage;
mod commands;
mod decode;
mod devices;
mod diagnosis;
mod errors;
mod evidence;
mod evidence_api;
mod golden;
mod inventory;
mod modes;
mod monitoring;
mod operation;
mod policy;
mod read;
mod receipts;
mod refusals;
mod resilience;
mod support;
mod system_service;
mod tunnels;
mod wireshark;
