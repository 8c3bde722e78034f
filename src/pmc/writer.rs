//! Appends packets to a template, and keeps its predicated regions within their limit.

use super::template::{Patch, Piece, Template};
use crate::builder::{Aids, encoder};
use crate::packet::{copy_data, pred_exec};
use crate::reg::UCONFIG_SPACE;
use crate::tables::Loc;
use crate::{Chiplet, Confirm, Gpu, GpuAddr, Reg, Result, UConfigReg, Width};

/// Where a register is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Die {
    /// On each XCC that runs the packet.
    Local,
    Aid(u16),
}

pub(super) struct Writer<'a> {
    pub gpu: &'a Gpu,
    pub template: Template,
    /// The start of the piece being written.
    piece: usize,
    /// The place and the XCC of the open PRED_EXEC.
    region: Option<(usize, u16)>,
}

impl<'a> Writer<'a> {
    pub fn new(gpu: &'a Gpu, template: Template) -> Self {
        Self { gpu, template, piece: 0, region: None }
    }

    #[inline]
    pub fn piece(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<Piece> {
        let (singles, pairs) = (self.template.singles.len(), self.template.pairs.len());
        self.piece = self.template.dwords.len();
        body(self)?;
        Ok(Piece {
            dwords: self.piece..self.template.dwords.len(),
            singles: singles..self.template.singles.len(),
            pairs: pairs..self.template.pairs.len(),
        })
    }

    #[inline(always)]
    pub fn push<const N: usize>(&mut self, packet: [u32; N]) {
        self.template.dwords.extend_from_slice(&packet);
    }

    /// Appends the COPY_DATAs of a counter's halves, aimed `offset` bytes into the results.
    #[inline(always)]
    pub fn push_copies(&mut self, lo: [u32; 6], hi: Option<[u32; 6]>, offset: u32) {
        let at = (self.template.dwords.len() - self.piece + copy_data::DST.dword) as u32;
        self.push(lo);
        match hi {
            Some(hi) => {
                self.push(hi);
                self.template.pairs.push(Patch { at, offset });
            }
            None => self.template.singles.push(Patch { at, offset }),
        }
    }

    #[inline]
    pub fn reg(&self, die: Die, loc: Loc) -> Result<Reg> {
        let reg = self.gpu.resolve(loc)?;
        Ok(match die {
            Die::Local => reg,
            Die::Aid(aid) => reg.on(Chiplet::aid(aid.into())?),
        })
    }

    /// A COPY_DATA for [`push_copies`](Self::push_copies).
    #[inline]
    pub fn copy_of(&self, die: Die, loc: Loc, width: Width) -> Result<[u32; 6]> {
        self.gpu.encoder.copy_reg(self.reg(die, loc)?, GpuAddr::new(0), width, Confirm::No)
    }

    /// Writes a register with the shortest packet that reaches it.
    #[inline]
    pub fn set(&mut self, die: Die, loc: Loc, value: u32) -> Result<()> {
        let address = self.gpu.resolve(loc)?.address();
        if die != Die::Local || !UCONFIG_SPACE.contains(&address) {
            return self.set_privileged(die, loc, value);
        }
        self.push(encoder::write_uconfig(UConfigReg::new(address)?, value));
        Ok(())
    }

    /// Writes a register with COPY_DATA.
    pub fn set_privileged(&mut self, die: Die, loc: Loc, value: u32) -> Result<()> {
        self.push(self.gpu.encoder.write_pconfig(self.reg(die, loc)?, value)?);
        Ok(())
    }

    /// Writes a register on each gfx1250 AID.
    pub fn set_on_each_aid(&mut self, loc: Loc, value: u32) -> Result<()> {
        (0..self.gpu.aids()).try_for_each(|aid| self.on_aid(aid, |out| out.set(Die::Aid(aid), loc, value)))
    }

    /// Has `body` run by the first XCC of a gfx1250 AID.
    pub fn on_aid(&mut self, aid: u16, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.on_xcc(aid * Aids::XCCS_PER_DIE as u16, body)
    }

    /// Has `body` run by one XCC, which takes no packet if it is the only one.
    #[inline]
    pub fn on_xcc(&mut self, xcc: u16, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.gpu.xccs() > 1 {
            self.open(xcc);
        }
        body(self)?;
        self.close()
    }

    /// Starts a new region if the open one has no room for `dwords` more.
    #[inline(always)]
    pub fn make_room(&mut self, dwords: usize) -> Result<()> {
        if let Some((start, xcc)) = self.region
            && self.template.dwords.len() + dwords - start - 2 > pred_exec::EXEC_COUNT.max() as usize
        {
            self.close()?;
            self.open(xcc);
        }
        Ok(())
    }

    fn open(&mut self, xcc: u16) {
        self.region = Some((self.template.dwords.len(), xcc));
        self.push([0; 2]);
    }

    #[inline]
    fn close(&mut self) -> Result<()> {
        if let Some((start, xcc)) = self.region.take() {
            let dwords = &mut self.template.dwords[start..];
            let packet = self.gpu.encoder.pred_exec(1 << xcc, dwords.len() - 2)?;
            dwords[..2].copy_from_slice(&packet);
        }
        Ok(())
    }
}
