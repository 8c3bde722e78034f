//! The start, read and stop streams. The order of their steps is that of aqlprofile's streams.

use super::assign::Counter;
use super::index::{self, BROADCAST};
use super::layout::{Layout, Part, Site};
use super::template::Template;
use super::writer::{Die, Writer};
use super::{PassOptions, Stages};
use crate::builder::encoder;
use crate::error::ensure;
use crate::event::GRBM;
use crate::tables::{Control, Loc, Reach, Recipe, Slot, Vmids};
use crate::{Gpu, Result, ShReg, Width};
use alloc::vec::Vec;

const PERFMON_RESET: u32 = 0;
const PERFMON_START: u32 = 1;
const PERFMON_SAMPLE: u32 = 0x401;
/// Values of a result window's control register; a small number picks a counter.
const WINDOW_CLEAR: u32 = 1 << 25;
const WINDOW_ENABLE: u32 = 1 << 24;
const WINDOW_DISABLE: u32 = 0;

pub(super) fn emit(gpu: &Gpu, layout: &Layout, options: PassOptions) -> Result<Template> {
    let streams = Streams::new(gpu, layout, options);
    let mut out = Writer::new(gpu, streams.empty_template());
    out.template.start = out.piece(|out| streams.start(out))?;
    out.template.stop = out.piece(|out| streams.stop(out))?;
    out.template.before_xccs = out.piece(|out| streams.sample_and_read_gpu(out))?;
    out.template.per_xcc = out.piece(|out| out.on_xcc(0, |out| streams.read_die(out, Die::Local)))?;
    out.template.after_xccs = out.piece(|out| {
        let aids = streams.aid.map_or(0, |_| gpu.aids());
        (0..aids).try_for_each(|aid| out.on_aid(aid, |out| streams.read_die(out, Die::Aid(aid))))
    })?;
    Ok(out.template)
}

struct Streams<'a> {
    layout: &'a Layout,
    control: &'static Control,
    options: PassOptions,
    /// Whether any counter is driven by the XCCs' perfmon control.
    perfmon: bool,
    follows_sq: bool,
    sq: bool,
    /// The AIDs' index and perfmon registers, if any counter is there.
    aid: Option<[Loc; 2]>,
}

impl<'a> Streams<'a> {
    fn new(gpu: &Gpu, layout: &'a Layout, options: PassOptions) -> Self {
        let control = gpu.target.control;
        let mut streams =
            Self { layout, control, options, perfmon: false, follows_sq: false, sq: false, aid: None };
        for counter in &layout.counters {
            let block = counter.block;
            streams.perfmon |= block.perfmon && counter.part() != Part::Aid;
            streams.follows_sq |= block.follows_sq;
            streams.sq |= matches!(block.recipe, Recipe::Sq { .. });
        }
        streams.aid = control.aid.filter(|_| layout.stride(Part::Aid) > 0);
        streams
    }

    /// Large enough for the usual pass, so that emitting does not reallocate.
    fn empty_template(&self) -> Template {
        let cells = (self.layout.stride(Part::Gpu) + self.layout.stride(Part::Xcc)) as usize;
        let dwords = 64 + 15 * (cells + self.layout.counters.len());
        Template {
            dwords: Vec::with_capacity(dwords),
            pairs: Vec::with_capacity(cells + 1),
            ..Template::default()
        }
    }

    /// The counters that have hardware, with their registers.
    fn counters(&self) -> impl Iterator<Item = (&'a Counter, &'static Slot)> {
        self.layout.counters.iter().filter_map(|counter| Some((counter, counter.registers()?)))
    }

    fn start(&self, out: &mut Writer<'_>) -> Result<()> {
        let control = self.control;
        self.barrier(out);
        self.set_index(out, BROADCAST, self.aid)?;
        if let Some(gate) = control.clock_gate {
            out.set(Die::Local, gate, 1)?;
        }
        self.set_perfmon(out, PERFMON_RESET)?;
        if self.follows_sq {
            out.set(
                Die::Local,
                control.sq_ctrl,
                self.sq_control(self.options.stages.unwrap_or(Stages(control.stages))),
            )?;
        }
        if let (Vmids::InCtrl2(ctrl2, vmids), true) = (control.vmids, self.follows_sq || self.sq) {
            out.set(Die::Local, ctrl2, u32::from(self.options.vmids.unwrap_or(vmids)) << 1 | 1)?;
        }
        self.counters().try_for_each(|(counter, registers)| self.arm(out, counter, registers))?;
        self.enable_shared_windows(out)?;
        self.set_index(out, BROADCAST, self.aid)?;
        out.push(encoder::write_sh(ShReg::try_from(out.reg(Die::Local, control.perfcount_enable)?)?, 1));
        self.set_perfmon(out, PERFMON_RESET)?;
        self.set_perfmon(out, PERFMON_START)?;
        self.barrier(out);
        Ok(())
    }

