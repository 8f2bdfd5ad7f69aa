pub mod chart;
pub mod form;
pub mod frame;
pub mod icon;
pub mod qr;
pub mod values;
