//! What changed between two streams, packet by packet.

use super::decode::{Decoder, Packet, decode};
use super::decode_fields::{Field, FieldValue};
use super::diff_align::{Entry, Step, align};
use super::listing_text::{DIM, GREEN, RED, Text};
use crate::Gpu;
use alloc::{collections::VecDeque, format, vec::Vec};
use core::fmt;

/// The unchanged packets shown on each side of a change.
const CONTEXT: usize = 2;

/// Shows the packets that one stream has and another lacks, as a listing with both offsets.
///
/// Time is linear in the streams, and the memory used does not depend on them. Streams that are
/// the same display as nothing.
///
/// ```
/// use pm4::dump::Diff;
///
/// let gpu = pm4::Gpu::new("mi300x")?;
/// let golden = [0xC002_3F00, 0x1000, 0, 0x1080_0040];
/// let built = [0xC002_3F00, 0x2000, 0, 0x1080_0040];
/// assert!(Diff::new(&gpu, &golden, &built).to_string().contains("changed: ADDR"));
///
/// // A golden test that shows the listing when it fails.
/// let diff = Diff::new(&gpu, &golden, &built).with_addresses_ignored(true);
/// assert!(diff.is_empty(), "the stream changed:\n{diff}");
/// # Ok::<(), pm4::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Diff<'a> {
    streams: [Decoder<'a>; 2],
    ignore_addresses: bool,
    color: bool,
}

impl<'a> Diff<'a> {
    /// The changes that lead from `old` to `new`.
    #[must_use]
    pub fn new(gpu: &'a Gpu, old: &'a [u32], new: &'a [u32]) -> Self {
        Self { streams: [decode(gpu, old), decode(gpu, new)], ignore_addresses: false, color: false }
    }

    /// Whether packets that differ only in memory addresses count as the same. It starts off.
    /// Register addresses always count.
    #[must_use]
    pub fn with_addresses_ignored(self, ignore_addresses: bool) -> Self {
        Self { ignore_addresses, ..self }
    }

    /// Numbers the first dword of each stream, for dwords that were cut from something longer.
    #[must_use]
    pub fn with_first_offsets(self, old: usize, new: usize) -> Self {
        let [first, second] = self.streams;
        Self { streams: [first.with_first_offset(old), second.with_first_offset(new)], ..self }
    }

    /// Whether to colour the text with ANSI escapes. It starts off.
    #[must_use]
    pub fn with_color(self, color: bool) -> Self {
        Self { color, ..self }
    }

    /// Whether the streams are the same.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        let entry = |packet| Entry::new(packet, self.ignore_addresses);
        let [old, new] = self.streams.clone();
        old.map(entry).eq(new.map(entry))
    }
}

impl fmt::Display for Diff<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer {
            text: Text::new(self.color),
            ignore_addresses: self.ignore_addresses,
            held: VecDeque::new(),
            skipped: 0,
            trailing: 0,
            totals: [0; 3],
        };
        align(self.streams.clone(), self.ignore_addresses, |step| match step {
            Step::Same(old, new) => {
                printer.same(old.packet, new.packet.offset());
                printer.text.drain_if_full(f)
            }
            Step::Changed(old, new) => printer.changed(old, new, f),
        })?;
        if let totals @ [changed, removed, added] = printer.totals
            && totals != [0; 3]
        {
            printer.skipped += printer.held.len();
            printer.gap();
            printer.text.push(&format!("packets: {changed} changed, {removed} removed, {added} added\n"));
        }
        printer.text.drain(f)
    }
}

struct Printer<'a> {
    text: Text,
    ignore_addresses: bool,
    /// The latest unchanged packets, with their new offsets, in case a change follows.
    held: VecDeque<(Packet<'a>, usize)>,
    skipped: usize,
    /// The unchanged packets still to show after the latest change.
    trailing: usize,
    /// Packets changed, removed and added.
    totals: [usize; 3],
}

impl<'a> Printer<'a> {
    fn same(&mut self, packet: Packet<'a>, new_offset: usize) {
        if self.trailing > 0 {
            self.trailing -= 1;
            return self.line(&packet, Some(packet.offset()), Some(new_offset));
        }
        if self.held.len() == CONTEXT {
            self.held.pop_front();
            self.skipped += 1;
        }
        self.held.push_back((packet, new_offset));
    }

