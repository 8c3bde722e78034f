//! Lines two streams up, in linear time and fixed memory.
//!
//! This is the greedy search of Myers, "An O(ND) difference algorithm and its variations" (1986),
//! over a window of each stream. When a search has cost too much, the path that got furthest is
//! kept and a new search starts from its end. The result is then right, but may not be the shortest.

use super::decode::{Decoder, Packet};
use alloc::{collections::VecDeque, vec::Vec};
use core::{cmp::Reverse, fmt};

/// The packets of each stream that one search sees.
const WINDOW: usize = 1 << 15;
/// The edits that a search always may try, and the most it may. It stores half the square of this.
const LEAST_EDITS: usize = 16;
const MOST_EDITS: usize = 4096;
/// The steps that searches may take between them at first, and for each packet that they pass.
const FIRST_CREDIT: isize = 1 << 26;
const CREDIT_PER_PACKET: isize = 8;

/// A packet, ready to be compared.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    hash: u64,
    pub packet: Packet<'a>,
    /// The bits of the first dwords that do not count.
    ignored: [u32; 6],
}

impl<'a> Entry<'a> {
    pub fn new(packet: Packet<'a>, ignore_addresses: bool) -> Self {
        let has_body = packet.dwords().len() > 1;
        let ignored = if ignore_addresses && has_body { packet.fields().address_bits() } else { [0; 6] };
        let mut entry = Self { hash: 0, packet, ignored };
        let mix =
            |hash: u64, dword| (hash.rotate_left(23) ^ u64::from(dword)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        entry.hash = entry.dwords().fold(0, mix);
        entry
    }

    fn dwords(&self) -> impl Iterator<Item = u32> {
        let dwords = self.packet.dwords().iter().enumerate();
        dwords.map(|(index, dword)| dword & !self.ignored.get(index).unwrap_or(&0))
    }
}

impl PartialEq for Entry<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && self.dwords().eq(other.dwords())
    }
}

/// A stretch of the two streams.
pub(super) enum Step<'s, 'a> {
    Same(&'s Entry<'a>, &'s Entry<'a>),
    /// Either side may be empty.
    Changed(&'s [Entry<'a>], &'s [Entry<'a>]),
}

/// Visits the whole of both streams, in order.
pub(super) fn align<'a>(
    mut streams: [Decoder<'a>; 2],
    ignore_addresses: bool,
    mut visit: impl FnMut(Step<'_, 'a>) -> fmt::Result,
) -> fmt::Result {
    let mut windows = [VecDeque::new(), VecDeque::new()];
    let mut search = Search { reach: Vec::new(), credit: FIRST_CREDIT };
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    loop {
        for (window, stream) in windows.iter_mut().zip(&mut streams) {
            let room = WINDOW - window.len();
            window.extend(stream.take(room).map(|packet| Entry::new(packet, ignore_addresses)));
        }
        let [old, new] = &mut windows;
        if old.is_empty() && new.is_empty() {
            return Ok(());
        }
        let mut done = [0, 0];
        let unread = streams.each_ref().map(Decoder::unread);
        for [x, y, same] in search.run(old, new, unread) {
            removed.extend(old.range(done[0]..x).copied());
            added.extend(new.range(done[1]..y).copied());
            done = [x + same, y + same];
            if same > 0 {
                flush(&mut removed, &mut added, &mut visit)?;
            }
            (0..same).try_for_each(|index| visit(Step::Same(&old[x + index], &new[y + index])))?;
        }
        flush(&mut removed, &mut added, &mut visit)?;
        old.drain(..done[0]);
        new.drain(..done[1]);
        search.credit =
            FIRST_CREDIT.min(search.credit.max(0) + CREDIT_PER_PACKET * (done[0] + done[1]) as isize);
    }
}

fn flush<'a>(
    removed: &mut Vec<Entry<'a>>,
    added: &mut Vec<Entry<'a>>,
    visit: &mut impl FnMut(Step<'_, 'a>) -> fmt::Result,
) -> fmt::Result {
    if !removed.is_empty() || !added.is_empty() {
        visit(Step::Changed(removed, added))?;
    }
    removed.clear();
    added.clear();
    Ok(())
}

