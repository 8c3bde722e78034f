//! Values of GRBM_GFX_INDEX, which steers register accesses to a unit.

use super::layout::Counter;
use crate::tables::{Reach, Scope};

const ALL_SAS: u32 = 1 << 29;
const ALL_INSTANCES: u32 = 1 << 30;
const ALL_SES: u32 = 1 << 31;
pub(crate) const BROADCAST: u32 = ALL_SES | ALL_INSTANCES | ALL_SAS;

/// The index for a unit that an SE has once, such as thread trace's.
pub(crate) fn for_se(se: u32) -> u32 {
    (se * SE_STEP) | ALL_INSTANCES
}

/// The index under which a counter is armed in all units at once.
#[inline]
pub(super) fn for_arming(counter: &Counter) -> u32 {
    match counter.block.scope {
        // The instance field also holds the WGP, so it cannot pick an instance in all of them.
        Scope::Wgp => BROADCAST,
        _ => ALL_SES | ALL_SAS | instance(counter),
    }
}

/// The index under which a counter is read in SE 0, SA 0 and WGP 0. Other units add the steps below.
#[inline]
pub(super) fn for_reading(counter: &Counter) -> u32 {
    match counter.block.scope {
        Scope::Gpu | Scope::Xcc | Scope::Aid => ALL_SES | ALL_SAS | instance(counter),
        Scope::Se => ALL_SAS | instance(counter),
        Scope::Sa => instance(counter),
        Scope::Wgp => counter.event.instance,
    }
}

pub(super) const SE_STEP: u32 = 1 << 16;
pub(super) const SA_STEP: u32 = 1 << 8;
pub(super) const WGP_STEP: u32 = 1 << 2;

#[inline]
fn instance(counter: &Counter) -> u32 {
    let (instance, instances) = (counter.event.instance, u32::from(counter.block.instances));
    match counter.block.reach {
        _ if instances == 1 => ALL_INSTANCES,
        Reach::SplitIndex => (instance / (instances / 2)) << 4 | (instance % (instances / 2)),
        _ => instance,
    }
}
