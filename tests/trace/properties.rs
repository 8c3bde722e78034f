//! Any trace on any topology.

use crate::{CONTROL, Rig};
use pm4::dump::{self, Severity};
use pm4::sqtt::{Marker, TraceOptions, TraceVmids};
use pm4::{CmdBuffer, Generation, Gpu, Topology, Unit};
use proptest::prelude::*;

/// A target, its most XCCs and SEs on each, its arrays, and the CUs of a WGP.
const TARGETS: [(&str, u32, u32, u32, u32); 8] = [
    ("gfx90a", 1, 8, 1, 1),
    ("gfx942", 8, 4, 1, 1),
    ("gfx950", 8, 4, 1, 1),
    ("gfx1010", 1, 2, 2, 2),
    ("gfx1030", 1, 4, 2, 2),
    ("gfx1100", 1, 6, 2, 2),
    ("gfx1201", 1, 4, 2, 2),
    ("gfx1250", 8, 2, 2, 1),
];

/// A GPU, and if it has a bitmap then the live WGPs of each SE and SA of XCC 0.
fn gpus() -> impl Strategy<Value = (Gpu, Vec<[u32; 2]>)> {
    let holes = proptest::option::of(proptest::array::uniform8([0..16_u32, 0..16]));
    (0..TARGETS.len(), 0..8_u32, 0..8_u32, holes).prop_map(|(index, xccs, ses, holes)| {
        let (target, most_xccs, most_ses, sas, step) = TARGETS[index];
        let (xccs, ses) = (1 + xccs % most_xccs, 1 + ses % most_ses);
        let mut live = holes.unwrap_or([[15; 2]; 8])[..ses as usize].to_vec();
        let mut bitmap = [[0_u32; 4]; 4];
        for (se, arrays) in live.iter_mut().enumerate() {
            // WGP 3 works in each SE's last array, so that some target always does.
            arrays[sas as usize - 1] |= 8;
            for sa in 0..sas as usize {
                let cus = (0..4 * step).map(|cu| (arrays[sa] >> (cu / step) & 1) << cu);
                bitmap[se % 4][se / 4 * sas as usize + sa] = cus.sum();
            }
        }
        let cus: u32 = bitmap.as_flattened().iter().map(|word| word.count_ones()).sum();
        let gpu = Gpu::with_topology(target, Topology::new(xccs, xccs * ses, xccs * cus, sas)).unwrap();
        if holes.is_some() { (gpu.with_cu_bitmap(bitmap).unwrap(), live) } else { (gpu, Vec::new()) }
    })
}

fn options(gpu: &Gpu, switches: [bool; 8]) -> TraceOptions {
    let changes: [fn(TraceOptions) -> TraceOptions; 8] = [
        TraceOptions::lenient,
        TraceOptions::occupancy_only,
        TraceOptions::without_timestamps,
        |options| options.with_target_cu(3),
        |options| options.with_simd(1),
        TraceOptions::without_barriers,
        |options| options.with_vmids(TraceVmids::All),
        |options| options.with_counter(4, 0xF).with_counter(26, 1),
    ];
    let usable = if switches[0] || gpu.generation() < Generation::Gfx10 { 8 } else { 5 };
    let chosen = changes.into_iter().zip(switches).take(usable).filter(|&(_, on)| on);
    chosen.fold(TraceOptions::new(), |options, (change, _)| change(options))
}

proptest! {
    #![proptest_config(crate::common::seeded(400))]

    #[test]
    fn each_se_gets_its_own_window_and_stop_ends_tracing(
        (gpu, live) in gpus(),
        (switches, bits) in any::<([bool; 8], u64)>(),
        bytes in prop_oneof![5_u64 << 20..6 << 20, 6_u64 << 20..1 << 29],
        buffers in prop_oneof![Just(1_u32), 1..5_u32],
    ) {
        let ses = gpu.topology().ses();
        let buffers = if matches!(gpu.generation(), Generation::Gfx10 | Generation::Gfx11) { 1 } else { buffers };
        let others = if buffers == 1 { bits >> 8 & ((1 << ses) - 1) } else { 0 };
        let mask = 1 << (bits % u64::from(ses)) | others;
        let options = options(&gpu, switches).with_se_mask(mask).with_buffer_bytes(bytes).with_buffers(buffers);
        let mut rig = Rig::started(&gpu, &options)?;

        let mut markers = CmdBuffer::new();
        let clock = rig.is_gfx9().then(|| Marker::clock(CONTROL));
        let always = [Marker::load(bits, CONTROL, bytes).before_start(), Marker::unload(3), Marker::user(0, 9)];
        always.into_iter().chain(clock).try_for_each(|marker| marker.append(&gpu, &mut markers))?;
        for stream in rig.streams().into_iter().chain([markers.dwords()]) {
            prop_assert_eq!(dump::check(&gpu, stream).find(|finding| finding.severity() == Severity::Error), None);
        }
        rig.model.run(markers.dwords())?;

        // gfx9 has latched the first buffer, and its registers name the second.
        let buffer = rig.data_at[usize::from(buffers > 1 && rig.is_gfx9())].get();
        // An SE that is not traced may be on too, with a page of its own.
        let mut used: Vec<_> = (0..ses).filter(|&se| rig.is_on(se)).map(|se| rig.window(se, 0)).collect();
        used.sort_by_key(|window| window.start);
        prop_assert!(used.iter().all(|it| !it.is_empty() && buffer <= it.start && it.end <= buffer + bytes));
        prop_assert!(used.windows(2).all(|pair| pair[0].end <= pair[1].start));
        let selected = || (0..ses).filter(|se| mask >> se & 1 == 1);
        prop_assert!(rig.trace.windows().iter().map(|window| window.se()).eq(selected()));
        for window in rig.trace.windows().to_vec() {
            let (se, start) = (window.se(), buffer + window.offset());
            prop_assert!(rig.is_on(se) && window.byte_len() >= 128 << 10);
            prop_assert_eq!(rig.window(se, 0), start..start + window.byte_len());
            let (sa, target) = rig.target(se);
            prop_assert_eq!((sa, target), (window.sa(), window.target_cu()));
            // A lenient gfx9 trace takes any CU.
            if let Some(arrays) = live.get(se as usize).filter(|_| !(switches[0] && rig.is_gfx9())) {
                prop_assert!(arrays[sa as usize] >> target & 1 == 1, "SE {se} watches a dead WGP");
            }
            rig.set("WPTR", se, rig.pointer(se, 32 * u64::from(se)));
        }

        let found: Vec<_> = rig.stop()?.iter().map(|chunk| (chunk.se(), chunk.byte_len())).collect();
        prop_assert_eq!(found, selected().map(|se| (se, 32 * u64::from(se))).collect::<Vec<_>>());
        prop_assert!((0..ses).all(|se| !rig.is_on(se)));
        if !rig.is_gfx9() {
            prop_assert_eq!(rig.model.register(gpu.register("COMPUTE_THREAD_TRACE_ENABLE")?, Unit::new())?, 0);
        }
    }
}
