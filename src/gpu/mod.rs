//! One GPU: its target, its topology and its register bases.

mod product;
mod topology;
mod wgps;

pub use product::{Product, Products};
pub use topology::Topology;
pub(crate) use wgps::Wgps;

use crate::builder::{AnyBuilder, encoder::Encoder};
use crate::error::{Result, ensure, error};
use crate::generated::TARGETS;
use crate::names::suggest;
use crate::tables::{Bases, Block, Loc, Reach, SEGMENTS, Target};
use crate::{CmdBuilder, Generation, Ip, Reg};
use alloc::{format, string::String, vec::Vec};
use core::fmt;

/// The description of a GPU, or of one partition of it, that streams are built for.
///
/// It is a plain value that touches no device, so a process may hold any number.
///
/// ```
/// use pm4::{Gpu, Topology};
///
/// let whole = Gpu::new("mi300x")?;
/// let partition = Gpu::with_topology("gfx942:sramecc+:xnack-", Topology::new(1, 4, 38, 1))?;
/// assert_eq!(whole.target(), partition.target());
/// assert_eq!(whole.register("GRBM_GFX_INDEX")?.address(), 0xC200);
/// # Ok::<(), pm4::Error>(())
/// ```
#[derive(Clone)]
pub struct Gpu {
    pub(crate) target: &'static Target,
    origin: Origin,
    topology: Topology,
    pub(crate) bases: Bases,
    pub(crate) encoder: Encoder,
    builder: AnyBuilder,
    pub(crate) wgps: Wgps,
}

/// Where the topology came from.
#[derive(Clone, Copy)]
enum Origin {
    Product(Product),
    Flagship(Product),
    Caller,
}

impl Gpu {
    /// A product such as `mi300x`, or a target such as `gfx942` or `gfx942:sramecc+`, which stands for
    /// its flagship product. Letter case, spaces, hyphens and underscores do not matter.
    pub fn new(name: &str) -> Result<Self> {
        let (target, product) = find(name)?;
        let flagship = || {
            let product = Product::all().find(|product| product.name() == target.flagship);
            product.ok_or_else(|| error!(UnknownName, "{name} has no known product; give a topology"))
        };
        let (product, origin) = match product {
            Some(product) => (product, Origin::Product(product)),
            None => flagship().map(|product| (product, Origin::Flagship(product)))?,
        };
        Self::build(target, product.topology(), origin)
    }

    /// A target, or a product's target, with a topology of the caller's.
    pub fn with_topology(name: &str, topology: Topology) -> Result<Self> {
        Self::build(find(name)?.0, topology, Origin::Caller)
    }

    fn build(target: &'static Target, topology: Topology, origin: Origin) -> Result<Self> {
        let shape = target.generation.shape();
        let encoder = Encoder::new(target.generation, topology.xccs())
            .and_then(|encoder| topology.check(shape).map(|()| encoder))
            .map_err(|error| error.at(format_args!("topology {topology} on {}", target.name)))?;
        let wgps = Wgps::assumed(topology, shape);
        Ok(Self {
            target,
            origin,
            topology,
            bases: *target.bases,
            encoder,
            builder: AnyBuilder::new(encoder),
            wgps,
        })
    }

    /// Replaces the register bases of one hardware block by those that the kernel lists in
    /// `ip_discovery/die/0/<block>/0/base_addr`, one for each segment.
    ///
    /// Segments past the end of the list have no base, and their registers are then refused.
    pub fn with_bases(mut self, ip: Ip, bases: &[u32]) -> Result<Self> {
        ensure!(
            bases.iter().any(|&base| base != 0),
            InvalidArgument,
            "the register bases {bases:x?} for {ip:?} are empty; give a line of base_addr for each segment"
        );
        // No register in the tables is in a later segment.
        let used = bases.len().min(SEGMENTS);
        self.bases[ip as usize] = [0; SEGMENTS];
        self.bases[ip as usize][..used].copy_from_slice(&bases[..used]);
        Ok(self)
    }

