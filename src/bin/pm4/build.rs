//! `pm4 build`

use crate::args::{GpuArgs, address};
use crate::output::{self, count, row};
use crate::streams::Streams;
use pm4::{Counter, Dimension, GpuAddr, Pass, Profile, Sample};
use serde_json::{Value, json};
use std::{io::Write, path::PathBuf, process::ExitCode};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    gpu: GpuArgs,
    /// The GPU address of each pass's command buffer
    #[arg(long, value_name = "ADDR", value_parser = address, default_value = "0x10000000")]
    commands_at: GpuAddr,
    /// The GPU address of each pass's result buffer
    #[arg(long, value_name = "ADDR", value_parser = address, default_value = "0x20000000")]
    results_at: GpuAddr,
    /// Print every dword and sample, as JSON
    #[arg(long)]
    json: bool,
    /// Also write the streams, the AQL packets and the JSON into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// NAME, NAME[INSTANCE], BLOCK:EVENT, BLOCK[INSTANCE]:EVENT or 'accumulate(NAME,HIGH_RES)'
    #[arg(value_name = "COUNTER", required = true)]
    counters: Vec<String>,
}

struct Bound<'a> {
    pass: &'a Pass,
    counters: Vec<&'a Counter>,
    streams: Streams,
}

pub fn run(args: &Args, out: &mut impl Write) -> crate::Result {
    let gpu = args.gpu.gpu()?;
    let profile = Profile::new(&gpu, &args.counters)?;
    let passes = (0..profile.passes().len())
        .map(|index| bind(args, &profile, index))
        .collect::<pm4::Result<Vec<_>>>()?;
    let document = || {
        json!({
            "format": output::FORMAT,
            "gpu": output::gpu_json(&gpu),
            "notes": profile.notes(),
            "commands_at": args.commands_at.to_string(),
            "results_at": args.results_at.to_string(),
            "passes": passes.iter().map(pass_json).collect::<Vec<_>>(),
        })
    };
    if let Some(folder) = &args.out {
        let mut files: Vec<_> = (1..)
            .zip(&passes)
            .flat_map(|(number, pass)| pass.streams.files(&format!("pass{number}")))
            .collect();
        files.push(("profile.json".into(), format!("{}\n", document()).into()));
        output::save(folder, &files)?;
    }
    output::notes(profile.notes());
    if args.json {
        output::json(out, &document())?;
        return Ok(ExitCode::SUCCESS);
    }
    writeln!(out, "{}", output::gpu_heading(&gpu))?;
    for (number, Bound { pass, counters, streams }) in (1..).zip(&passes) {
        writeln!(
            out,
            "pass {number} of {}: {} bytes of commands at {}, {} bytes of results at {}",
            passes.len(),
            pass.command_bytes(),
            args.commands_at,
            pass.result_bytes(),
            args.results_at
        )?;
        let rows =
            counters.iter().map(|counter| row![counter.name(), count(counter.samples().len(), "sample")]);
        output::table(out, "  ", &rows.collect::<Vec<_>>())?;
        streams.summary(out)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn bind<'a>(args: &Args, profile: &'a Profile, index: usize) -> pm4::Result<Bound<'a>> {
    let pass = &profile.passes()[index];
    let mut commands = vec![0; pass.command_bytes() / 4];
    let packets = pass.bind(&mut commands, args.commands_at, args.results_at)?;
    let packets = [("start", packets.start()), ("read", packets.read()), ("stop", packets.stop())];
    Ok(Bound {
        pass,
        counters: profile.counters().iter().filter(|counter| counter.pass() == index).collect(),
        streams: Streams {
            commands,
            commands_at: args.commands_at,
            packets: packets.map(|(name, packet)| (name.into(), packet)).into(),
        },
    })
}

fn pass_json(Bound { pass, counters, streams }: &Bound<'_>) -> Value {
    let mut object = json!({ "counters": counters.iter().map(|counter| counter.name()).collect::<Vec<_>>() });
    streams.add_to(&mut object);
    object["command_bytes"] = pass.command_bytes().into();
    object["result_bytes"] = pass.result_bytes().into();
    let mut samples: Vec<_> = counters
        .iter()
        .flat_map(|counter| counter.samples().iter().map(|sample| (counter.name(), sample)))
        .collect();
    samples.sort_by_key(|(_, sample)| sample.offset());
    object["samples"] = samples.into_iter().map(|(name, sample)| sample_json(name, sample)).collect();
    object
}

fn sample_json(counter: &str, sample: &Sample) -> Value {
    let mut object = json!({ "counter": counter, "offset": sample.offset(), "bytes": sample.bytes() });
    for &dimension in Dimension::ALL {
        object[dimension.name()] = sample.unit().get(dimension).into();
    }
    object
}