/// The dwords from a packet to the end of its window.
fn rest(window: &VecDeque<Entry<'_>>, index: usize) -> usize {
    let ends = window.get(index).zip(window.back());
    ends.map_or(0, |(first, last)| last.packet.offset() - first.packet.offset() + last.packet.dwords().len())
}

struct Search {
    /// A row for each number of edits, and in it a cell for each number of those that are removals:
    /// how many old packets the best such path has passed.
    reach: Vec<u16>,
    credit: isize,
}

const UNREACHED: u16 = u16::MAX;
static_assertions::const_assert!(WINDOW < UNREACHED as usize);

impl Search {
    /// A path from the start of both windows. Each item is an old index, a new index and how many
    /// packets match from there; what lies between items is changed. `unread` counts the dwords
    /// beyond each window.
    fn run(
        &mut self,
        old: &VecDeque<Entry<'_>>,
        new: &VecDeque<Entry<'_>>,
        unread: [usize; 2],
    ) -> Vec<[usize; 3]> {
        let ends = [old.len(), new.len()];
        if ends.contains(&0) {
            return alloc::vec![[ends[0], ends[1], 0]];
        }
        self.reach.clear();
        for edits in 0.. {
            for removals in 0..=edits {
                let Some((mut x, _)) = self.after_edit(edits, removals, ends) else {
                    self.reach.push(UNREACHED);
                    continue;
                };
                let mut y = x + edits - 2 * removals;
                while old.get(x).is_some_and(|entry| Some(entry) == new.get(y)) {
                    self.credit -= old[x].packet.dwords().len() as isize;
                    (x, y) = (x + 1, y + 1);
                }
                self.reach.push(x as u16); // At most WINDOW.
                if x == WINDOW || y == WINDOW {
                    // Choices near the edge were made without seeing what follows it.
                    let mut path = self.path(edits, removals, ends);
                    path.retain(|&[x, y, _]| x.max(y) <= WINDOW / 2);
                    return path;
                } else if [x, y] == ends {
                    return self.path(edits, removals, ends);
                }
            }
            self.credit -= edits as isize;
            if edits == MOST_EDITS || (edits >= LEAST_EDITS && self.credit < 0) {
                // Of the paths that got furthest, take the one that leaves most nearly equal rests.
                // That finds the end of an insertion too long for one search.
                let merit = |&removals: &usize| {
                    let x = self.cell(edits, removals)?;
                    let y = x + edits - 2 * removals;
                    Some((x + y, Reverse((rest(old, x) + unread[0]).abs_diff(rest(new, y) + unread[1]))))
                };
                return self.path(edits, (0..=edits).max_by_key(merit).unwrap_or(0), ends);
            }
        }
        Vec::new()
    }

    #[inline]
    fn cell(&self, edits: usize, removals: usize) -> Option<usize> {
        let x = self.reach[edits * (edits + 1) / 2 + removals];
        (x != UNREACHED).then_some(x.into())
    }

    /// The old index just after a path's last edit, and the removals before that edit.
    #[inline]
    fn after_edit(&self, edits: usize, removals: usize, ends: [usize; 2]) -> Option<(usize, usize)> {
        let Some(before) = edits.checked_sub(1) else { return Some((0, 0)) };
        let removal = removals.checked_sub(1).and_then(|fewer| Some((self.cell(before, fewer)? + 1, fewer)));
        let addition = (removals <= before).then(|| Some((self.cell(before, removals)?, removals))).flatten();
        let fits = |&(x, _): &(usize, usize)| x <= ends[0] && x + edits - 2 * removals <= ends[1];
        removal.filter(fits).max(addition.filter(fits))
    }

    fn path(&self, edits: usize, mut removals: usize, ends: [usize; 2]) -> Vec<[usize; 3]> {
        let mut path = Vec::new();
        for edits in (0..=edits).rev() {
            if let (Some((x, before)), Some(end)) =
                (self.after_edit(edits, removals, ends), self.cell(edits, removals))
            {
                path.push([x, x + edits - 2 * removals, end - x]);
                removals = before;
            }
        }
        path.reverse();
        path
    }
}
