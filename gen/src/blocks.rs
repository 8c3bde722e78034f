//! Counter block tables, and their slots in a given register set.

use std::collections::BTreeMap;

use crate::registers::{Chip, Loc, Register, Space};
use crate::text::{self, Faults, Files, Origin, Record, choice, flag, lookup, number};

const KEYS: &[&str] = &[
    "scope",
    "instances",
    "counters",
    "prefix",
    "reach",
    "recipe",
    "stages",
    "group",
    "pool",
    "select",
    "lo",
    "hi",
    "control",
    "value",
    "bits",
    "perfmon",
    "follows-sq",
];
const SCOPES: &[&str] = &["Gpu", "Xcc", "Se", "Sa", "Wgp", "Aid"];
const REACHES: &[&str] = &["Index", "IndexPerCu", "SplitIndex", "OwnRegisters", "Die"];
const RECIPES: &[&str] = &["Select", "ClearThenSelect", "Sq", "Window", "SharedWindow"];

pub type Ids<'a> = BTreeMap<&'a str, u8>;
pub type Table<'a> = BTreeMap<&'a str, Record<'a>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    Select,
    ClearThenSelect,
    Sq { stages: u8 },
    Window,
    SharedWindow { group: u8 },
}

#[derive(PartialEq, Eq)]
pub struct Slot {
    pub select: Loc,
    pub lo: Loc,
    pub hi: Option<Loc>,
    pub control: Option<Loc>,
}

pub struct Block<'a> {
    pub origin: Origin<'a>,
    pub name: &'a str,
    pub id: u8,
    pub pool: u8,
    pub scope: &'static str,
    pub instances: u16,
    pub reach: &'static str,
    pub recipe: Recipe,
    pub counters: u8,
    pub slots: Vec<Slot>,
    pub select: u32,
    pub max_event: u16,
    pub perfmon: bool,
    pub follows_sq: bool,
}

pub fn ids<'a>(files: &'a Files, faults: &mut Faults<'a>) -> Ids<'a> {
    let mut ids = Ids::new();
    for line in text::lines(files, "block-ids.txt", faults) {
        let Some(id) = faults.keep(line.origin, number(&line.rest.join(" "))) else { continue };
        if let Some((other, _)) = ids.iter().find(|(_, other)| **other == id) {
            faults.add(line.origin, format!("id {id} belongs to {other}"));
        }
        faults.keep(line.origin, text::identifier(line.head));
        faults.define(line.origin, &mut ids, line.head, id);
    }
    ids
}

pub fn tables<'a>(files: &'a Files, faults: &mut Faults<'a>) -> BTreeMap<&'a str, Table<'a>> {
    let folder = text::folder(files, "blocks", faults);
    let mut tables = BTreeMap::new();
    for &name in folder.keys() {
        let mut table = Table::new();
        for line in text::inherited(&folder, name, faults) {
            let mut record = Record::new(line, KEYS, faults);
            if let Some(parent) = table.get(line.head) {
                if parent.origin.file == line.origin.file {
                    faults.add(line.origin, format!("{} is defined twice", line.head));
                }
                record.inherit(parent);
            }
            table.insert(line.head, record);
        }
        tables.insert(name, table);
    }
    tables
}

/// The sound blocks of `table`, in order of id.
pub fn resolve<'a>(
    table: &Table<'a>,
    ids: &Ids<'a>,
    chip: Chip<'_>,
    faults: &mut Faults<'a>,
) -> Vec<Block<'a>> {
    let mut blocks: Vec<_> =
        table.values().filter_map(|record| block(record, table, ids, chip, faults)).collect();
    blocks.sort_by_key(|block| block.id);
    for block in &blocks {
        let pool = blocks.iter().find(|pool| pool.id == block.pool);
        if let Some(pool) = pool.filter(|pool| pool.slots != block.slots || pool.pool != pool.id) {
            faults.add(
                block.origin,
                format!("pool: {} must own the very slots that {} has", pool.name, block.name),
            );
        }
        let twin = |other: &&Block<'_>| {
            other.id < block.id
                && other.pool != block.pool
                && other.slots.iter().any(|a| block.slots.iter().any(|b| a.select == b.select))
        };
        if let Some(other) = blocks.iter().find(twin) {
            faults.add(
                block.origin,
                format!("{} shares a select register with {}, but not its pool", block.name, other.name),
            );
        }
    }
    blocks
}

