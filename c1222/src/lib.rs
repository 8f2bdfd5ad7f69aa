//! ANSI C12.22 messages, EAX' security and C12.19 tables.
