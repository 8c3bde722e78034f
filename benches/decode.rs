//! Reading, decoding, listing and comparing real counter streams. Throughput is in bytes of input.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use pm4::dump::{Diff, Dump, Listing, decode};
use pm4::*;
use std::fmt::{self, Display, Write};
use std::hint::black_box;

const MIB: usize = 1 << 20;

/// An MI300X's start, read and stop streams, repeated to at least `bytes`.
fn streams(gpu: &Gpu, results: u64, bytes: usize) -> Result<Vec<u32>> {
    let profile = Profile::new(gpu, ["SQ:4", "SQ:5", "TCC:17", "TCP:3", "RPB:3"])?;
    let mut buf = CmdBuffer::new();
    for phase in [Phase::Start, Phase::Read, Phase::Stop] {
        profile.passes()[0].append(&mut buf, phase, GpuAddr::new(results))?;
    }
    Ok(buf.dwords().repeat(bytes.div_ceil(4 * buf.len())))
}

/// Makes all of the text and keeps none.
fn show(text: impl Display) {
    struct Sink;
    impl Write for Sink {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            black_box(text);
            Ok(())
        }
    }
    write!(Sink, "{text}").unwrap();
}

fn read_back(criterion: &mut Criterion) {
    let gpu = &Gpu::new("mi300x").unwrap();
    for size in [1, 64] {
        let dwords = &streams(gpu, 0x7F12_3456_0000, size * MIB).unwrap();
        let moved = &streams(gpu, 0x7F00_0000_0000, size * MIB).unwrap();
        let mut edited = dwords.clone();
        // Flips a bit in the last dword of every thousandth packet.
        for packet in decode(gpu, dwords).step_by(1000) {
            edited[packet.offset() + packet.dwords().len() - 1] ^= 1;
        }

        let mut group = criterion.benchmark_group(format!("{size} MiB"));
        group.throughput(Throughput::BytesDecimal(4 * dwords.len() as u64)).sample_size(10);
        group.bench_function("decode", |b| {
            b.iter(|| {
                decode(gpu, black_box(dwords)).for_each(|packet| _ = black_box((packet.name(), packet)))
            });
        });
        group.bench_function("decode every field", |b| {
            let fields = || decode(gpu, black_box(dwords)).flat_map(|packet| packet.fields());
            b.iter(|| fields().for_each(|field| _ = black_box(field)));
        });
        group.bench_function("listing", |b| b.iter(|| show(Listing::new(gpu, dwords))));
        group.bench_function("diff", |b| b.iter(|| show(Diff::new(gpu, dwords, &edited))));
        group.bench_function("diff without addresses", |b| {
            b.iter(|| assert!(Diff::new(gpu, dwords, moved).with_addresses_ignored(true).is_empty()));
        });
    }
}

fn read_text(criterion: &mut Criterion) {
    let dwords = streams(&Gpu::new("mi300x").unwrap(), 0x7F12_3456_0000, 1).unwrap();
    let hex: String = dwords.iter().map(|dword| format!("{dword:08x}\n")).collect();
    for size in [1, 64] {
        let mut group = criterion.benchmark_group(format!("{size} MiB of text"));
        for (name, once) in [("hex words", &hex), ("DEBUG_TRACE log", &DebugTrace::new(&dwords).to_string())]
        {
            let text = once.repeat((size * MIB).div_ceil(once.len()));
            group.throughput(Throughput::BytesDecimal(text.len() as u64)).sample_size(10);
            group.bench_function(name, |b| b.iter(|| Dump::from_text(black_box(text.as_bytes())).unwrap()));
        }
    }
}

criterion_group!(benches, read_back, read_text);
criterion_main!(benches);
