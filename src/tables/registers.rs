//! Look-ups in the packed register and opcode tables.
//!
//! Every register and field name is stored once, end to end, in `NAMES`. Every distinct list of
//! fields, called a layout, is stored once in `FIELDS`. `NAME_STARTS` and `LAYOUT_STARTS` say where
//! each begins, and rows refer to them by index, so the tables need no relocations.

use core::fmt;

use super::{Generation, Ip, Loc};
use crate::generated::OPCODES;
use crate::generated::registers::{FIELDS, LAYOUT_STARTS, NAME_STARTS, NAMES};

/// A register's name, layout, IP, segment and offset.
type Row = (u16, u16, u8, u8, u16);

/// The IPs, as rows number them.
const IPS: [Ip; 3] = [Ip::Gc, Ip::Athub, Ip::Aigc];

/// The registers that counters, thread trace and compute queues use on one kind of chip.
pub(crate) struct RegisterSet {
    name: &'static str,
    /// In byte order of name.
    rows: &'static [Row],
    /// One row for each location, in order of IP, segment and offset.
    by_loc: &'static [u16],
}

impl RegisterSet {
    pub(crate) const fn new(name: &'static str, rows: &'static [Row], by_loc: &'static [u16]) -> Self {
        Self { name, rows, by_loc }
    }

    /// The register with exactly this name.
    pub(crate) fn find(&self, name: &str) -> Option<Register> {
        let found = self.rows.binary_search_by(|&row| Register(row).name().cmp(name));
        found.ok().map(|index| Register(self.rows[index]))
    }

    /// The register at `loc`. Where it has several names, this gives the chip's own and shortest.
    pub(crate) fn at(&self, loc: Loc) -> Option<Register> {
        let key = |loc: Loc| (loc.ip as u8, loc.segment, loc.offset);
        let register = |row: &u16| Register(self.rows[usize::from(*row)]);
        let found = self.by_loc.binary_search_by_key(&key(loc), |row| key(register(row).loc()));
        found.ok().map(|index| register(&self.by_loc[index]))
    }

    /// Every register, in byte order of name.
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = Register> + Clone + use<> {
        self.rows.iter().copied().map(Register)
    }
}

impl fmt::Debug for RegisterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// One register of a [`RegisterSet`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Register(Row);

impl Register {
    pub(crate) fn name(self) -> &'static str {
        pooled_name(self.0.0)
    }

    pub(crate) fn loc(self) -> Loc {
        let (_, _, ip, segment, offset) = self.0;
        Loc { ip: IPS[usize::from(ip)], segment, offset: offset.into() }
    }

    /// From the lowest bit up.
    pub(crate) fn fields(self) -> impl ExactSizeIterator<Item = RegField> + Clone {
        let layout = usize::from(self.0.1);
        let fields = &FIELDS[LAYOUT_STARTS[layout].into()..LAYOUT_STARTS[layout + 1].into()];
        fields.iter().map(|&(name, shift, width)| RegField { name: pooled_name(name), shift, width })
    }

    pub(crate) fn field(&self, name: &str) -> Option<RegField> {
        self.fields().find(|field| field.name == name)
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A run of bits in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RegField {
    pub name: &'static str,
    pub shift: u8,
    pub width: u8,
}

fn pooled_name(index: u16) -> &'static str {
    let index = usize::from(index);
    &NAMES[NAME_STARTS[index] as usize..NAME_STARTS[index + 1] as usize]
}

/// The name of a type-3 opcode in this generation's header, or else in another's.
pub(crate) fn opcode_name(generation: Generation, opcode: u8) -> Option<&'static str> {
    let first = OPCODES.partition_point(|row| row.0 < opcode);
    let rows = OPCODES[first..].iter().take_while(|row| row.0 == opcode);
    // The row for all generations comes before those for one.
    rows.filter(|row| row.1.is_none_or(|only| only == generation)).last().map(|row| row.2)
}