    fn arm(&self, out: &mut Writer<'_>, counter: &Counter, registers: &Slot) -> Result<()> {
        let block = counter.block;
        let select = block.select | u32::from(counter.select);
        let aid = self.aid.filter(|_| counter.part() == Part::Aid);
        self.set_index(out, index::for_arming(counter), aid)?;
        match (block.recipe, registers.control) {
            _ if aid.is_some() => out.set_on_each_aid(registers.select, select),
            (Recipe::ClearThenSelect, _) => {
                for result in block.slots.iter().flat_map(|slot| [Some(slot.lo), slot.hi]).flatten() {
                    out.set(Die::Local, result, 0)?;
                }
                out.set(Die::Local, registers.select, select)
            }
            (Recipe::Sq { stages }, Some(control)) => {
                out.set(Die::Local, registers.select, select)?;
                if let Some(mask) = self.control.sq_mask {
                    out.set(Die::Local, mask, u32::MAX)?;
                }
                out.set(Die::Local, control, self.sq_control(self.stages_of(block.name, Stages(stages))?))
            }
            (Recipe::Window, Some(control)) => {
                out.set_privileged(Die::Local, control, WINDOW_CLEAR)?;
                out.set(Die::Local, registers.select, select)?;
                out.set_privileged(Die::Local, control, window_of(counter))?;
                out.set_privileged(Die::Local, control, WINDOW_ENABLE)
            }
            (Recipe::SharedWindow { .. }, _) => {
                let die = home(out.gpu, counter);
                once_if(counter.part() == Part::Gpu, out, |out| {
                    out.set_privileged(die, registers.select, select)
                })
            }
            _ => out.set(Die::Local, registers.select, select),
        }
    }

    /// Clears and enables each shared window once: group by group, in order of address.
    fn enable_shared_windows(&self, out: &mut Writer<'_>) -> Result<()> {
        let mut windows = Vec::new();
        for (counter, registers) in self.counters() {
            if let (Recipe::SharedWindow { group }, Some(control)) = (counter.block.recipe, registers.control)
            {
                let die = home(out.gpu, counter);
                windows.push(((group, counter.part() == Part::Gpu), out.reg(die, control)?, die, control));
            }
        }
        windows.sort_unstable_by_key(|&(group, reg, ..)| (group, reg));
        windows.dedup();
        windows.chunk_by(|a, b| a.0 == b.0).try_for_each(|group| {
            let ((_, once), ..) = group[0];
            once_if(once, out, |out| {
                group.iter().try_for_each(|&(_, _, die, control)| {
                    out.set_privileged(die, control, WINDOW_CLEAR)?;
                    out.set_privileged(die, control, WINDOW_ENABLE)
                })
            })
        })
    }

    fn stop(&self, out: &mut Writer<'_>) -> Result<()> {
        self.set_index(out, BROADCAST, self.aid)?;
        for (counter, registers) in self.counters() {
            if let (Recipe::SharedWindow { .. }, Some(control)) = (counter.block.recipe, registers.control) {
                let die = home(out.gpu, counter);
                once_if(counter.part() == Part::Gpu, out, |out| {
                    out.set_privileged(die, control, WINDOW_DISABLE)
                })?;
            }
        }
        self.set_perfmon(out, self.control.perfmon_stop)?;
        if let Some(gate) = self.control.clock_gate {
            out.set(Die::Local, gate, 0)?;
        }
        self.barrier(out);
        Ok(())
    }

    fn sample_and_read_gpu(&self, out: &mut Writer<'_>) -> Result<()> {
        self.set_perfmon(out, PERFMON_SAMPLE)?;
        self.counters().filter(|(counter, _)| counter.part() == Part::Gpu).try_for_each(
            |(counter, registers)| {
                let die = home(out.gpu, counter);
                out.on_xcc(0, |out| read_window(out, die, counter, registers, counter.first))
            },
        )
    }

