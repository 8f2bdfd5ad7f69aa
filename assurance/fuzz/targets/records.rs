#![no_main]

amphikey_fuzz::target!(records);
