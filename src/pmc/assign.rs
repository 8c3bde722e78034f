//! Checks a list of events and gives each a hardware counter.

use crate::Gpu;
use crate::error::{Error, Result, ensure, error};
use crate::event::{Event, GRBM, SQ};
use crate::tables::{Block, Reach, Scope};
use alloc::vec::Vec;

/// Far above the 1,100 or so counters of the largest GPU; only placeholders can get near it.
pub(crate) const MAX_EVENTS: usize = 50_000;

/// An event on a hardware counter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counter {
    pub block: &'static Block,
    /// Its index in the request; `None` for a counter that only serves another.
    pub event: Option<u16>,
    pub instance: u16,
    /// Which of the instance's counters it is; `None` for a placeholder.
    pub slot: Option<u8>,
    /// What goes into the select field.
    pub select: u16,
    /// Its first result slot, on the first die. [`Layout`](super::layout::Layout) sets it.
    pub first: u32,
}

/// The block of an event that this GPU can count, and the value for its select field.
#[inline]
pub(crate) fn check(gpu: &Gpu, event: Event) -> Result<(&'static Block, u16)> {
    let Some(block) = gpu.block(event.block) else { return Err(no_such_block(gpu, event)) };
    let (name, target) = (block.name, gpu.target.name);
    let instances = if block.reach == Reach::Die { gpu.usable_instances(block) } else { block.instances };
    ensure!(
        event.instance < instances.into(),
        InvalidArgument,
        "{event}: {name} on {gpu} has no instance {}; its last is {}",
        event.instance,
        instances - 1
    );
    ensure!(
        event.id <= block.max_event.into() || event.is_placeholder(),
        InvalidArgument,
        "{event}: event {} does not fit {name}'s select field on {target}; the largest is {}",
        event.id,
        block.max_event
    );
    let Some(resolution) = event.accumulate else {
        return Ok((block, event.id as u16)); // Checked above; a placeholder's is never used.
    };
    ensure!(event.block == SQ, Unsupported, "{event}: only SQ counters accumulate; count it plainly");
    match gpu.target.accumulate {
        Some(events) => Ok((block, events[resolution as usize])),
        None => {
            Err(error!(Unsupported, "{event}: no accumulating event is known on {target}; count it plainly"))
        }
    }
}

#[cold]
fn no_such_block(gpu: &Gpu, event: Event) -> Error {
    let names: Vec<&str> = gpu.target.blocks.iter().map(|block| block.name).collect();
    error!(
        Unsupported,
        "{event}: {} has no {} block; it has {}",
        gpu.target.name,
        event.block(),
        names.join(", ")
    )
}

/// The counters for `events`, in the order in which they are programmed and read.
pub(super) fn assign(gpu: &Gpu, events: &[Event]) -> Result<Vec<Counter>> {
    let count = events.len();
    ensure!(
        (1..MAX_EVENTS).contains(&count),
        InvalidArgument,
        "a pass cannot have {count} events; give at least 1 and fewer than {MAX_EVENTS}"
    );
    let mut slots = Slots::new(gpu, count + 1);
    if events.iter().all(|event| event.accumulate.is_none()) {
        events.iter().zip(0..).try_for_each(|(&event, index)| slots.take(event, Some(index)))?;
    } else {
        // Sorting puts an accumulator behind its base, which is the counter that it sums.
        let mut sorted: Vec<(Event, u16)> = events.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        let mut previous: Option<Event> = None;
        for (event, index) in sorted {
            if event.accumulate.is_some() && previous != Some(event.base()) {
                check(gpu, event)?;
                if let Some(other) = previous.filter(|other| other.base() == event.base()) {
                    return Err(error!(
                        DoesNotFit,
                        "{other} and {event} cannot both directly follow their event; put them in separate passes"
                    ));
                }
                slots.take(event.base(), None)?;
            }
            slots.take(event, Some(index))?;
            previous = Some(event);
        }
    }
    if gpu.target.control.read_grbm_first && events.iter().all(|event| event.block != GRBM) {
        slots.take(Event::of(GRBM, 0), None)?;
    }
    Ok(slots.counters)
}

/// The counters that are taken so far.
struct Slots<'a> {
    gpu: &'a Gpu,
    counters: Vec<Counter>,
    /// For each block id, one more than the place of its instance 0 in `used`; 0 until it is needed.
    place: [u16; 64],
    used: [u8; Slots::MAX_INSTANCES],
    placed: u16,
}

impl<'a> Slots<'a> {
    const MAX_INSTANCES: usize = 384;

    fn new(gpu: &'a Gpu, capacity: usize) -> Self {
        let counters = Vec::with_capacity(capacity);
        Self { gpu, counters, place: [0; 64], used: [0; Self::MAX_INSTANCES], placed: 0 }
    }

    #[inline]
    fn take(&mut self, event: Event, index: Option<u16>) -> Result<()> {
        let (block, select) = check(self.gpu, event)?;
        let instance = event.instance as u16; // Below the block's instances, as checked.
        let slot = if event.is_placeholder() { None } else { Some(self.next_slot(block, event)?) };
        if block.scope == Scope::Wgp && block.instances > 1 {
            // Selects are broadcast to all instances of a WGP block, so the last write wins.
            let clash =
                |other: &&Counter| other.block.id == block.id && other.slot == slot && other.select != select;
            if let Some(other) = self.counters.iter().find(clash) {
                return Err(error!(
                    DoesNotFit,
                    "{event} would overwrite {0}[{1}]:{2}, as all {0} instances share their selects; ask \
                     each instance for the same events in the same order, or use separate passes",
                    block.name,
                    other.instance,
                    other.select
                ));
            }
        }
        self.counters.push(Counter { block, event: index, instance, slot, select, first: 0 });
        Ok(())
    }

    #[inline]
    fn next_slot(&mut self, block: &'static Block, event: Event) -> Result<u8> {
        let place = &mut self.place[usize::from(block.pool)];
        if *place == 0 {
            *place = self.placed + 1;
            self.placed += block.instances;
        }
        let used = &mut self.used[usize::from(*place) - 1 + event.instance as usize];
        let target = self.gpu.target.name;
        ensure!(
            *used < block.counters,
            DoesNotFit,
            "{} on {target} has {} counters and {event} needs one more; let `Profile` split the events into passes",
            block.name,
            block.counters
        );
        *used += 1;
        Ok(*used - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::Slots;
    use crate::generated::TARGETS;

    #[test]
    fn every_target_fits_the_slot_table() {
        for target in TARGETS {
            let instances: usize = target.blocks.iter().map(|block| usize::from(block.instances)).sum();
            assert!(instances <= Slots::MAX_INSTANCES, "{} has {instances}", target.name);
            assert!(target.blocks.iter().all(|block| block.pool < 64), "{}", target.name);
        }
    }
}
