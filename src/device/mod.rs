//! The GPUs of a real machine. None of this has run on an AMD GPU.
//!
//! ```
//! for device in pm4::device::Machine::local().devices()? {
//!     println!("{device}: {} CUs", device.topology().cus());
//! }
//! # Ok::<(), pm4::Error>(())
//! ```

mod canary;
mod describe;
mod doctor;
mod doctor_count;
mod drm;
mod fact;
mod gpu_node;
mod hsa;
mod kfd;
mod lock;
mod machine;
mod runner;
mod smi;
mod specs;
mod system;

pub use canary::Canary;
pub use doctor::{Check, Verdict};
pub use fact::Fact;
pub use gpu_node::Device;
pub use machine::Machine;
pub use runner::Runner;
pub use smi::fabric_telemetry_name;
pub use specs::DataType;
pub use system::SystemInfo;