    /// The compiler target, such as `gfx942`.
    pub fn target(&self) -> &'static str {
        self.target.name
    }

    /// The product, unless the topology is the caller's.
    pub fn product(&self) -> Option<Product> {
        match self.origin {
            Origin::Product(product) | Origin::Flagship(product) => Some(product),
            Origin::Caller => None,
        }
    }

    /// The packet format.
    pub fn generation(&self) -> Generation {
        self.target.generation
    }

    /// The size.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// The builder of this GPU's packets. It refuses the dies that the GPU lacks.
    pub fn builder(&self) -> &dyn CmdBuilder {
        self.builder.get()
    }

    /// A register by its name in Linux's headers, without their `reg` or `mm` prefix. The tables
    /// hold those that counters, thread trace and compute queues touch.
    pub fn register(&self, name: &str) -> Result<Reg> {
        let registers = self.target.registers;
        let register = registers.find(name).or_else(|| registers.find(&name.to_ascii_uppercase()));
        self.resolve(
            register
                .ok_or_else(|| {
                    let near = suggest(name, registers.iter().map(|register| register.name()));
                    let target = self.target.name;
                    error!(
                        UnknownName,
                        "{target} has no register {name:?}{near}; `Reg::new` takes any address"
                    )
                })?
                .loc(),
        )
    }

    /// What was assumed about this GPU, in sentences for the user.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Origin::Flagship(product) = self.origin {
            notes.push(format!(
                "{} is taken to be {}; for another part, give its name or its topology",
                self.target.name,
                product.name()
            ));
        }
        if let Some(product) = self.product().filter(|product| !product.is_confirmed()) {
            notes.push(format!("the topology {} of {} is unconfirmed", self.topology, product.name()));
        }
        notes
    }

    #[inline]
    pub(crate) fn resolve(&self, loc: Loc) -> Result<Reg> {
        let base = self.bases[loc.ip as usize][usize::from(loc.segment)];
        match base.checked_add(loc.offset) {
            Some(address) if base != 0 => Ok(Reg::new(address)),
            _ => Err(error!(
                InvalidArgument,
                "segment {} of {:?} has no usable base on {} ({base:#x}); give it with `Gpu::with_bases`",
                loc.segment,
                loc.ip,
                self.target.name
            )),
        }
    }

    /// Whether the CU count shows fused-off WGPs, whose places are not known.
    pub(crate) fn needs_cu_bitmap(&self) -> bool {
        let full = self.topology.ses() * self.topology.sas_per_se() * u32::from(self.target.cus_per_sa);
        self.generation().shape().fixed_wgps.is_none() && self.topology.cus() < full
    }

    pub(crate) fn xccs(&self) -> u16 {
        self.encoder.xccs.into()
    }

    pub(crate) fn aids(&self) -> u16 {
        self.encoder.dies(crate::chiplet::DieKind::Aid).into()
    }

    pub(crate) fn ses_per_xcc(&self) -> u16 {
        (self.topology.ses() / self.topology.xccs()) as u16 // At most 8, as checked.
    }

    #[inline]
    pub(crate) fn block(&self, id: u8) -> Option<&'static Block> {
        let blocks = self.target.blocks;
        blocks.binary_search_by_key(&id, |block| block.id).ok().map(|index| &blocks[index])
    }

    /// The instances of a block that a request for all of them gets.
    pub(crate) fn usable_instances(&self, block: &Block) -> u16 {
        match block.reach {
            // One more than the average, because harvesting leaves gaps in the numbering.
            Reach::IndexPerCu => block.instances.min(self.topology.cus_per_sa() as u16 + 1),
            // Without die bits, every instance would be the same registers.
            Reach::Die if self.aids() == 0 => 1,
            _ => block.instances,
        }
    }
}

fn find(name: &str) -> Result<(&'static Target, Option<Product>)> {
    let letters = |text: &'_ str| -> Vec<u8> {
        text.bytes().filter(|byte| !b" -_".contains(byte)).map(|byte| byte.to_ascii_lowercase()).collect()
    };
    // What follows a colon are compiler features, which change no packet.
    let wanted = letters(name.split(':').next().unwrap_or(name).trim());
    let target = |name: &[u8]| TARGETS.iter().find(|target| target.name.as_bytes() == name);
    if let Some(target) = target(&wanted) {
        return Ok((target, None));
    }
    let product = Product::all().find(|product| letters(product.name()) == wanted);
    product.and_then(|product| Some((target(product.target().as_bytes())?, Some(product)))).ok_or_else(|| {
        let known = Product::all().map(Product::name).chain(TARGETS.iter().map(|target| target.name));
        let near = suggest(name, known);
        error!(UnknownName, "unknown GPU {name:?}{near}; `pm4 gpus` lists the products and targets")
    })
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.product() {
            Some(product) => write!(f, "{} ({})", product.name(), self.target.name),
            None => write!(f, "{} (topology {})", self.target.name, self.topology),
        }
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gpu({self})")
    }
}

static_assertions::assert_impl_all!(Gpu: Send, Sync);
