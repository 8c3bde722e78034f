//! Flags that several subcommands share.

use pm4::{Gpu, GpuAddr, Topology};

#[derive(clap::Args)]
pub struct GpuArgs {
    /// A product (mi300x) or a target (gfx942); `pm4 gpus` lists them
    #[arg(long, value_name = "NAME")]
    gpu: String,
    /// The size, if not the product's; SES and CUS are totals over all XCCs
    #[arg(long, value_name = "XCCS,SES,CUS,ARRAYS")]
    topology: Option<Topology>,
}

impl GpuArgs {
    pub fn gpu(&self) -> pm4::Result<Gpu> {
        match self.topology {
            Some(topology) => Gpu::with_topology(&self.gpu, topology),
            None => Gpu::new(&self.gpu),
        }
    }
}

/// Decimal, or hexadecimal after `0x`. Underscores may group the digits.
pub fn number(text: &str) -> Result<u64, String> {
    let digits = text.trim().replace('_', "").to_ascii_lowercase();
    let parsed = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    parsed.map_err(|_| "give a number of at most 64 bits, in decimal or as 0x and hex digits".into())
}

pub fn address(text: &str) -> Result<GpuAddr, String> {
    number(text).map(GpuAddr::new)
}
