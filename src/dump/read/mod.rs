//! Dump files, as people have them.

use crate::error::{Result, ensure, error};
use alloc::{string::String, vec, vec::Vec};

/// The streams in a dump file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dump {
    sections: Vec<Section>,
    notes: Vec<String>,
}

/// A run of consecutive dwords.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    title: Option<String>,
    first_offset: usize,
    dwords: Vec<u32>,
}

impl Dump {
    /// Reads little-endian dwords.
    pub fn from_binary(bytes: &[u8]) -> Result<Self> {
        let (dwords, rest) = bytes.as_chunks();
        ensure!(rest.is_empty(), Malformed, "{} bytes are not a whole number of dwords", bytes.len());
        Ok(Self::plain(dwords.iter().copied().map(u32::from_le_bytes).collect()))
    }

    /// Reads text.
    pub fn from_text(bytes: &[u8]) -> Result<Self> {
        let word = |word: &str| {
            u32::from_str_radix(word.trim_start_matches("0x"), 16)
                .map_err(|_| error!(Malformed, "{word:?} is not a hex dword"))
        };
        crate::text::decode(bytes).split_whitespace().map(word).collect::<Result<_>>().map(Self::plain)
    }

    fn plain(dwords: Vec<u32>) -> Self {
        Self { sections: vec![Section { title: None, first_offset: 0, dwords }], notes: Vec::new() }
    }

    /// The streams, in the order of the file.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// What the reader left out or assumed.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

impl Section {
    /// What the file calls this stream.
    pub fn title(&self) -> Option<&str> {
        self.title.as_deref()
    }

    /// Where the first dword lies in its ring or buffer, in dwords.
    pub fn first_offset(&self) -> usize {
        self.first_offset
    }

    /// The stream.
    pub fn dwords(&self) -> &[u32] {
        &self.dwords
    }
}
