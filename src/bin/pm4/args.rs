//! Flags that several subcommands share.

use crate::{input, output};
use clap::ColorChoice;
use pm4::{Catalog, Gpu, GpuAddr, Topology};
use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

/// As in `Catalog::load`, so that no more is read than it takes.
const DEFS_LIMIT_MIB: u64 = 4;

#[derive(clap::Args)]
pub struct GpuArgs {
    /// A product (mi300x) or a target (gfx942); `pm4 gpus` lists them
    #[arg(long, value_name = "NAME")]
    gpu: String,
    /// The size, if not the product's; SES and CUS are totals over all XCCs
    #[arg(long, value_name = "XCCS,SES,CUS,ARRAYS")]
    topology: Option<Topology>,
    /// The working CUs: up to 16 words with commas between them, in the order of the kernel's cu_bitmap
    #[arg(long, value_name = "WORDS", value_parser = cu_bitmap)]
    cu_bitmap: Option<[[u32; 4]; 4]>,
}

impl GpuArgs {
    pub fn gpu(&self) -> pm4::Result<Gpu> {
        let gpu = match self.topology {
            Some(topology) => Gpu::with_topology(&self.gpu, topology),
            None => Gpu::new(&self.gpu),
        }?;
        match self.cu_bitmap {
            Some(bitmap) => gpu.with_cu_bitmap(bitmap),
            None => Ok(gpu),
        }
    }
}

#[derive(clap::Args)]
pub struct CatalogArgs {
    #[command(flatten)]
    gpu: GpuArgs,
    /// More counters and metrics: ROCm's counter_defs.yaml or config.yaml, or a file like them; repeatable
    #[arg(long, value_name = "FILE")]
    pub defs: Vec<PathBuf>,
}

impl CatalogArgs {
    /// On failure the notes so far go to stderr. Otherwise that is left to the caller.
    pub fn catalog(&self) -> crate::Result<Catalog> {
        one_stdin(&self.defs)?;
        let mut catalog = Catalog::new(&self.gpu.gpu()?);
        let loaded = self.defs.iter().try_for_each(|path| -> crate::Result<()> {
            Ok(catalog.load(&input::name(path), &input::bytes(path, DEFS_LIMIT_MIB)?)?)
        });
        loaded.inspect_err(|_| output::notes(&[&catalog.gpu().notes(), catalog.notes()].concat()))?;
        Ok(catalog)
    }
}

#[derive(clap::Args)]
pub struct FormArgs {
    /// Read the input as little-endian dwords, not as text
    #[arg(long)]
    pub binary: bool,
}

#[derive(clap::Args)]
pub struct ColorArgs {
    /// When to colour the listing; auto is on a terminal, unless NO_COLOR is set
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

impl ColorArgs {
    pub fn wanted(&self) -> bool {
        let unwanted = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        match self.color {
            ColorChoice::Auto => io::stdout().is_terminal() && !unwanted,
            choice => choice == ColorChoice::Always,
        }
    }
}

/// Words that are left out at the end are 0.
fn cu_bitmap(text: &str) -> Result<[[u32; 4]; 4], String> {
    let mut bitmap = [[0; 4]; 4];
    let words: Vec<_> = text.trim().trim_end_matches(',').split(',').collect();
    if words.len() > 16 {
        return Err(format!("there are {} words; give at most 16", words.len()));
    }
    for (slot, word) in bitmap.as_flattened_mut().iter_mut().zip(words) {
        *slot = number(word).ok().and_then(|value| value.try_into().ok()).ok_or_else(|| {
            format!("{word:?} is no word of 32 bits; give each in decimal or as 0x and hex digits")
        })?;
    }
    Ok(bitmap)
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

/// A second reader of standard input would find it empty.
pub fn one_stdin<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> crate::Result<()> {
    match paths.into_iter().filter(|path| path.as_os_str() == "-").count() {
        0 | 1 => Ok(()),
        times => {
            Err(format!("- is given {times} times, but standard input can be read once; use files").into())
        }
    }
}
