//! Register files, the sets layered from them, and base addresses.

use std::collections::BTreeMap;

use crate::text::{self, Faults, Files, Line, identifier, lookup, number};

/// The variants of the library's `Ip`, in order.
pub const IPS: [&str; 3] = ["Gc", "Athub", "Aigc"];
pub const SEGMENTS: usize = 6;

pub type Bases = [[u32; SEGMENTS]; IPS.len()];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loc {
    pub ip: usize,
    pub segment: usize,
    pub offset: u16,
}

impl Loc {
    /// `None` where the segment has no base.
    pub fn address(self, bases: &Bases) -> Option<u64> {
        let base = bases[self.ip][self.segment];
        (base != 0).then(|| u64::from(base) + u64::from(self.offset))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field<'a> {
    pub name: &'a str,
    pub shift: u8,
    pub width: u8,
}

#[derive(Clone)]
pub struct Register<'a> {
    pub name: &'a str,
    pub loc: Loc,
    pub fields: Vec<Field<'a>>,
    /// The position, in its set's line, of the file that it came from.
    pub layer: usize,
}

pub type Set<'a> = BTreeMap<&'a str, Register<'a>>;

pub fn sets<'a>(files: &'a Files, faults: &mut Faults<'a>) -> BTreeMap<&'a str, Set<'a>> {
    let headers = text::folder(files, "registers", faults);
    let headers: BTreeMap<_, _> =
        headers.into_iter().map(|(name, lines)| (name, header(&lines, faults))).collect();
    let mut sets = BTreeMap::new();
    for line in text::lines(files, "register-sets.txt", faults) {
        let mut set = Set::new();
        for (layer, word) in line.rest.iter().enumerate() {
            if let Some((name, old)) = word.split_once('=') {
                let alias = identifier(name)
                    .and(lookup(&set, "earlier register", old))
                    .map(|old| (name, Register { name, layer, ..old.clone() }));
                set.extend(faults.keep(line.origin, alias));
                continue;
            }
            let (name, pattern) = layer_of(word);
            let Some(header) = faults.keep(line.origin, lookup(&headers, "register file", name)) else {
                continue;
            };
            let taken: Vec<_> =
                header.values().filter(|register| text::matches(pattern, register.name)).collect();
            if taken.is_empty() {
                faults.add(line.origin, format!("{word} adds no register"));
            }
            set.extend(
                taken.into_iter().map(|register| (register.name, Register { layer, ..register.clone() })),
            );
        }
        faults.keep(line.origin, identifier(line.head));
        faults.define(line.origin, &mut sets, line.head, set);
    }
    sets
}

/// Splits `FILE` or `FILE:PATTERN`.
pub fn layer_of(word: &str) -> (&str, &str) {
    word.split_once(':').unwrap_or((word, "*"))
}

fn header<'a>(lines: &[Line<'a>], faults: &mut Faults<'a>) -> Set<'a> {
    let mut set = Set::new();
    for line in lines {
        if let Some(register) = faults.keep(line.origin, register(line)) {
            faults.define(line.origin, &mut set, register.name, register);
        }
    }
    set
}

fn register<'a>(line: &Line<'a>) -> Result<Register<'a>, String> {
    let [ip, segment, offset, fields @ ..] = &line.rest[..] else {
        return Err("expected `NAME IP SEGMENT OFFSET FIELD=HIGH:LOW...`".into());
    };
    let ip = text::choice(ip, &IPS)?;
    let loc = Loc {
        ip: IPS.iter().take_while(|other| **other != ip).count(),
        segment: number(segment)?,
        offset: number(offset)?,
    };
    if loc.segment >= SEGMENTS {
        return Err(format!("segment {segment} is past the last, {}", SEGMENTS - 1));
    }
    let fields = fields.iter().map(|word| field(word)).collect::<Result<_, _>>()?;
    Ok(Register { name: identifier(line.head)?, loc, fields, layer: 0 })
}

fn field(word: &str) -> Result<Field<'_>, String> {
    let wrong = || format!("`{word}` is not FIELD=BIT or FIELD=HIGH:LOW within 31:0");
    let (name, bits) = word.split_once('=').ok_or_else(wrong)?;
    let (high, low) = bits.split_once(':').unwrap_or((bits, bits));
    match (number::<u8>(high), number::<u8>(low)) {
        (Ok(high @ ..32), Ok(low)) if low <= high => {
            Ok(Field { name: identifier(name)?, shift: low, width: high - low + 1 })
        }
        _ => Err(wrong()),
    }
}

pub fn bases<'a>(files: &'a Files, faults: &mut Faults<'a>) -> BTreeMap<&'a str, Bases> {
    const KEYS: [&str; IPS.len()] = ["gc", "athub", "aigc"];
    let segments = |text: &str| {
        let given: Vec<u32> = text.split(',').map(number).collect::<Result<_, _>>()?;
        let mut all = [0; SEGMENTS];
        all.get_mut(..given.len()).ok_or(format!("more than {SEGMENTS} segments"))?.copy_from_slice(&given);
        Ok(all)
    };
    let records = text::records(files, "bases.txt", &KEYS, faults);
    records
        .iter()
        .map(|record| {
            (record.name, KEYS.map(|key| record.optional(key, faults, segments).unwrap_or_default()))
        })
        .collect()
}

/// Where a stream has to reach a register.
#[derive(Clone, Copy)]
pub enum Space {
    Any,
    Sh,
    UConfig,
}

/// A register set under its default bases.
#[derive(Clone, Copy)]
pub struct Chip<'a> {
    pub set_name: &'a str,
    pub set: &'a Set<'a>,
    pub bases: &'a Bases,
}

impl<'a> Chip<'a> {
    pub fn find(&self, name: &str, space: Space) -> Result<&'a Register<'a>, String> {
        let set = self.set_name;
        let register = self.set.get(name).ok_or_else(|| format!("register set {set} lacks {name}"))?;
        let address = register
            .loc
            .address(self.bases)
            .ok_or_else(|| format!("{name} of {set} is in a segment that has no base"))?;
        let (what, first, last) = match space {
            Space::Any => return Ok(register),
            Space::Sh => ("SH", 0x2C00, 0x2FFF),
            Space::UConfig => ("uconfig", 0xC000, 0xFFFF),
        };
        if (first..=last).contains(&address) {
            Ok(register)
        } else {
            Err(format!("{name} of {set} is at {address:#x}, outside {what} space, {first:#x} to {last:#x}"))
        }
    }
}
