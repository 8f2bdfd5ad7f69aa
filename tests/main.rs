//! Whole-system tests: the real binary, over real sockets on loopback.

mod backup;
mod cluster;
mod costs;
mod evidence;
mod fleet;
mod forwarding;
mod golden;
mod inventory;
mod manual;
mod network;
mod operation;
mod policy;
mod postgres;
mod remote;
mod secrets;
mod support;
mod tools;
mod tunnels;
mod web;
