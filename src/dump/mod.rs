//! Reading streams back.

#[cfg(feature = "files")]
mod read;
#[cfg(feature = "files")]
pub use read::{Dump, Section};
