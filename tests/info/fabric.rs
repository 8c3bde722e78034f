//! Fabric info. What is accepted and refused is what RCCL's tests of AMD SMI pin.

use crate::{Case, assert_noted};
use serde_json::{Value, json};

fn fabric(case: &Case) -> Value {
    case.json()["gpus"][0]["fabric"].take()
}

#[test]
fn the_layout_is_detected_in_both_shapes_of_the_struct() {
    // 26 nests the version with the payload, and 27 does not.
    for version in [[26, 2], [27, 1]] {
        for (layout, locals, bytes) in
            [("8_gpus", 8, 288), ("16_gpus", 16, 316), ("16_gpus", 16, 320), ("extended", 16, 256)]
        {
            let info =
                Case::new("layouts").smi_with(version, locals, &[]).set("SMI_FABRIC_BYTES", bytes).json();
            let expected = json!({
                "usable": true, "type": "ualoe", "state": "ready", "layout": layout, "accelerator_id": 3,
                "bandwidth_mbps": 800000, "latency_ns": null,
                "physical_pod_id": "a0a1a2a3a4a5a6a7a8a9aaabacadaeaf", "physical_pod_size": 72,
                "virtual_pod_id": 2, "virtual_pod_size": 4,
                "local_accelerators": (10..10 + locals).collect::<Value>(),
                "address_mode": "source_identification",
            });
            assert_eq!(info["gpus"][0]["fabric"], expected, "{version:?}");
            // The second GPU has no fabric, which is no fault.
            assert_eq!((&info["gpus"][1]["fabric"], &info["notes"]), (&Value::Null, &json!([])));
        }
    }
}

#[test]
fn an_unknown_layout_is_not_read() {
    let mut case = Case::new("unknown_layout").smi([27, 1]);
    for (bytes, stray) in [(0, 0), (0, 288), (272, 0), (288, 288), (304, 0), (324, 0), (320, 551), (552, 0)] {
        case = case.set("SMI_FABRIC_BYTES", bytes).set("SMI_FABRIC_STRAY", stray);
        let info = case.json();
        assert_eq!(info["gpus"][0]["fabric"], Value::Null, "{bytes} bytes and one at {stray}");
        assert_noted(
            &info,
            "fabric info of 0000:27:00.0 is not read: it has none of the three known layouts",
        );
    }
}

#[test]
fn version_one_and_the_sentinel_alone_are_accepted() {
    for library in [[26, 2], [27, 1]] {
        let mut case = Case::new("fabric_version").smi(library);
        for version in [1, u32::MAX] {
            case = case.set("SMI_FABRIC_VERSION", version);
            assert_eq!(fabric(&case)["usable"], true);
        }
        for version in [0, 2] {
            case = case.set("SMI_FABRIC_VERSION", version);
            assert_eq!(fabric(&case), Value::Null);
            assert_noted(&case.json(), &format!("it has version {version},"));
        }
    }
}

#[test]
fn usable_takes_a_known_type_that_is_ready_or_active() {
    let mut case = Case::new("usable").smi([27, 1]);
    let states =
        [Some("unconfigured"), Some("configured"), Some("ready"), Some("active"), Some("error"), None];
    for (kind, kind_name) in [(0, Some("ualoe")), (1, Some("ualink")), (2, None), (u32::MAX, None)] {
        for (state, state_name) in states.into_iter().enumerate() {
            case = case.set("SMI_FABRIC_TYPE", kind).set("SMI_FABRIC_STATE", state);
            let usable = matches!((kind, state), (0 | 1, 2 | 3));
            let found = fabric(&case);
            assert_eq!(
                json!([found["type"], found["state"], found["usable"]]),
                json!([kind_name, state_name, usable])
            );
        }
    }
}

#[test]
fn telemetry_names_follow_the_convention_of_the_version() {
    // The library is chosen by the environment, so each case runs this test again in a child.
    if std::env::var_os("ASK_FOR_NAMES").is_some() {
        return println!("{:?}", [1, 0].map(|id| pm4::device::fabric_telemetry_name(id).ok()));
    }
    for (version, missing, expected) in [
        ([26, 2], &[][..], Some("RETURNED")),
        ([27, 0], &[], Some("WRITTEN")),
        ([28, 0], &[], Some("WRITTEN")),
        // With no version, the convention that is harmless if wrong.
        ([27, 0], &["get_lib_version"], Some("WRITTEN")),
        ([26, 2], &["get_lib_version"], None),
        ([25, 3], &[], None),
    ] {
        let case = Case::empty("telemetry").smi_with(version, 16, missing).set("ASK_FOR_NAMES", 1);
        let mut child = case.command(std::env::current_exe().unwrap());
        let output = child.args(["--nocapture", "telemetry_names_follow"]).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && printed.contains(&format!("{:?}", [expected, None])),
            "{version:?}: {printed}"
        );
    }
}
