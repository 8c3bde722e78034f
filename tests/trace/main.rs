//! Thread trace, run on the model. Field positions are from Linux's gc_*_sh_mask.h.

#[path = "../common/mod.rs"]
pub mod common;
mod golden;
mod options;
mod properties;
mod readback;
mod swapping;

use pm4::sqtt::{BoundTrace, Chunk, Trace, TraceOptions};
use pm4::{AqlPacket, Dimension, Generation, Gpu, GpuAddr, Reg, Result, Unit, model::Model};
use std::ops::Range;

const COMMANDS: GpuAddr = GpuAddr::new(0x7D00_0000_0000);
const CONTROL: GpuAddr = GpuAddr::new(0x7E00_0000_0000);
const DATA: u64 = 0x7F12_3456_7000;

fn gpu(target: &str, topology: &str) -> Gpu {
    Gpu::with_topology(target, topology.parse().unwrap()).unwrap()
}

/// A bound trace on a model, whose control memory starts as all ones.
struct Rig {
    gpu: Gpu,
    trace: Trace,
    bound: BoundTrace,
    commands: Vec<u32>,
    data_at: Vec<GpuAddr>,
    model: Model,
}

impl Rig {
    fn new(gpu: &Gpu, options: &TraceOptions) -> Result<Self> {
        let trace = Trace::new(gpu, options)?;
        // Falling addresses that differ in their high halves too.
        let data_at: Vec<_> =
            (0..trace.buffers() as u64).map(|index| GpuAddr::new(DATA - (index << 44))).collect();
        let mut commands = vec![0; trace.command_bytes() / 4];
        let bound = trace.bind(&mut commands, COMMANDS, CONTROL, &data_at)?;
        let mut model = Model::new(gpu)?;
        model.map(COMMANDS, trace.command_bytes())?;
        model.write(COMMANDS, &commands[..])?;
        model.map(CONTROL, trace.control_bytes())?;
        model.write(CONTROL, &vec![0xFF_u8; trace.control_bytes()][..])?;
        Ok(Self { gpu: gpu.clone(), trace, bound, commands, data_at, model })
    }

    fn started(gpu: &Gpu, options: &TraceOptions) -> Result<Self> {
        let mut rig = Self::new(gpu, options)?;
        rig.model.submit(rig.bound.start().dwords())?;
        Ok(rig)
    }

    fn stop(&mut self) -> Result<Vec<Chunk>> {
        self.model.submit(self.bound.stop().dwords())?;
        self.bound.read(&self.control())
    }

    fn control(&self) -> Vec<u32> {
        let mut control = vec![0; self.trace.control_bytes() / 4];
        self.model.read(CONTROL, &mut control[..]).unwrap();
        control
    }

    fn streams(&self) -> Vec<&[u32]> {
        let stream = |packet: AqlPacket| {
            &self.commands[(packet.stream_addr().get() - COMMANDS.get()) as usize / 4..]
                [..packet.stream_len()]
        };
        let packets = [self.bound.start(), self.bound.stop()].into_iter().chain(self.bound.query());
        packets.chain(self.bound.swaps().iter().copied()).map(stream).collect()
    }

    fn place(&self, name: &str, se: u32) -> (Reg, Unit) {
        let per_xcc = self.gpu.topology().ses() / self.gpu.topology().xccs();
        let unit = Unit::new()
            .with(Dimension::Xcc, (se / per_xcc) as u16)
            .with(Dimension::Se, (se % per_xcc) as u16);
        (self.gpu.register(&format!("SQ_THREAD_TRACE_{name}")).unwrap(), unit)
    }

    fn get(&self, name: &str, se: u32) -> u32 {
        let (reg, unit) = self.place(name, se);
        self.model.register(reg, unit).unwrap()
    }

    fn set(&mut self, name: &str, se: u32, value: u32) {
        let (reg, unit) = self.place(name, se);
        self.model.set_register(reg, unit, value).unwrap();
    }

    fn is_gfx9(&self) -> bool {
        self.gpu.generation() < Generation::Gfx10
    }

    fn is_on(&self, se: u32) -> bool {
        if self.is_gfx9() { self.get("MODE", se) & 0x60_0000 != 0 } else { self.get("CTRL", se) & 3 != 0 }
    }

    /// The memory that an SE's registers name. Only gfx12 and gfx1250 use a second slot.
    fn window(&self, se: u32, slot: usize) -> Range<u64> {
        let get = |name: &str| u64::from(self.get(&name.replace('#', &slot.to_string()), se));
        let (low, high, pages) = match self.gpu.generation() {
            Generation::Gfx9 | Generation::Gfx94 => (get("BASE"), get("BASE2") & 0xF, get("SIZE")),
            Generation::Gfx10 | Generation::Gfx11 => {
                (get("BUF#_BASE"), get("BUF#_SIZE") & 0xF, get("BUF#_SIZE") >> 8)
            }
            _ => (get("BUF#_BASE_LO"), get("BUF#_BASE_HI") & 0x1FFF, get("BUF#_SIZE")),
        };
        let start = (high << 32 | low) << 12;
        start..start + ((pages & 0x3F_FFFF) << 12)
    }

    /// The shader array, and the CU or WGP, that an SE watches.
    fn target(&self, se: u32) -> (u32, u32) {
        let mask = self.get("MASK", se);
        if self.is_gfx9() { (mask >> 5 & 1, mask & 0x1F) } else { (mask >> 9 & 1, mask >> 4 & 0xF) }
    }
}
