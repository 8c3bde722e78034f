//! The GPUs of a real machine. None of this has run on an AMD GPU.
//!
//! ```
//! for device in pm4::device::Machine::local().devices()? {
//!     println!("{device}: {} CUs", device.cus());
//! }
//! # Ok::<(), pm4::Error>(())
//! ```

mod describe;
mod drm;
mod gpu_node;
mod kfd;
mod machine;
mod specs;

pub use gpu_node::Device;
pub use machine::Machine;
pub use specs::DataType;
