//! Values of GRBM_GFX_INDEX, which steers register accesses to a unit.

use super::assign::Counter;
use super::layout::Site;
use crate::tables::{Reach, Scope};

const ALL_SAS: u32 = 1 << 29;
const ALL_INSTANCES: u32 = 1 << 30;
const ALL_SES: u32 = 1 << 31;
pub(crate) const BROADCAST: u32 = ALL_SES | ALL_INSTANCES | ALL_SAS;

/// The index for a unit that an SE has once, such as thread trace's.
pub(crate) fn for_se(se: u32) -> u32 {
    se << 16 | ALL_INSTANCES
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

/// The index under which a counter is read in one unit.
#[inline]
pub(super) fn for_reading(counter: &Counter, site: Site) -> u32 {
    let [se, sa, wgp] = [site.se, site.sa, site.wgp].map(u32::from);
    match counter.block.scope {
        Scope::Gpu | Scope::Xcc | Scope::Aid => ALL_SES | ALL_SAS | instance(counter),
        Scope::Se => se << 16 | ALL_SAS | instance(counter),
        Scope::Sa => se << 16 | sa << 8 | instance(counter),
        Scope::Wgp => se << 16 | sa << 8 | wgp << 2 | u32::from(counter.instance),
    }
}

#[inline]
fn instance(counter: &Counter) -> u32 {
    let (instance, instances) = (u32::from(counter.instance), u32::from(counter.block.instances));
    match counter.block.reach {
        _ if instances == 1 => ALL_INSTANCES,
        Reach::SplitIndex => (instance / (instances / 2)) << 4 | (instance % (instances / 2)),
        _ => instance,
    }
}
