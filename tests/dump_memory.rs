//! Reading, listing and checking a dump takes at most four times its size in memory.

#[path = "common/heap.rs"]
pub mod heap;

use pm4::dump::{Dump, Listing, check};
use pm4::*;
use std::io::{self, Write};

const INPUT_BYTES: usize = 2 << 20;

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
        let times = INPUT_BYTES.div_ceil(once.len());
        let (size, usage) = heap::measure(|| {
            let input = once.repeat(times);
            let dump = if form == "binary" { Dump::from_binary(&input) } else { Dump::from_text(&input) }?;
            let dwords = dump.sections()[0].dwords();
            assert_eq!(dwords.len(), times * buf.len());
            // `io::sink` would skip the formatting.
            write!(io::BufWriter::new(io::sink()), "{}", Listing::new(&gpu, dwords)).unwrap();
            assert_eq!(check(&gpu, dwords).count(), 0);
            Ok(input.len())
        });
        let ratio = usage.peak as f64 / size as f64;
        println!("{form}: {ratio:.2} times the input, which counts itself");
        assert!(ratio > 1.0 && ratio <= 4.0, "{form} took {ratio:.2} times its size");
    }
    Ok(())
}
