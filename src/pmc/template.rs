//! A pass's streams without their addresses, and the copy that fills those in.

use super::layout::{Layout, Part};
use super::writer::Writer;
use super::{Packets, PassOptions, Phase, STREAM_ALIGN_DWORDS};
use crate::builder::encoder::{Encoder, FlushPacket};
use crate::error::{Result, ensure};
use crate::packet::{halves, pred_exec};
use crate::{AqlPacket, Gpu, GpuAddr};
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

/// Packets, and the places in them that hold result addresses.
#[derive(Clone, Debug, Default)]
pub(crate) struct Store {
    pub(super) dwords: Vec<u32>,
    pub(super) singles: Vec<Patch>,
    /// Each stands for two COPY_DATAs in a row, whose destinations are 4 bytes apart.
    pub(super) pairs: Vec<Patch>,
}

/// The XCCs' parts of a read stream differ only in their masks and addresses, so one is kept.
#[derive(Clone, Debug)]
pub(crate) struct Template {
    pub store: Store,
    start: Piece,
    stop: Piece,
    /// The read stream is this, then `per_xcc` for each XCC, then `after_xccs` and a cache flush.
    before_xccs: Piece,
    per_xcc: Piece,
    after_xccs: Piece,
    read_len: usize,
    encoder: Encoder,
    /// In bytes: from one XCC's results to the next, of those that are written, and of them all.
    xcc_stride: u64,
    used_bytes: u64,
    pub result_bytes: usize,
}

/// A template's addresses, checked.
pub(crate) struct Aim {
    results: u64,
    flush: FlushPacket,
}

impl Template {
    /// `store` is only there to be reused.
    #[inline]
    pub fn new(gpu: &Gpu, layout: &Layout, options: PassOptions, store: Store) -> Self {
        let mut out = Writer::new(gpu, layout, options, store);
        let (start, stop) = (out.piece(Writer::start), out.piece(Writer::stop));
        let (before_xccs, per_xcc) = (out.piece(Writer::sample), out.piece(Writer::read_xcc));
        let after_xccs = out.piece(Writer::read_aids);
        let read_len = before_xccs.dwords.len()
            + per_xcc.dwords.len() * usize::from(gpu.xccs())
            + after_xccs.dwords.len()
            + gpu.encoder.flush_len();
        Self {
            store: out.store,
            start,
            stop,
            before_xccs,
            per_xcc,
            after_xccs,
            read_len,
            encoder: gpu.encoder,
            xcc_stride: u64::from(layout.stride(Part::Xcc)) * 8,
            used_bytes: u64::from(layout.used()) * 8,
            result_bytes: layout.capacity * 8,
        }
    }

    /// In dwords.
    #[inline]
    pub fn len(&self, phase: Phase) -> usize {
        match phase {
            Phase::Start => self.start.dwords.len(),
            Phase::Read => self.read_len,
            Phase::Stop => self.stop.dwords.len(),
        }
    }

    /// A stream's place in the command buffer with its padding, in dwords. The order is aqlprofile's.
    #[inline]
    pub fn place(&self, phase: Phase) -> Range<usize> {
        let padded = |phase| self.len(phase).next_multiple_of(STREAM_ALIGN_DWORDS);
        let first = match phase {
            Phase::Read => 0,
            Phase::Start => padded(Phase::Read),
            Phase::Stop => padded(Phase::Read) + padded(Phase::Start),
        };
        first..first + padded(phase)
    }

    #[inline]
    pub fn command_bytes(&self) -> usize {
        self.place(Phase::Stop).end * 4
    }

    #[inline]
    pub fn aim(&self, results_at: GpuAddr) -> Result<Aim> {
        let results = results_at.span(self.result_bytes as u64, 8, "the result buffer")?;
        Ok(Aim { results, flush: self.encoder.cache_flush(results_at, self.used_bytes)? })
    }

    /// The packets that launch the streams of a command buffer.
    #[inline(always)]
    pub fn packets(&self, commands_at: GpuAddr, &Aim { results, .. }: &Aim) -> Result<Packets> {
        let (command_bytes, result_bytes) = (self.command_bytes() as u64, self.result_bytes as u64);
        let base = commands_at.span(command_bytes, 4, "the command buffer")?;
        ensure!(
            base + command_bytes <= results || results + result_bytes <= base,
            InvalidArgument,
            "the commands ({command_bytes} bytes at {commands_at}) overlap the results ({result_bytes} bytes at \
             {results:#x}); move one of them"
        );
        let launch = |phase| {
            let stream = GpuAddr::new(base + self.place(phase).start as u64 * 4);
            self.encoder.indirect_buffer(stream, self.len(phase) * 4).map(AqlPacket::launch)
        };
        Ok(Packets([launch(Phase::Start)?, launch(Phase::Read)?, launch(Phase::Stop)?]))
    }

    /// Start or stop, which hold no address.
    #[inline]
    pub fn fixed(&self, phase: Phase) -> &[u32] {
        &self.store.dwords[if phase == Phase::Start { &self.start } else { &self.stop }.dwords.clone()]
    }

    /// Writes a stream into `out`, which has its length. It never reads `out`.
    #[inline]
    pub fn write(&self, phase: Phase, aim: &Aim, out: &mut [u32]) {
        if phase != Phase::Read {
            return out.copy_from_slice(self.fixed(phase));
        }
        let mut out = self.write_piece(&self.before_xccs, aim.results, out);
        for xcc in 0..self.encoder.xccs {
            let (part, rest) = out.split_at_mut(self.per_xcc.dwords.len());
            self.write_piece(&self.per_xcc, aim.results + u64::from(xcc) * self.xcc_stride, part);
            self.retarget(xcc, part);
            out = rest;
        }
        self.write_piece(&self.after_xccs, aim.results, out).copy_from_slice(aim.flush.dwords());
    }

    /// Writes a piece to the front of `out`, and returns the rest.
    #[inline(always)]
    fn write_piece<'o>(&self, piece: &Piece, results: u64, out: &'o mut [u32]) -> &'o mut [u32] {
        if piece.dwords.is_empty() {
            return out;
        }
        let (out, rest) = out.split_at_mut(piece.dwords.len());
        out.copy_from_slice(&self.store.dwords[piece.dwords.clone()]);
        for patch in &self.store.pairs[piece.pairs.clone()] {
            let (at, low) = (patch.at as usize, results + u64::from(patch.offset));
            let fields = &mut out[at..at + 8];
            fields[..2].copy_from_slice(&halves(low));
            fields[6..].copy_from_slice(&halves(low + 4));
        }
        for patch in &self.store.singles[piece.singles.clone()] {
            let at = patch.at as usize;
            out[at..at + 2].copy_from_slice(&halves(results + u64::from(patch.offset)));
        }
        rest
    }

    /// With several XCCs, `per_xcc` is a chain of regions for XCC 0. This aims a copy at another.
    #[inline(always)]
    fn retarget(&self, xcc: u8, copy: &mut [u32]) {
        let (piece, mut region) = (&self.store.dwords[self.per_xcc.dwords.clone()], 0);
        while xcc != 0 && region < piece.len() {
            let dwords = piece[region + 1] & pred_exec::EXEC_COUNT.max() as u32;
            copy[region + 1] = 1 << (pred_exec::XCC_MASK.shift + u32::from(xcc)) | dwords;
            region += 2 + dwords as usize;
        }
    }
}
