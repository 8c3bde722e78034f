//! Sums a result buffer by event, at nearly the speed of a plain sum over it.

use super::layout::{Counter, Layout};
use alloc::vec::Vec;

/// Neighbouring events whose slots are neighbours too, and alike.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    /// The index of its first counter, and of its first event.
    counter: usize,
    event: usize,
    events: usize,
    /// Whether every cell has hardware behind it.
    whole: bool,
}

pub(super) fn runs(layout: &Layout) -> Vec<Run> {
    let follows = |a: &Counter, b: &Counter| {
        (a.part, a.cells, a.mask(), a.block.scope) == (b.part, b.cells, b.mask(), b.block.scope)
            && a.reported.is_some_and(|event| b.reported == Some(event + 1))
    };
    let (mut runs, mut counter) = (Vec::new(), 0);
    for run in layout.counters.chunk_by(follows) {
        runs.extend(run[0].reported.map(|event| Run {
            counter,
            event: event.into(),
            events: run.len(),
            whole: layout.is_whole(&run[0]),
        }));
        counter += run.len();
    }
    runs
}

/// `results` and `totals` have the pass's sizes.
pub(super) fn sum(layout: &Layout, runs: &[Run], results: &[u64], totals: &mut [u64]) {
    totals.fill(0);
    for run in runs {
        let (counter, totals) = (&layout.counters[run.counter], &mut totals[run.event..][..run.events]);
        let (cells, mask) = (usize::from(counter.cells), counter.mask());
        let dies = (0..layout.dies(counter.part))
            .map(|die| &results[layout.first(counter, die) as usize..][..run.events * cells]);
        // A constant width lets the compiler add several events at once.
        match (run.whole, cells, mask) {
            (true, 1, u64::MAX) => add(dies, totals, 1, |_| u64::MAX),
            (true, 4, u64::MAX) => add(dies, totals, 4, |_| u64::MAX),
            (true, 8, u64::MAX) => add(dies, totals, 8, |_| u64::MAX),
            (true, ..) => add(dies, totals, cells, |_| mask),
            (false, ..) => {
                let mut masks = [0; 256];
                (0..)
                    .zip(&mut masks[..cells])
                    .filter(|&(cell, _)| layout.is_live(counter, cell))
                    .for_each(|(_, live)| *live = mask);
                add(dies, totals, cells, |cell| masks[cell % 256]);
            }
        }
    }
}

#[inline(always)]
fn add<'r>(
    dies: impl Iterator<Item = &'r [u64]>,
    totals: &mut [u64],
    cells: usize,
    mask: impl Fn(usize) -> u64,
) {
    for slots in dies {
        for (total, slots) in totals.iter_mut().zip(slots.chunks_exact(cells)) {
            *total = slots
                .iter()
                .enumerate()
                .fold(*total, |total, (cell, slot)| total.wrapping_add(slot & mask(cell)));
        }
    }
}
