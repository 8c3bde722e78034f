//! AMD PM4 command streams for GPU performance counters, without ROCm.
//!
//! Name a [`Gpu`] and some counters, and a [`Profile`] gives the start, read and stop streams, their
//! AQL packets, and labelled results. Underneath, a [`CmdBuilder`] appends single packets to a
//! [`CmdBuffer`].
//!
//! Nothing here has run on an AMD GPU. The streams are checked against those of AMD's aqlprofile.

#![no_std]
#![deny(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations)]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod addr;
mod aql;
mod buffer;
mod builder;
#[cfg(feature = "capi")]
mod capi;
mod chiplet;
mod counters;
mod debug_trace;
#[cfg(feature = "device")]
pub mod device;
pub mod dump;
mod error;
mod event;
mod generated;
mod gfx_index;
mod gpu;
pub mod model;
mod names;
mod op;
mod packet;
mod pmc;
mod reg;
pub mod sqtt;
mod tables;
#[cfg(feature = "files")]
mod text;
mod unit;

pub use addr::GpuAddr;
pub use aql::{AqlPacket, FenceScope};
pub use buffer::CmdBuffer;
pub use builder::{
    CmdBuilder, Confirm, Gfx9, Gfx10, Gfx11, Gfx12, Gfx94, Gfx1250, Halves, MutexOwner, PerfCounterMode,
    TraceEvent, Wait, Width,
};
pub use chiplet::{Chiplet, XccMask};
pub use counters::{
    Catalog, Counter, Definition, Definitions, Number, Output, Profile, Request, UnitValues, Value,
    ValueIter, Values,
};
pub use debug_trace::DebugTrace;
pub use error::{Error, ErrorKind, Result};
pub use event::{Event, Resolution};
pub use gpu::{Gpu, Product, Products, Topology};
pub use pmc::{BlockUsage, Packets, Pass, PassOptions, Phase, Sample, Samples, Stages, Usage};
pub use reg::{Reg, ShReg, UConfigReg};
pub use tables::{Generation, Ip};
pub use unit::{Dimension, Unit};
