//! Emitting and binding a read stream, beside a memcpy of the same bytes.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use pm4::*;
use std::hint::black_box;

const SAMPLES: u32 = 256;

/// What a read stream is made of: select a unit, then copy a counter's two halves.
#[inline(always)]
fn read_stream(builder: &(impl CmdBuilder + ?Sized), memory: &mut [u32]) -> Result<usize> {
    let (index, lo, hi) = black_box((UConfigReg::new(0xC200)?, Reg::new(0xD1C0), Reg::new(0xD1C1)));
    let results = black_box(0x7F12_3456_0000);
    let mut buf = CmdBuffer::over(memory);
    for sample in 0..SAMPLES {
        builder.write_uconfig(&mut buf, index, sample << 16)?;
        builder.copy_counter(
            &mut buf,
            lo,
            hi,
            GpuAddr::new(results + 8 * u64::from(sample)),
            Halves::Both,
        )?;
    }
    Ok(buf.len())
}

fn emit(criterion: &mut Criterion) {
    let mut memory = vec![0; 15 * SAMPLES as usize];
    let (source, gpu) = (vec![1; memory.len()], Gpu::new("mi300x").unwrap());
    let mut group = criterion.benchmark_group("emit");
    group.throughput(Throughput::Bytes(4 * memory.len() as u64));
    group.bench_function("memcpy", |b| b.iter(|| black_box(&mut memory).copy_from_slice(black_box(&source))));
    group
        .bench_function("static", |b| b.iter(|| read_stream(&Gfx94::new(), black_box(&mut memory)).unwrap()));
    group.bench_function("dyn", |b| {
        b.iter(|| read_stream(black_box(gpu.builder()), black_box(&mut memory)).unwrap())
    });
}

fn bind(criterion: &mut Criterion) {
    let many = "SQ:1 SQ:2 SQ:3 SQ:4 SQ:5 SQ:6 SQ:7 SQ:8 TA:1 TA:2 TD:1 TD:2 TCP:1 TCP:2 TCP:3 TCP:4 TCC:1 TCC:2 TCC:3 TCC:4";
    for (name, counters) in
        [("bind/three_counters", "SQ_WAVES GRBM_GUI_ACTIVE TCC_HIT"), ("bind/full_pass", many)]
    {
        let profile = Profile::new(&Gpu::new("mi300x").unwrap(), counters.split(' ')).unwrap();
        let pass = &profile.passes()[0];
        let mut memory = vec![0; pass.command_bytes() / 4];
        let source = vec![1; memory.len()];
        let (commands_at, results_at) = (GpuAddr::new(1 << 40), GpuAddr::new(1 << 41));
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Bytes(pass.command_bytes() as u64));
        group.bench_function("memcpy", |b| {
            b.iter(|| black_box(&mut memory).copy_from_slice(black_box(&source)))
        });
        group.bench_function("bind", |b| {
            b.iter(|| pass.bind(black_box(&mut memory), commands_at, black_box(results_at)).unwrap())
        });
    }
}

criterion_group!(benches, emit, bind);
criterion_main!(benches);
