//! Seeded property tests.

#[path = "../common/mod.rs"]
pub mod common;
mod packets;
mod passes;
mod planner;

/// The 64-bit field that starts at a dword.
fn wide(packet: &[u32], at: usize) -> u64 {
    u64::from(packet[at + 1]) << 32 | u64::from(packet[at])
}
