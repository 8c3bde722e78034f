//! AMD PM4 command streams for GPU performance counters, without ROCm.
//!
//! Name a [`Gpu`] and some counters, and a [`Profile`] gives the start, read and stop streams, their
//! AQL packets, and labelled results. Underneath, a [`CmdBuilder`] appends single packets to a
//! [`CmdBuffer`].
//!
//! **Nothing here has run on an AMD GPU.** The streams are checked against those of AMD's aqlprofile.
//!
//! This counts waves on the [`model`], which stands in for a GPU:
//!
//! ```
//! use pm4::{Event, Gpu, GpuAddr, Number, Profile, Unit, model::Model};
//!
//! let gpu = Gpu::new("mi300x")?;
//! let profile = Profile::new(&gpu, ["SQ_WAVES"])?;
//! let pass = &profile.passes()[0];
//! let (commands_at, results_at) = (GpuAddr::new(0x10_0000), GpuAddr::new(0x20_0000));
//! let mut commands = vec![0_u32; pass.command_bytes() / 4];
//! let packets = pass.bind(&mut commands, commands_at, results_at)?;
//!
//! let mut model = Model::new(&gpu)?;
//! model.map(commands_at, pass.command_bytes())?;
//! model.map(results_at, pass.result_bytes())?;
//! model.write(commands_at, &commands[..])?;
//! model.submit(packets.start().dwords())?;
//! model.plant(Event::new("SQ", 4)?, Unit::new(), 10)?; // In each of the 32 SEs.
//! model.submit(packets.read().dwords())?;
//! model.submit(packets.stop().dwords())?;
//!
//! let mut results = vec![0_u64; pass.result_bytes() / 8];
//! model.read(results_at, &mut results[..])?;
//! let values = profile.values(&[results])?;
//! assert_eq!(values.get("SQ_WAVES").map(|waves| waves.total()), Some(Number::Count(320)));
//! # Ok::<(), pm4::Error>(())
//! ```
//!
//! # Features
//!
//! Without features the library is `no_std` with `alloc`. A library user will want
//! `default-features = false`.
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` | Links the standard library |
//! | `files` | Reading definition, request and dump files |
//! | `device` | The GPUs of a real machine, through libraries that are loaded at run time |
//! | `cli` (default) | The `pm4` program, with `files` and `device` |
//! | `capi` | aqlprofile's version 2 C API |
//! | `debug-trace` | A line on stderr for each packet |

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]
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
pub use pmc::{AqlPackets, BlockUsage, Pass, PassOptions, Phase, Sample, Samples, Stages, Usage};
pub use reg::{Reg, ShReg, UConfigReg};
pub use tables::{Generation, Ip};
pub use unit::{Dimension, Unit};

/// Runs the manual's Rust examples.
#[cfg(all(doctest, feature = "files"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/dump.md")]
#[doc = include_str!("../docs/thread-trace.md")]
struct Manual;