fn block<'a>(
    record: &Record<'a>,
    table: &Table<'a>,
    ids: &Ids<'a>,
    chip: Chip<'_>,
    faults: &mut Faults<'a>,
) -> Option<Block<'a>> {
    let Record { origin, name, .. } = *record;
    let id = faults.keep(origin, lookup(ids, "block in block-ids.txt", name).copied());
    let pool = record.optional("pool", faults, |pool| {
        lookup(table, "block of this table", pool).and(lookup(ids, "block in block-ids.txt", pool)).copied()
    });
    let scope = record.required("scope", faults, |text| choice(text, SCOPES));
    let reach = record.optional("reach", faults, |text| choice(text, REACHES)).unwrap_or("Index");
    let instances = record.optional("instances", faults, count::<u16>).unwrap_or(1);
    let counters = record.required("counters", faults, count::<u8>);
    let select = record.optional("value", faults, number::<u32>).unwrap_or(0);
    let bits = record.optional("bits", faults, count::<u8>);
    let perfmon = record.optional("perfmon", faults, flag).unwrap_or(true);
    let follows_sq = record.optional("follows-sq", faults, flag).unwrap_or(false);
    let (recipe, counters) = (recipe(record, faults)?, counters?);

    let banks = if reach == "OwnRegisters" { instances } else { 1 };
    let (slots, first) = slots(record, recipe, banks, counters, chip, faults)?;
    let event_field = first.fields.iter().find(|field| field.shift == 0).map(|field| field.width);
    let Some(bits @ ..=16) = bits.or(event_field) else {
        faults.add(origin, format!("{} has no event field of at most 16 bits; give bits=", first.name));
        return None;
    };
    let max_event = u16::MAX >> (16 - bits);
    if select & u32::from(max_event) != 0 {
        faults.add(origin, format!("value: {select:#x} overlaps the {bits} bits of the event"));
    }
    let id = id?;
    Some(Block {
        origin,
        name,
        id,
        pool: pool.unwrap_or(id),
        scope: scope?,
        instances,
        reach,
        recipe,
        counters,
        slots,
        select,
        max_event,
        perfmon,
        follows_sq,
    })
}

fn count<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    if number::<u64>(text) == Ok(0) { Err("must be at least 1".into()) } else { number(text) }
}

fn recipe<'a>(record: &Record<'a>, faults: &mut Faults<'a>) -> Option<Recipe> {
    let name = match record.text("recipe") {
        Some(_) => record.required("recipe", faults, |text| choice(text, RECIPES))?,
        None => "Select",
    };
    Some(match name {
        "ClearThenSelect" => Recipe::ClearThenSelect,
        "Sq" => Recipe::Sq { stages: record.required("stages", faults, number)? },
        "Window" => Recipe::Window,
        "SharedWindow" => Recipe::SharedWindow { group: record.required("group", faults, number)? },
        _ => Recipe::Select,
    })
}

/// The slots of a block, and its first select register.
fn slots<'a, 'c>(
    record: &Record<'a>,
    recipe: Recipe,
    banks: u16,
    counters: u8,
    chip: Chip<'c>,
    faults: &mut Faults<'a>,
) -> Option<(Vec<Slot>, &'c Register<'c>)> {
    let (suffixes, control_space) = match recipe {
        Recipe::Select | Recipe::ClearThenSelect => (["{n}_SELECT", "{n}_LO", "{n}_HI", ""], None),
        Recipe::Sq { .. } => (["{n}_SELECT", "{n}_LO", "{n}_HI", "_CTRL"], Some(Space::UConfig)),
        Recipe::Window | Recipe::SharedWindow { .. } => {
            (["{n}_CFG", "_LO", "_HI", "_RSLT_CNTL"], Some(Space::Any))
        }
    };
    if control_space.is_none() && record.text("control").is_some() {
        faults.add(record.origin, format!("control: recipe {recipe:?} has no control register"));
    }
    let prefix = record.text("prefix").unwrap_or(record.name);
    // Only the first missing register of a column is reported; the rest would repeat it.
    let mut column = |key, suffix, space| {
        let usual = format!("{prefix}_PERFCOUNTER{suffix}");
        let patterns: Vec<_> = record.text(key).unwrap_or(&usual).split(',').collect();
        let name = |bank: u16, n: usize| {
            let pattern = patterns.get(n).unwrap_or(&patterns[0]);
            pattern
                .replace("{i}", &bank.to_string())
                .replace("{n}", &n.to_string())
                .replace("{2n}", &(2 * n).to_string())
        };
        let names = (0..banks).flat_map(|bank| (0..counters.into()).map(move |n| name(bank, n)));
        let registers = if [1, counters.into()].contains(&patterns.len()) {
            names.map(|name| chip.find(&name, space)).collect::<Result<Vec<_>, _>>()
        } else {
            Err(format!("give one register, or one for each of the {counters} counters"))
        };
        faults.keep(record.origin, registers.map_err(|why| format!("{key}: {why}")))
    };
    let select = column("select", suffixes[0], Space::Any);
    let lo = column("lo", suffixes[1], Space::Any);
    let hi = if record.text("hi") == Some("none") {
        Some(Vec::new())
    } else {
        column("hi", suffixes[2], Space::Any)
    };
    let control = control_space.map_or(Some(Vec::new()), |space| column("control", suffixes[3], space));
    let (select, lo, hi, control) = (select?, lo?, hi?, control?);
    if (1..select.len()).any(|n| select[..n].iter().any(|other| other.loc == select[n].loc)) {
        faults.add(record.origin, "select: two counters have the same register");
    }
    let loc = |column: &[&Register<'_>], n: usize| column.get(n).map(|register| register.loc);
    let slots = (0..select.len()).map(|n| Slot {
        select: select[n].loc,
        lo: lo[n].loc,
        hi: loc(&hi, n),
        control: loc(&control, n),
    });
    Some((slots.collect(), select[0]))
}
