//! Golden dwords. The conformance tests tie single-buffer traces before gfx1250 to AMD's streams;
//! for the rest, these only catch a change.

use crate::{CONTROL, Rig, gpu};
use pm4::sqtt::{Marker, TraceOptions};
use pm4::{CmdBuffer, Result};

#[test]
fn each_generation_keeps_its_dwords() -> Result<()> {
    let cases = [
        ("gfx90a", "1,2,26,1", true),
        ("gfx942", "2,4,40,1", true),
        ("gfx1030", "1,2,8,2", false),
        ("gfx1100", "1,2,8,2", false),
        ("gfx1201", "1,2,8,2", true),
        ("gfx1250", "2,2,34,2", true),
    ];
    for (target, topology, swaps) in cases {
        let (gpu, mut text) = (gpu(target, topology), String::new());
        let mut add = |title: &str, dwords: &[u32]| {
            let mut buf = CmdBuffer::new();
            buf.extend(dwords).map(|()| text += &format!("# {title}\n{}", buf.debug_trace()))
        };
        let options = TraceOptions::new().with_se_mask(1 << (gpu.topology().ses() - 1)).with_target_cu(1);
        let rig = Rig::new(&gpu, &options)?;
        ["Start", "Stop"].iter().zip(rig.streams()).try_for_each(|(title, stream)| add(title, stream))?;
        if swaps {
            let options = if rig.is_gfx9() { options.with_counter(4, 0xF) } else { options };
            let rig = Rig::new(&gpu, &options.with_buffers(2))?;
            for (title, stream) in ["Start", "Stop", "Query", "Swap", "Swap"].iter().zip(rig.streams()) {
                add(&format!("{title}, with two buffers"), stream)?;
            }
        }
        let mut markers = CmdBuffer::new();
        for marker in [Marker::load(7, CONTROL, 4096), Marker::unload(1 << 40), Marker::user(1, 0xABCD)] {
            marker.append(&gpu, &mut markers)?;
        }
        add("Load, unload and user markers", markers.dwords())?;
        insta::assert_snapshot!(target, text);
    }
    Ok(())
}