    fn changed(
        &mut self,
        mut old: &[Entry<'a>],
        mut new: &[Entry<'a>],
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        self.gap();
        while let Some((packet, new_offset)) = self.held.pop_front() {
            self.line(&packet, Some(packet.offset()), Some(new_offset));
        }
        self.trailing = CONTEXT;
        while !old.is_empty() || !new.is_empty() {
            let paired =
                old.first().zip(new.first()).filter(|(old, new)| old.packet.name() == new.packet.name());
            let removes = paired.is_some() || old.len() >= new.len();
            let adds = paired.is_some() || !removes;
            if removes {
                self.line(&old[0].packet, Some(old[0].packet.offset()), None);
                old = &old[1..];
            }
            if adds {
                self.line(&new[0].packet, None, Some(new[0].packet.offset()));
                new = &new[1..];
            }
            if let Some((old, new)) = paired {
                self.changed_fields(&old.packet, &new.packet);
            }
            self.totals[if paired.is_some() { 0 } else { 1 + usize::from(adds) }] += 1;
            self.text.drain_if_full(f)?;
        }
        Ok(())
    }

    fn gap(&mut self) {
        let skipped = core::mem::take(&mut self.skipped);
        if skipped > 0 {
            self.note(&format!("... {skipped} unchanged"));
        }
    }

    fn note(&mut self, note: &str) {
        self.text.push("  ");
        self.text.offset(None);
        self.text.offset(None);
        self.text.style(DIM);
        self.text.push(note);
        self.text.plain();
        self.text.push("\n");
    }

    fn line(&mut self, packet: &Packet<'_>, old: Option<usize>, new: Option<usize>) {
        let (sign, style) = match (old, new) {
            (_, None) => ("- ", RED),
            (None, _) => ("+ ", GREEN),
            _ => ("  ", ""),
        };
        let (color, text) = (self.text.color, &mut self.text);
        let start = text.line_start();
        text.style(style);
        // The line has one colour, which those of its parts would end.
        text.color = false;
        text.push(sign);
        text.offset(old);
        text.offset(new);
        text.packet(packet, start, 1);
        text.color = color;
        if !style.is_empty() {
            text.plain();
        }
    }

    /// Names the fields that differ between two packets of one kind.
    fn changed_fields(&mut self, old: &Packet<'_>, new: &Packet<'_>) {
        if old.opcode().is_none() {
            return;
        }
        let mut names = Vec::new();
        for (old, new) in old.writes().zip(new.writes()) {
            if old.register.reg == new.register.reg && old.value != new.value {
                let differing = old.fields().zip(new.fields()).filter(|(old, new)| old != new);
                differing.for_each(|((name, _), _)| add_once(&mut names, name));
            }
        }
        // A register's own fields say more than the packet's field that carries them.
        let carriers: &[&str] = if names.is_empty() { &[] } else { &["DATA", "SRC"] };
        let fields: [Vec<Field<'_>>; 2] = [old.fields().collect(), new.fields().collect()];
        for (these, those) in [(&fields[0], &fields[1]), (&fields[1], &fields[0])] {
            for this in these.iter().filter(|field| !carriers.contains(&field.name())) {
                let same =
                    |that: &Field<'_>| this.name() == that.name() && self.equal(this.value(), that.value());
                if !those.iter().any(same) {
                    add_once(&mut names, this.name());
                }
            }
        }
        self.note(&format!("changed: {}", names.join(" ")));
    }

    fn equal(&self, old: FieldValue<'_>, new: FieldValue<'_>) -> bool {
        match (old, new) {
            (FieldValue::Address(old), FieldValue::Address(new)) => self.ignore_addresses || old == new,
            (FieldValue::Number(old), FieldValue::Number(new))
            | (FieldValue::Bits(old), FieldValue::Bits(new)) => old == new,
            (FieldValue::Name(old), FieldValue::Name(new)) => old == new,
            (FieldValue::Register(old), FieldValue::Register(new)) => old.reg == new.reg,
            (FieldValue::Dwords(old), FieldValue::Dwords(new)) => old == new,
            _ => false,
        }
    }
}

fn add_once(names: &mut Vec<&'static str>, name: &'static str) {
    if !names.contains(&name) {
        names.push(name);
    }
}
