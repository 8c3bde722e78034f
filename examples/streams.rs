//! From counter names to AQL packets and labelled results.

use pm4::{Gpu, GpuAddr, Profile};

fn main() -> pm4::Result<()> {
    let gpu = Gpu::new("mi300x")?;
    let profile = Profile::new(&gpu, ["SQ_WAVES", "GRBM_GUI_ACTIVE", "TCC_HIT"])?;
    let pass = &profile.passes()[0];

    // In a profiler these are memory that the GPU can reach, at these addresses.
    let mut commands = vec![0_u32; pass.command_bytes() / 4];
    let results = vec![0_u64; pass.result_bytes() / 8];
    let packets = pass.bind(&mut commands, GpuAddr::new(0x1000_0000), GpuAddr::new(0x2000_0000))?;
    println!("{}\n{}\n{}", packets.start(), packets.read(), packets.stop());

    // Submit start, the work, read and stop. Then:
    for value in &profile.values(&[results])? {
        println!("{} = {}", value.name(), value.total());
    }
    Ok(())
}
