//! Emitting packets, beside a memcpy of the same bytes.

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

criterion_group!(benches, emit);
criterion_main!(benches);
