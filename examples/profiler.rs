//! A whole profiler loop, on the model: build, bind, start, work, read, stop, print.
//!
//! `cargo run --example profiler -- [GPU [COUNTER...]]`
//!
//! The counts are made up. On a GPU, `map` is an allocation, `submit` a write to an AQL queue, and
//! `work` a kernel.

use pm4::{Event, Gpu, GpuAddr, Pass, Profile, Result, Unit, model::Model};
use std::collections::BTreeSet;
use std::process::ExitCode;

const COMMANDS: GpuAddr = GpuAddr::new(0x7F00_0000_0000);
const RESULTS: GpuAddr = GpuAddr::new(0x7F00_1000_0000);

fn main() -> ExitCode {
    let mut args = std::env::args().skip(1);
    let gpu = args.next().unwrap_or("mi300x".into());
    let mut counters: Vec<String> = args.collect();
    if counters.is_empty() {
        counters = vec!["SQ_WAVES".into(), "GRBM_COUNT".into()];
    }
    match profile(&gpu, &counters) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn profile(gpu: &str, counters: &[String]) -> Result<()> {
    let gpu = Gpu::new(gpu)?;
    let profile = Profile::new(&gpu, counters)?;
    let mut model = Model::new(&gpu)?;
    // The work runs once for each pass.
    let results = profile.passes().iter().map(|pass| measure(&mut model, pass));
    let results = results.collect::<Result<Vec<_>>>()?;
    println!("a model of {gpu}");
    for value in &profile.values(&results)? {
        println!("{} = {}", value.name(), value.total());
        value
            .units()
            .filter(|&(unit, _)| unit != Unit::new())
            .for_each(|(unit, number)| println!("  {unit}: {number}"));
    }
    Ok(())
}

fn measure(model: &mut Model, pass: &Pass) -> Result<Vec<u64>> {
    let mut commands = vec![0; pass.command_bytes() / 4];
    let packets = pass.bind(&mut commands, COMMANDS, RESULTS)?;
    model.map(COMMANDS, pass.command_bytes())?;
    model.map(RESULTS, pass.result_bytes())?;
    model.write(COMMANDS, &commands[..])?;

    model.submit(packets.start().dwords())?;
    work(model, pass)?;
    model.submit(packets.read().with_barrier().dwords())?;
    model.submit(packets.stop().with_barrier().dwords())?;

    let mut results = vec![0; pass.result_bytes() / 8];
    model.read(RESULTS, &mut results[..])?;
    model.unmap(COMMANDS)?;
    model.unmap(RESULTS)?;
    Ok(results)
}

/// Stands in for a kernel: each event happens 100 times on each unit.
fn work(model: &mut Model, pass: &Pass) -> Result<()> {
    let mut events = BTreeSet::new();
    for event in pass.samples().map(|sample| pass.events()[sample.event_index()]) {
        // An accumulator sums an event, and it is that event which happens.
        events.insert(Event::new(event.block(), event.id())?.with_instance(event.instance()));
    }
    events.into_iter().try_for_each(|event| model.plant(event, Unit::new(), 100))
}
