//! AMD's recorded counter streams, run on the model.

#[path = "../model/planted.rs"]
mod planted;

use crate::expected;
use crate::vectors::*;
use planted::Planted;
use pm4::{GpuAddr, Pass, model::Model};
use serde_json::Value;

/// The rules of docs/compatibility.md under which AMD's stream must give a wrong count.
const FAULTS: [&str; 6] = [
    "never_started",
    "select_zero",
    "sa_not_selected",
    "register_moved",
    "colliding RSLT_CNTL",
    "long region",
];

/// The result buffer that AMD's streams leave.
fn run(device: &Device<'_>, case: &Value, planted: &Planted) -> pm4::Result<Vec<u64>> {
    let mut model = Model::new(&device.gpu)?;
    model.map(address(&case["cmd_addr"]), number(&case["cmd_bytes"]) as usize)?;
    let mut packets = [[0; 16]; 3];
    for (packet, name) in packets.iter_mut().zip(["start", "read", "stop"]) {
        packet.copy_from_slice(&dwords(&case["aql"][name]));
        let addr = GpuAddr::new(u64::from(packet[3]) << 32 | u64::from(packet[2]));
        model.write(addr, &dwords(&case[name])[..])?;
    }
    let bytes = number(&case["output_bytes"]) as usize;
    planted.run(&mut model, packets.each_ref(), address(&case["output_addr"]), bytes)
}

#[test]
#[ignore = "needs PM4_VECTORS"]
fn aqlprofiles_streams_count_on_the_model() {
    let Some(devices) = Devices::load() else { return };
    each_case(
        "pmc.jsonl",
        |case| case["kind"] == "streams",
        |case| {
            let device = devices.get(&case["device"])?;
            if let Some((rule, _)) = expected::refusal(&device, case) {
                return Ok(vec!["not run: a request that we refuse", rule]);
            }
            // Our pass gives only the units; the slots are the recorded ones.
            let events = crate::pmc::events(case)?;
            let (pass, recorded) = (Pass::new(&device.gpu, &events)?, expected::streams(&device, case));
            same("the samples", pass.samples().count(), recorded.samples.len())?;
            let planted = Planted::new(&device.gpu, &pass)?;
            let mut reasons: Verdict =
                FAULTS.into_iter().filter(|rule| recorded.rules.contains(rule)).collect();
            for code in FAULTS.into_iter().filter(|code| marked(case, code)) {
                same(&format!("the rule for {code}"), reasons.contains(&code), true)?;
            }
            let results = match run(&device, case, &planted) {
                Err(_) if reasons == ["long region"] => return Ok(reasons),
                results => results?,
            };
            let mut wrong = Vec::new();
            for ((sample, at), &count) in pass.samples().zip(&recorded.samples).zip(&planted.expected) {
                let value = results[at.slot as usize] & (u64::MAX >> (64 - 8 * sample.bytes()));
                let event = events[at.event];
                if event.block() == "GUS" {
                    reasons.push("GUS is never enabled");
                }
                if let ([only], 1) = (&events[..], event.id())
                    && only.block().starts_with("SQ")
                    && !device.kind["accumulate_events"].is_null()
                {
                    reasons.push("a lone accumulator has nothing to sum");
                }
                if value != count {
                    wrong.push((event, sample.unit(), value, count));
                }
            }
            reasons.dedup();
            if reasons.is_empty() {
                same("the first wrong count", wrong.first(), None)?;
            } else {
                same(&format!("whether {reasons:?} shows"), !wrong.is_empty(), true)?;
            }
            Ok(reasons)
        },
    );
}
