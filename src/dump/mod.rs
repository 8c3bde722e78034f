//! Reading streams back.

#[cfg(feature = "files")]
mod read;
#[cfg(feature = "files")]
pub use read::{Dump, Section};
mod check;
mod check_packet;
mod check_state;

pub use check::{Finding, Findings, Severity, check};
