//! A pass's streams without their addresses, and the copy that fills those in.

use crate::packet::{halves, pred_exec};
use alloc::vec::Vec;
use core::ops::Range;

/// A 64-bit field that is to hold the address of a result.
#[derive(Clone, Copy, Debug)]
pub(super) struct Patch {
    /// The field's first dword, from the start of its piece.
    pub at: u32,
    /// In bytes, from the start of the results.
    pub offset: u32,
}

/// A run of whole packets.
#[derive(Clone, Debug, Default)]
pub(super) struct Piece {
    pub dwords: Range<usize>,
    pub singles: Range<usize>,
    pub pairs: Range<usize>,
}

/// The XCCs' parts of a read stream differ only in their masks and addresses, so one is kept.
#[derive(Clone, Debug, Default)]
pub(super) struct Template {
    pub dwords: Vec<u32>,
    pub singles: Vec<Patch>,
    /// Each stands for two COPY_DATAs in a row, whose destinations are 4 bytes apart.
    pub pairs: Vec<Patch>,
    pub start: Piece,
    pub stop: Piece,
    /// The read stream is this, then `per_xcc` for each XCC, then `after_xccs` and a cache flush.
    pub before_xccs: Piece,
    pub per_xcc: Piece,
    pub after_xccs: Piece,
}

impl Template {
    /// Writes a piece to the front of `out`, and returns the rest. It never reads `out`.
    #[inline(always)]
    pub fn write<'o>(&self, piece: &Piece, results: u64, out: &'o mut [u32]) -> &'o mut [u32] {
        let (out, rest) = out.split_at_mut(piece.dwords.len());
        out.copy_from_slice(&self.dwords[piece.dwords.clone()]);
        for patch in &self.pairs[piece.pairs.clone()] {
            let (at, low) = (patch.at as usize, results + u64::from(patch.offset));
            let fields = &mut out[at..at + 8];
            fields[..2].copy_from_slice(&halves(low));
            fields[6..].copy_from_slice(&halves(low + 4));
        }
        for patch in &self.singles[piece.singles.clone()] {
            let at = patch.at as usize;
            out[at..at + 2].copy_from_slice(&halves(results + u64::from(patch.offset)));
        }
        rest
    }

    /// As [`write`](Self::write) for `per_xcc`, which is a chain of regions for XCC 0.
    #[inline]
    pub fn write_for_xcc<'o>(&self, xcc: u16, results: u64, out: &'o mut [u32]) -> &'o mut [u32] {
        let piece = &self.dwords[self.per_xcc.dwords.clone()];
        let (out, rest) = out.split_at_mut(piece.len());
        self.write(&self.per_xcc, results, out);
        let mut region = 0;
        while xcc != 0 && region < piece.len() {
            let dwords = piece[region + 1] & pred_exec::EXEC_COUNT.max() as u32;
            out[region + 1] = 1 << (pred_exec::XCC_MASK.shift + u32::from(xcc)) | dwords;
            region += 2 + dwords as usize;
        }
        rest
    }
}
