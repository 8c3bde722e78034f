//! Which WGPs of an XCC work.

use super::topology::{MAX_SAS, MAX_SES, Shape, Topology};

/// The WGPs that counters are read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Wgps {
    /// A bit for each live WGP, by SE and SA.
    live: [[u16; MAX_SAS]; MAX_SES],
    /// Result slots per SA. A missing WGP keeps its slot, so that a slot's place gives its number.
    pub slots: u16,
}

impl Wgps {
    /// Takes the WGPs to be spread evenly and numbered without gaps.
    pub fn assumed(topology: Topology, shape: Shape) -> Self {
        let even = (1_u32 << topology.cus_per_sa().div_ceil(shape.cus_per_wgp)) - 1;
        let per_sa = shape.fixed_wgps.unwrap_or([even as u16; MAX_SAS]); // At most 16 bits, as checked.
        Self { live: [per_sa; MAX_SES], slots: (per_sa[0].ilog2() + 1) as u16 }
    }

    #[inline]
    pub fn live(&self, se: u16, sa: u16) -> u16 {
        self.live[usize::from(se)][usize::from(sa)]
    }
}
