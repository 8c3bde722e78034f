//! The registers and values that start and stop all of a target's blocks.

use crate::registers::{Chip, Loc, Space};
use crate::text::{self, Faults, Files, Record, flag, list, number};

const KEYS: &[&str] = &[
    "gfx-index",
    "perfmon",
    "stop",
    "enable",
    "clock-gate",
    "sq-ctrl",
    "stages",
    "sq-mask",
    "vmids",
    "sq-ctrl2",
    "grbm-first",
    "aid",
];

pub struct Control {
    pub gfx_index: Loc,
    pub perfmon: Loc,
    pub perfmon_stop: u32,
    pub perfcount_enable: Loc,
    pub clock_gate: Option<Loc>,
    pub sq_ctrl: Loc,
    pub stages: u8,
    pub sq_mask: Option<Loc>,
    /// The default mask, and its register unless that is `sq_ctrl`.
    pub vmids: Option<(u16, Option<Loc>)>,
    pub read_grbm_first: bool,
    pub aid: Option<[Loc; 2]>,
}

pub fn records<'a>(files: &'a Files, faults: &mut Faults<'a>) -> Vec<Record<'a>> {
    text::records(files, "controls.txt", KEYS, faults)
}

pub fn resolve<'a>(record: &Record<'a>, chip: Chip<'_>, faults: &mut Faults<'a>) -> Option<Control> {
    let within = |space| move |name: &str| chip.find(name, space).map(|register| register.loc);
    let uconfig = within(Space::UConfig);
    let gfx_index = record.required("gfx-index", faults, uconfig);
    let perfmon = record.required("perfmon", faults, uconfig);
    let perfmon_stop = record.required("stop", faults, number);
    let perfcount_enable = record.required("enable", faults, within(Space::Sh));
    let sq_ctrl = record.required("sq-ctrl", faults, uconfig);
    let stages = record.required("stages", faults, number);
    let sq_ctrl2 = record.optional("sq-ctrl2", faults, uconfig);
    let vmids = if sq_ctrl2.is_some() {
        record.required("vmids", faults, number)
    } else {
        record.optional("vmids", faults, number)
    };
    Some(Control {
        clock_gate: record.optional("clock-gate", faults, uconfig),
        sq_mask: record.optional("sq-mask", faults, uconfig),
        read_grbm_first: record.optional("grbm-first", faults, flag).unwrap_or(false),
        // Another die's registers are written with COPY_DATA, which reaches any address.
        aid: record.optional("aid", faults, |text| list(text, within(Space::Any))),
        vmids: vmids.map(|mask| (mask, sq_ctrl2)),
        gfx_index: gfx_index?,
        perfmon: perfmon?,
        perfmon_stop: perfmon_stop?,
        perfcount_enable: perfcount_enable?,
        sq_ctrl: sq_ctrl?,
        stages: stages?,
    })
}
