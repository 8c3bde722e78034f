//! Reading, listing and checking a dump takes at most four times its size in memory.

use pm4::dump::{Dump, Listing, check};
use pm4::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const INPUT_BYTES: usize = 2 << 20;

struct Counting;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

// SAFETY: both methods pass their arguments on to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The only test here, as the counts are of the whole process. A buffer that grows counts as copied.
#[test]
fn memory_is_at_most_four_times_the_input() -> Result<()> {
    let gpu = Gpu::new("mi300x")?;
    let profile = Profile::new(&gpu, ["SQ:4", "TCC:17", "RPB:3"])?;
    let mut buf = CmdBuffer::new();
    for phase in [Phase::Start, Phase::Read, Phase::Stop] {
        profile.passes()[0].append(&mut buf, phase, GpuAddr::new(1 << 32))?;
    }
    let words = buf.dwords().iter();
    let forms: [(&str, Vec<u8>); 3] = [
        ("binary", words.clone().flat_map(|word| word.to_le_bytes()).collect()),
        ("hex", words.flat_map(|word| format!("{word:08x}\n").into_bytes()).collect()),
        ("log", buf.debug_trace().to_string().into()),
    ];
    for (form, once) in forms {
        let (times, before) = (INPUT_BYTES.div_ceil(once.len()), LIVE.load(Relaxed));
        PEAK.store(before, Relaxed);
        let input = once.repeat(times);
        let dump = if form == "binary" { Dump::from_binary(&input) } else { Dump::from_text(&input) }?;
        let dwords = dump.sections()[0].dwords();
        assert_eq!(dwords.len(), times * buf.len());
        // `io::sink` would skip the formatting.
        write!(io::BufWriter::new(io::sink()), "{}", Listing::new(&gpu, dwords)).unwrap();
        assert_eq!(check(&gpu, dwords).count(), 0);
        let ratio = (PEAK.load(Relaxed) - before) as f64 / input.len() as f64;
        println!("{form}: {ratio:.2} times the input, which counts itself");
        assert!(ratio > 1.0 && ratio <= 4.0, "{form} took {ratio:.2} times its size");
    }
    Ok(())
}
