//! Where each counter's results go. The read stream, the sizes and the labels all come from here.
//!
//! Results are 8-byte slots: first the blocks that exist once; then, XCC by XCC, the blocks of an
//! XCC; then, AID by AID, those of a gfx1250 AID. Within a counter, WGP changes fastest, then SA,
//! then SE.

use super::assign::Counter;
use crate::gpu::Wgps;
use crate::tables::{Block, Reach, Scope, Slot};
use crate::{Dimension, Gpu, Unit};
use alloc::vec::Vec;

/// The three parts of the results, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Gpu,
    Xcc,
    Aid,
}

/// The units of one die in which a block is replicated.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub ses: u16,
    pub sas: u16,
    pub wgps: u16,
}

/// One cell of a [`Grid`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub se: u16,
    pub sa: u16,
    pub wgp: u16,
}

impl Grid {
    #[inline]
    pub fn of(gpu: &Gpu, scope: Scope) -> Self {
        let whole =
            Self { ses: gpu.ses_per_xcc(), sas: gpu.topology().sas_per_se() as u16, wgps: gpu.wgps.slots };
        whole.within(scope)
    }

    #[inline]
    fn within(self, scope: Scope) -> Self {
        match scope {
            Scope::Gpu | Scope::Xcc | Scope::Aid => Self { ses: 1, sas: 1, wgps: 1 },
            Scope::Se => Self { sas: 1, wgps: 1, ..self },
            Scope::Sa => Self { wgps: 1, ..self },
            Scope::Wgp => self,
        }
    }

    #[inline]
    pub fn len(self) -> u32 {
        u32::from(self.ses * self.sas * self.wgps)
    }

    #[inline]
    pub fn site(self, index: u32) -> Site {
        let index = index as u16; // A grid has at most 256 cells.
        Site { se: index / self.wgps / self.sas, sa: index / self.wgps % self.sas, wgp: index % self.wgps }
    }
}

impl Counter {
    #[inline]
    pub fn part(&self) -> Part {
        match self.block.scope {
            Scope::Gpu => Part::Gpu,
            Scope::Aid => Part::Aid,
            Scope::Xcc | Scope::Se | Scope::Sa | Scope::Wgp => Part::Xcc,
        }
    }

    /// The counter's registers; `None` for a placeholder.
    #[inline]
    pub fn registers(&self) -> Option<&'static Slot> {
        let own = self.block.reach == Reach::OwnRegisters;
        let skipped = if own { usize::from(self.instance) * usize::from(self.block.counters) } else { 0 };
        self.slot.map(|slot| &self.block.slots[skipped + usize::from(slot)])
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// In the order in which they are programmed.
    pub counters: Vec<Counter>,
    /// By [`Part`].
    dies: [u16; 3],
    /// Slots per die, by [`Part`].
    strides: [u32; 3],
    grid: Grid,
    wgps: Wgps,
    /// The size of the result buffer in slots.
    pub capacity: usize,
}

impl Layout {
    pub fn new(gpu: &Gpu, mut counters: Vec<Counter>, hidden_grbm: bool) -> Self {
        let grid = Grid::of(gpu, Scope::Wgp);
        let dies = [1, gpu.xccs(), gpu.aids()];
        let mut strides = [0; 3];
        for counter in &mut counters {
            let stride = &mut strides[counter.part() as usize];
            counter.first = *stride;
            *stride += grid.within(counter.block.scope).len();
        }
        let starts = [0, strides[0], strides[0] + strides[1] * u32::from(dies[1])];
        if starts[1] != 0 || strides[2] != 0 {
            counters.iter_mut().for_each(|counter| counter.first += starts[counter.part() as usize]);
        }
        // As aqlprofile sizes it: every counter per XCC, and one slot that gfx10's added GRBM uses.
        let per_xcc = strides.iter().sum::<u32>() as usize;
        let capacity = per_xcc * usize::from(gpu.xccs()) + usize::from(!hidden_grbm);
        Self { counters, dies, strides, grid, wgps: gpu.wgps, capacity }
    }

    #[inline]
    pub fn dies(&self, part: Part) -> u16 {
        self.dies[part as usize]
    }

    #[inline]
    pub fn stride(&self, part: Part) -> u32 {
        self.strides[part as usize]
    }

    /// The slots up to the last one that the read stream may write.
    pub fn used(&self) -> u32 {
        self.strides.iter().zip(self.dies).map(|(stride, dies)| stride * u32::from(dies)).sum()
    }

    #[inline]
    pub fn grid(&self, block: &Block) -> Grid {
        self.grid.within(block.scope)
    }

    /// A bit for each cell along the WGP axis that has hardware behind it.
    #[inline]
    pub fn live(&self, block: &Block, se: u16, sa: u16) -> u16 {
        if block.scope == Scope::Wgp { self.wgps.live(se, sa) } else { 1 }
    }

    /// The slot of a counter's first cell on one die.
    #[inline]
    pub fn first(&self, counter: &Counter, die: u16) -> u32 {
        counter.first + u32::from(die) * self.stride(counter.part())
    }

    /// The coordinates of a cell, unless its hardware is missing.
    #[inline]
    pub fn unit(&self, counter: &Counter, die: u16, cell: u32) -> Option<Unit> {
        let block = counter.block;
        let Site { se, sa, wgp } = self.grid(block).site(cell);
        if self.live(block, se, sa) >> wgp & 1 == 0 {
            return None;
        }
        let unit = Unit::new().with(Dimension::Instance, counter.instance);
        let xcc = unit.with(Dimension::Xcc, die);
        Some(match block.scope {
            Scope::Gpu if block.reach == Reach::Die && self.dies(Part::Aid) > 0 => {
                unit.with(Dimension::Aid, counter.instance)
            }
            Scope::Gpu => unit,
            Scope::Aid => unit.with(Dimension::Aid, die),
            Scope::Xcc => xcc,
            Scope::Se => xcc.with(Dimension::Se, se),
            Scope::Sa => xcc.with(Dimension::Se, se).with(Dimension::Sa, sa),
            Scope::Wgp => xcc.with(Dimension::Se, se).with(Dimension::Sa, sa).with(Dimension::Wgp, wgp),
        })
    }
}
