//! Counters by name.

mod spec;

use crate::error::{Result, ensure};
use crate::{ErrorKind, Event, Gpu, Pass, Sample, Unit};
use alloc::{format, string::String, vec::Vec};
use spec::Spec;

/// Counters by name, as the passes that count them. The work runs once for each pass.
///
/// | Written as | Means |
/// |---|---|
/// | `TCC_HIT` | every usable instance |
/// | `TCC_HIT[3]` | instance 3, on each XCC |
/// | `SQ:4`, `TCC[3]:17` | an event by its number |
/// | `accumulate(SQ_LEVEL_WAVES, HIGH_RES)` | an SQ level, summed over time |
#[derive(Clone, Debug)]
pub struct Profile {
    passes: Vec<Pass>,
    counters: Vec<Counter>,
    notes: Vec<String>,
}

/// A counter of a [`Profile`].
#[derive(Clone, Debug)]
pub struct Counter {
    name: String,
    pass: usize,
    samples: Vec<Sample>,
}

impl Profile {
    /// Builds the passes for `counters`. A request that fits one pass keeps its order.
    pub fn new(gpu: &Gpu, counters: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut specs: Vec<Spec> = Vec::new();
        for text in counters {
            let spec = Spec::parse(gpu, text.as_ref())?;
            if !specs.contains(&spec) {
                specs.push(spec);
            }
        }
        ensure!(
            !specs.is_empty(),
            InvalidArgument,
            "no counters were asked for; name at least one, such as SQ_WAVES"
        );
        let mut passes: Vec<Pass> = Vec::new();
        let homes =
            specs.iter().map(|spec| place(gpu, &mut passes, &spec.events)).collect::<Result<Vec<_>>>()?;
        let mut notes = gpu.notes();
        if let Some(other) = gpu.target.events_from.filter(|_| specs.iter().any(|spec| spec.named)) {
            notes.push(format!("{} has no event list of its own; the numbers are {other}'s", gpu.target()));
        }
        let counters = specs.into_iter().zip(homes).map(|(spec, pass)| {
            let own = |sample: &Sample| spec.events.contains(&passes[pass].events()[sample.event()]);
            Counter { samples: passes[pass].samples().filter(own).collect(), name: spec.name, pass }
        });
        Ok(Self { counters: counters.collect(), passes, notes })
    }

    /// The passes.
    pub fn passes(&self) -> &[Pass] {
        &self.passes
    }

    /// The counters, in the order in which they were asked for.
    pub fn counters(&self) -> &[Counter] {
        &self.counters
    }

    /// What was assumed about the GPU and the counters, in sentences for the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// Adds events to the first pass that has room, and returns its index.
fn place(gpu: &Gpu, passes: &mut Vec<Pass>, events: &[Event]) -> Result<usize> {
    for (index, pass) in passes.iter_mut().enumerate() {
        let new = events.iter().filter(|event| !pass.events().contains(event));
        let joined: Vec<Event> = pass.events().iter().chain(new).copied().collect();
        match Pass::new(gpu, &joined) {
            Ok(joined) => {
                *pass = joined;
                return Ok(index);
            }
            Err(error) if error.kind() == ErrorKind::DoesNotFit => {}
            Err(error) => return Err(error),
        }
    }
    passes.push(Pass::new(gpu, events)?);
    Ok(passes.len() - 1)
}

impl Counter {
    /// The name, in the spelling of the tables.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The index of the pass that counts it.
    pub fn pass(&self) -> usize {
        self.pass
    }

    /// Where its counts are in that pass's result buffer.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// Its count on each unit, from that pass's result buffer.
    pub fn values(&self, results: &[u64]) -> Result<Vec<(Unit, u64)>> {
        let values = self.samples.iter().map(|sample| Some((sample.unit(), sample.value(results)?)));
        values.collect::<Option<_>>().ok_or_else(|| {
            let bytes = size_of_val(results);
            crate::error::error!(
                InvalidArgument,
                "{bytes} bytes of results end before {}; give the pass's whole buffer",
                self.name
            )
        })
    }

    /// The sum of its [`values`](Self::values).
    pub fn total(&self, results: &[u64]) -> Result<u64> {
        Ok(self.values(results)?.iter().fold(0, |total, &(_, value)| total.wrapping_add(value)))
    }
}
