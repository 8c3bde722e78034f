//! What a profiler pays for each dispatch: bind beside a memcpy, and totals beside a plain sum.

use criterion::{Criterion, criterion_group, criterion_main};
use pm4::*;
use std::hint::black_box;

const FULL: &str = "SQ:1 SQ:2 SQ:3 SQ:4 SQ:5 SQ:6 SQ:7 SQ:8 TA:1 TA:2 TD:1 TD:2 TCP:1 TCP:2 TCP:3 TCP:4 TCC:1 TCC:2 \
    TCC:3 TCC:4 CPC:1 CPC:2 CPF:1 CPF:2 SPI:1 SPI:2 SPI:3 SPI:4 SPI:5 SPI:6 GRBM:1 GRBM:2";

/// `tenfold` has ten times the samples of `usual`.
const CASES: [(&str, &str, &str); 6] = [
    ("usual", "mi300x", "SQ_WAVES GRBM_GUI_ACTIVE TCC_HIT"),
    (
        "tenfold",
        "mi300x",
        "SQ:1 SQ:2 SQ:3 SQ:4 SQ:5 SQ:6 SQ:7 SQ:8 SPI:1 SPI:2 SPI:3 SPI:4 SPI:5 SPI:6 GRBM:1 GRBM:2 \
        TCC:1 TCC:2 TCC:3 TCC:4 TA:1 TA:2",
    ),
    ("full", "mi300x", FULL),
    ("mi210_small", "mi210", "SQ_WAVES"),
    ("mi210_l2", "mi210", "SQ_WAVES GRBM_GUI_ACTIVE TCC_HIT TCC_MISS"),
    ("per_wgp", "rx7900xtx", "SQ:1 SQ:2 SQ:3 SQ:4 SQ:5 SQ:6 SQ:7 SQ:8"),
];

fn dispatch(criterion: &mut Criterion) {
    for (name, product, counters) in CASES {
        let gpu = Gpu::new(product).unwrap();
        let profile = Profile::new(&gpu, counters.split_whitespace()).unwrap();
        let pass = &profile.passes()[0];
        let (mut memory, source) = (vec![0; pass.command_bytes() / 4], vec![1; pass.command_bytes() / 4]);
        let (results, mut totals) = (vec![3; pass.result_bytes() / 8], vec![0; pass.events().len()]);
        let (commands_at, results_at) = (GpuAddr::new(1 << 40), GpuAddr::new(1 << 41));
        let mut group = criterion.benchmark_group(format!("{name}_{}_samples", pass.samples().count()));
        group.bench_function("build", |b| b.iter(|| Pass::new(&gpu, black_box(pass.events())).unwrap()));
        group.bench_function("memcpy", |b| {
            b.iter(|| black_box(&mut memory).copy_from_slice(black_box(&source)))
        });
        group.bench_function("bind", |b| {
            b.iter(|| pass.bind(black_box(&mut memory), commands_at, black_box(results_at)).unwrap())
        });
        group.bench_function("sum", |b| {
            b.iter(|| black_box(&results).iter().fold(0_u64, |sum, &count| sum.wrapping_add(count)))
        });
        group.bench_function("totals", |b| {
            b.iter(|| pass.totals(black_box(&results), black_box(&mut totals)).unwrap())
        });
    }
}

fn metric(criterion: &mut Criterion) {
    let profile = Profile::new(&Gpu::new("mi300x").unwrap(), ["L2CacheHit"]).unwrap();
    let results = [vec![3; profile.passes()[0].result_bytes() / 8]];
    let mut values = profile.values(&results).unwrap();
    criterion.bench_function("metric/L2CacheHit", |b| b.iter(|| values.update(black_box(&results)).unwrap()));
}

criterion_group!(benches, dispatch, metric);
criterion_main!(benches);
