//! A trace's streams, and the steps that all generations share.

use super::control::{self, Addresses};
use super::settings::{Engine, Settings};
use super::writer::Writer;
use crate::{Confirm, Gpu, Result};
use alloc::vec::Vec;

/// Tell AMD's decoder that markers in its format follow: "\0ROC", then their version.
const DECODER_GREETING: [u32; 2] = [u32::from_le_bytes(*b"\0ROC"), 0x8_0201];

pub(super) struct Streams<'a> {
    pub gpu: &'a Gpu,
    pub settings: &'a Settings,
    pub at: &'a Addresses,
}

impl Streams<'_> {
    /// Start and stop; then, with several buffers, the query and each swap.
    pub fn all(&self) -> Result<Vec<Vec<u32>>> {
        let stream = |body: &dyn Fn(&mut Writer<'_>) -> Result<()>| {
            let mut out = Writer::new(self.gpu);
            body(&mut out).map(|()| out.dwords)
        };
        let rdna = self.settings.style.rdna;
        let mut streams = Vec::from([
            stream(&|out| match rdna {
                Some(rdna) => self.start_rdna(out, rdna),
                None => self.start_gfx9(out),
            })?,
            stream(&|out| match rdna {
                Some(rdna) => self.stop_rdna(out, rdna),
                None => self.stop_gfx9(out),
            })?,
        ]);
        let buffers = u64::from(self.settings.buffers);
        if let Some(engine) = self.settings.traced().next().filter(|_| buffers > 1) {
            streams.push(stream(&|out| self.on(out, engine, |out| self.query(out, engine)))?);
            // Two base registers in turn come round again only after an even number of swaps.
            let swaps = if rdna.is_some() && buffers % 2 == 1 { 2 * buffers } else { buffers };
            for swap in 0..swaps {
                streams.push(stream(&|out| self.on(out, engine, |out| self.swap(out, engine, swap)))?);
            }
        }
        Ok(streams)
    }

    fn on(
        &self,
        out: &mut Writer<'_>,
        engine: &Engine,
        body: impl FnOnce(&mut Writer<'_>) -> Result<()>,
    ) -> Result<()> {
        out.on_xcc(engine.xcc, |out| {
            out.select(engine)?;
            body(out)?;
            out.broadcast()
        })
    }

    fn query(&self, out: &mut Writer<'_>, engine: &Engine) -> Result<()> {
        let (style, record) = (self.settings.style, self.at.record(self.settings, engine.se));
        if let Some(swapping) = style.swapping {
            out.copy(swapping.status, record + control::QUERIED_STATUS, Confirm::No)?;
        }
        if style.rdna.is_none() {
            out.copy("SQ_THREAD_TRACE_WPTR", record + control::QUERIED_POINTER, Confirm::No)?;
        }
        out.flush(record, self.settings.record_bytes())
    }

    /// The unit has moved on to the next buffer by itself, and is given the one after that.
    fn swap(&self, out: &mut Writer<'_>, engine: &Engine, swap: u64) -> Result<()> {
        let page = self.at.page(engine, swap + 2);
        match self.settings.style.rdna {
            Some(_) => super::rdna::set_split_base(out, swap % 2, page)?,
            None => super::gfx9::set_base(out, page)?,
        }
        out.flush(self.at.window(engine, swap), engine.bytes)
    }

    pub fn greet_decoder(&self, out: &mut Writer<'_>) -> Result<()> {
        out.wait_idle();
        DECODER_GREETING.into_iter().try_for_each(|dword| out.set(super::marker::DECODER_CHANNEL, dword))
    }

    /// Copies the selected SE's state into its record.
    pub fn save_state(&self, out: &mut Writer<'_>, engine: &Engine, counter: &str) -> Result<()> {
        let record = self.at.record(self.settings, engine.se);
        let registers = [
            ("SQ_THREAD_TRACE_STATUS", control::STATUS),
            (counter, control::COUNTER),
            ("SQ_THREAD_TRACE_WPTR", control::WRITE_POINTER),
        ];
        registers
            .into_iter()
            .try_for_each(|(register, offset)| out.copy(register, record + offset, Confirm::Yes))
    }

    pub fn flush_control(&self, out: &mut Writer<'_>) -> Result<()> {
        out.flush(self.at.control, self.settings.control_bytes())
    }

    pub fn flush_data(&self, out: &mut Writer<'_>) -> Result<()> {
        self.at.data.iter().try_for_each(|&buffer| out.flush(buffer, self.settings.buffer_bytes))
    }
}