    /// Reads the counters of XCC 0, or of one gfx1250 AID.
    fn read_die(&self, out: &mut Writer<'_>, die: Die) -> Result<()> {
        let (part, number, index) = match (die, self.aid) {
            (Die::Aid(aid), Some([index, _])) => (Part::Aid, aid, index),
            _ => (Part::Xcc, 0, self.control.gfx_index),
        };
        let steer = |out: &mut Writer<'_>, value| out.set(die, index, value);
        steer(out, BROADCAST)?;
        if self.control.read_grbm_first
            && let Some((_, grbm)) = self.counters().find(|(counter, _)| counter.block.id == GRBM)
        {
            // The value is not wanted: the first counter's own copy replaces it.
            Copies::of(out, die, grbm)?.push(out, 0);
        }
        self.barrier(out);
        // No region ends between an index and the copies that depend on it.
        let write = if die == Die::Local { 3 } else { 6 };
        for (counter, registers) in self.counters().filter(|(counter, _)| counter.part() == part) {
            let first = self.layout.first(counter, number);
            match counter.block.recipe {
                Recipe::SharedWindow { .. } => {
                    out.make_room(WINDOW_READ)?;
                    read_window(out, die, counter, registers, first)?;
                    continue;
                }
                _ => out.make_room(write)?,
            }
            steer(out, BROADCAST)?;
            if counter.block.recipe == Recipe::Window {
                out.make_room(write + WINDOW_READ)?;
                steer(out, index::for_arming(counter))?;
                read_window(out, die, counter, registers, first)?;
                continue;
            }
            let copies = Copies::of(out, die, registers)?;
            let grid = self.layout.grid(counter.block);
            let mut slot = first;
            for se in 0..grid.ses {
                for sa in 0..grid.sas {
                    let live = self.layout.live(counter.block, se, sa);
                    for wgp in 0..grid.wgps {
                        if live >> wgp & 1 != 0 {
                            out.make_room(write + copies.dwords())?;
                            steer(out, index::for_reading(counter, Site { se, sa, wgp }))?;
                            copies.push(out, slot);
                        }
                        slot += 1;
                    }
                }
            }
        }
        out.make_room(write)?;
        steer(out, BROADCAST)
    }

    /// Steers the XCCs, and the AIDs if their registers are given.
    fn set_index(&self, out: &mut Writer<'_>, value: u32, aid: Option<[Loc; 2]>) -> Result<()> {
        out.set(Die::Local, self.control.gfx_index, value)?;
        aid.map_or(Ok(()), |[index, _]| out.set_on_each_aid(index, value))
    }

    fn set_perfmon(&self, out: &mut Writer<'_>, value: u32) -> Result<()> {
        if self.perfmon {
            out.set(Die::Local, self.control.perfmon, value)?;
        }
        self.aid.map_or(Ok(()), |[_, perfmon]| out.set_on_each_aid(perfmon, value))
    }

    #[inline]
    fn barrier(&self, out: &mut Writer<'_>) {
        if !self.options.no_barriers {
            out.push(encoder::wait_idle());
        }
    }

    /// The chosen stages replace a block's own, unless counting compute alone is the block's purpose.
    #[inline]
    fn stages_of(&self, block: &'static str, own: Stages) -> Result<Stages> {
        let Some(chosen) = self.options.stages else { return Ok(own) };
        if own != Stages::CS {
            return Ok(chosen);
        }
        ensure!(
            chosen.contains(own),
            InvalidArgument,
            "{block} counts only {own}, which the stages {chosen} leave out; add it, or count in SQ"
        );
        Ok(own)
    }

    fn sq_control(&self, stages: Stages) -> u32 {
        let vmids = match self.control.vmids {
            Vmids::InCtrl(vmids) => self.options.vmids.unwrap_or(vmids),
            _ => 0,
        };
        u32::from(vmids) << 16 | u32::from(stages.0)
    }
}

/// The copies of one counter's result registers.
struct Copies {
    lo: [u32; 6],
    hi: Option<[u32; 6]>,
}

impl Copies {
    #[inline]
    fn of(out: &Writer<'_>, die: Die, registers: &Slot) -> Result<Self> {
        let copy = |loc| out.copy_of(die, loc, Width::Bits32);
        Ok(Self { lo: copy(registers.lo)?, hi: registers.hi.map(copy).transpose()? })
    }

    fn dwords(&self) -> usize {
        self.lo.len() + self.hi.map_or(0, |hi| hi.len())
    }

    #[inline(always)]
    fn push(&self, out: &mut Writer<'_>, slot: u32) {
        out.push_copies(self.lo, self.hi, slot * 8);
    }
}

/// The dwords of [`read_window`].
const WINDOW_READ: usize = 18;

fn read_window(out: &mut Writer<'_>, die: Die, counter: &Counter, registers: &Slot, slot: u32) -> Result<()> {
    if let Some(control) = registers.control {
        out.set_privileged(die, control, window_of(counter))?;
    }
    Copies::of(out, die, registers)?.push(out, slot);
    Ok(())
}

fn window_of(counter: &Counter) -> u32 {
    counter.slot.map_or(0, u32::from)
}

/// The die of a counter that is not replicated per AID.
fn home(gpu: &Gpu, counter: &Counter) -> Die {
    if counter.block.reach == Reach::Die && gpu.aids() > 0 { Die::Aid(counter.instance) } else { Die::Local }
}

/// Registers that all XCCs share are written by one of them.
fn once_if(
    shared: bool,
    out: &mut Writer<'_>,
    body: impl FnOnce(&mut Writer<'_>) -> Result<()>,
) -> Result<()> {
    if shared { out.on_xcc(0, body) } else { body(out) }
}
