//! What is checked before anything is submitted, and `pm4 doctor`'s count.

use crate::rig::{Ran, Rig};
use crate::{WORK, mi300x};
use std::fs;

/// The exit status, and the verdict and message of the `counting` check.
fn counting(rig: &Rig) -> (Option<i32>, String) {
    let ran = Ran::from(rig.pm4("doctor --json").output().unwrap());
    let document = ran.json();
    let check = document["checks"].as_array().unwrap().last().unwrap();
    assert!(check["check"] == "counting" && check["gpu_index"] == 0, "{check}");
    (ran.status, ["verdict", "message"].map(|key| check[key].as_str().unwrap()).join(": "))
}

#[test]
fn doctor_tells_the_kinds_of_zero_apart() {
    for (faults, status, start, streams) in [
        ("", 0, "ok: the GPU is counting (GRBM_COUNT rose by 8000)", 3),
        ("skip-streams", 1, "finding: GRBM_COUNT was never written", 3),
        ("gated", 1, "finding: the GPU is not counting", 3),
        ("busy", 1, "finding: GRBM_COUNT could not be counted: another process", 0),
    ] {
        let rig = mi300x(faults);
        let found = counting(&rig);
        assert!(found.0 == Some(status) && found.1.starts_with(start), "{found:?}");
        assert_eq!((rig.streams(), rig.held()), (streams, "".into()));
    }
}

#[test]
fn a_saved_tree_loads_no_runtime() {
    let rig = mi300x("");
    fs::remove_file(rig.dir.join("dev/kfd")).unwrap();
    rig.stat("SQ_WAVES", WORK).says(1, "is in a saved tree");
    rig.write("dev/kfd", "");
    rig.stat("SQ_WAVES", WORK).says(1, "is in a saved tree");
    assert_eq!(counting(&rig), (Some(0), "skipped: a saved tree runs nothing".into()));
    assert_eq!(rig.read("runs") + &rig.read("log"), "");
}

#[test]
fn another_machines_gpu_with_the_same_id_gets_no_stream() {
    for (from, to, difference) in [
        ("90402", "90500", "target gfx942, not gfx950"),
        ("simd_count 1216", "simd_count 1024", "CU count 304, not 256"),
        ("29857", "29861", "device id 29857, not 29861"),
        ("fw_version 186", "fw_version 190", "firmware 186, not 190"),
    ] {
        let rig = mi300x("");
        rig.edit_node(from, to);
        rig.stat("SQ_WAVES", WORK).says(1, difference);
        assert_eq!(rig.read("runs") + &rig.read("log"), "+runtime\n-runtime\n");
    }
}

#[test]
fn firmware_that_may_hang_gets_no_stream() {
    let rig = mi300x("");
    rig.edit_node("fw_version 186", "fw_version 185");
    rig.stat("SQ_WAVES", WORK).says(1, "CP firmware 185 is below 186");
    assert_eq!(counting(&rig), (Some(1), "skipped: mend the finding for firmware first".into()));
    assert_eq!(rig.read("runs") + &rig.read("log"), "");
}

#[test]
fn other_findings_are_notes() {
    for (faults, lacks_lock) in [("", false), ("unprivileged", true)] {
        let rig = Rig::new("rx7900xtx", faults);
        rig.write("sys/bus/pci/devices/0000:03:00.0/power_dpm_force_performance_level", "auto\n");
        rig.write("proc/self/status", "CapEff:\t0\n");
        let ran = rig.stat("GRBM_COUNT --json --out -", "true");
        let notes = ran.says(0, "note: power-level").json()["notes"].to_string();
        assert!(notes.contains("power-level: ") && notes.contains("perfmon: ") == lacks_lock, "{notes}");
    }
    mi300x("").stat("SQ_WAVES --topology 4,16,152,1", WORK).says(0, "not the kernel's 8,32,304,1");
}
