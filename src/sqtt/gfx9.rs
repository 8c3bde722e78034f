//! Start and stop on gfx9 and gfx9.4. The order of the steps is that of aqlprofile's streams.

use super::control::{START_CLOCK, STOP_CLOCK};
use super::settings::{Engine, MAX_COUNTERS, PAGE};
use super::streams::Streams;
use super::writer::Writer;
use crate::Result;
use alloc::format;

/// SQ_THREAD_TRACE_MODE: compute waves, flushed automatically.
const MODE_OFF: u32 = 0x204_0000;
const MODE_ON: u32 = MODE_OFF | 1 << 21;
const WRAP: u32 = 1 << 31;
const RESET_BUFFER: u32 = 1 << 31;
/// The bits of the mask that let a full unit stall the GPU, which then needs a high-water mark.
pub(super) const STALLS: u32 = 0xC080;

pub(super) fn set_base(out: &mut Writer<'_>, [low, high]: [u32; 2]) -> Result<()> {
    out.set("SQ_THREAD_TRACE_BASE", low)?;
    out.set("SQ_THREAD_TRACE_BASE2", high)
}

impl Streams<'_> {
    pub fn start_gfx9(&self, out: &mut Writer<'_>) -> Result<()> {
        let (settings, gfx9) = (self.settings, &self.settings.gfx9);
        out.broadcast()?;
        self.barrier(out);
        out.set("SQ_THREAD_TRACE_MASK", gfx9.mask)?;
        if !gfx9.counters.is_empty() {
            self.start_counters(out)?;
        }
        out.set("SQ_THREAD_TRACE_TOKEN_MASK", settings.tokens)?;
        out.set("SQ_THREAD_TRACE_MODE", MODE_OFF)?;
        if gfx9.mask & STALLS != 0 {
            out.set("SQ_THREAD_TRACE_HIWATER", 6)?;
        }
        settings.traced().try_for_each(|engine| out.on_xcc(engine.xcc, |out| self.arm_gfx9(out, engine)))?;
        self.greet_decoder(out)?;
        self.timestamps(out, START_CLOCK)
    }

    fn arm_gfx9(&self, out: &mut Writer<'_>, engine: &Engine) -> Result<()> {
        out.select(engine)?;
        out.set("SQ_THREAD_TRACE_TOKEN_MASK2", self.settings.gfx9.instructions)?;
        out.set_privileged("SQ_THREAD_TRACE_STATUS", 0)?;
        set_base(out, self.at.page(engine, 0))?;
        out.set("SQ_THREAD_TRACE_SIZE", (engine.bytes / PAGE) as u32)?; // A window is below 2^34.
        out.set("SQ_THREAD_TRACE_CTRL", RESET_BUFFER)?;
        self.barrier(out);
        if self.settings.buffers == 1 {
            return out.set("SQ_THREAD_TRACE_MODE", MODE_ON);
        }
        // The unit has latched the first base, and takes this one when it wraps.
        out.set("SQ_THREAD_TRACE_MODE", MODE_ON | WRAP)?;
        set_base(out, self.at.page(engine, 1))?;
        out.broadcast()
    }

    fn start_counters(&self, out: &mut Writer<'_>) -> Result<()> {
        let gfx9 = &self.settings.gfx9;
        out.set("RLC_PERFMON_CLK_CNTL", 1)?;
        out.set_sh("COMPUTE_PERFCOUNT_ENABLE", 1)?;
        out.set("CP_PERFMON_CNTL", 0)?;
        for slot in 0..MAX_COUNTERS {
            out.set(&format!("SQ_PERFCOUNTER{slot}_SELECT"), gfx9.counters.get(slot).copied().unwrap_or(0))?;
        }
        out.set("SQ_THREAD_TRACE_PERF_MASK", gfx9.counter_cus)?;
        out.set("SQ_PERFCOUNTER_MASK", gfx9.counter_cus)?;
        out.set("SQ_PERFCOUNTER_CTRL", gfx9.counter_control)?;
        out.set("CP_PERFMON_CNTL", 1)?;
        out.wait_idle();
        Ok(())
    }

    pub fn stop_gfx9(&self, out: &mut Writer<'_>) -> Result<()> {
        let settings = self.settings;
        out.broadcast()?;
        out.wait_idle();
        if settings.gfx9.timestamps {
            self.timestamps(out, STOP_CLOCK)?;
            out.wait_idle();
        }
        out.set("SQ_THREAD_TRACE_MODE", MODE_OFF)?;
        out.wait_idle();
        if !settings.gfx9.counters.is_empty() {
            out.set("CP_PERFMON_CNTL", self.gpu.target.control.perfmon_stop)?;
            out.set("CP_PERFMON_CNTL", 0)?;
            out.set("RLC_PERFMON_CLK_CNTL", 0)?;
            out.wait_idle();
        }
        for engine in settings.traced() {
            out.on_xcc(engine.xcc, |out| {
                out.select(engine)?;
                out.wait_until_clear(settings.style.busy)?;
                self.save_state(out, engine, "SQ_THREAD_TRACE_CNTR")
            })?;
        }
        out.broadcast()?;
        self.flush_control(out)?;
        self.flush_data(out)?;
        out.set("SQ_THREAD_TRACE_SIZE", 0)?;
        out.set("SQ_THREAD_TRACE_CTRL", RESET_BUFFER)?;
        out.wait_idle();
        self.flush_control(out)?;
        out.wait_idle();
        Ok(())
    }

    fn timestamps(&self, out: &mut Writer<'_>, clock: u64) -> Result<()> {
        let mut xccs =
            self.settings.busy_xccs().map(|engines| engines[0].xcc).filter(|_| self.settings.gfx9.timestamps);
        xccs.try_for_each(|xcc| {
            out.on_xcc(xcc, |out| out.clock_marker(self.at.record(self.settings, xcc) + clock))
        })
    }

    fn barrier(&self, out: &mut Writer<'_>) {
        if self.settings.gfx9.barriers {
            out.wait_idle();
        }
    }
}
