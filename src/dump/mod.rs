//! Reading streams back.
//!
//! [`decode`] cuts dwords into packets, [`Listing`] shows them, and [`Diff`] shows what changed between
//! two streams. Offsets count dwords.

mod decode;
mod decode_fields;
mod decode_registers;
mod diff;
mod diff_align;
mod listing;
mod listing_text;

pub use decode::{Decoder, Packet, decode};
pub use decode_fields::{Field, FieldValue, Fields, RegisterWrites};
pub use decode_registers::{Register, RegisterFields, RegisterWrite};
pub use diff::Diff;
pub use listing::Listing;

#[cfg(feature = "files")]
mod read;
#[cfg(feature = "files")]
pub use read::{Dump, Section};
mod check;
mod check_packet;
mod check_state;

pub use check::{Finding, Findings, Severity, check};
