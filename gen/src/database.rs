//! Targets, products and opcodes, and the whole of the data checked against itself.

use std::collections::BTreeMap;

use crate::blocks::{self, Block, Recipe};
use crate::controls::{self, Control};
use crate::registers::{self, Bases, Chip, Set};
use crate::text::{self, Faults, Files, Line, Record, choice, identifier, list, lookup, number};
use crate::{events, metrics};

const GENERATIONS: &[&str] = &["Gfx9", "Gfx94", "Gfx10", "Gfx11", "Gfx12", "Gfx1250"];
const TARGET_KEYS: &[&str] = &[
    "generation",
    "registers",
    "bases",
    "control",
    "blocks",
    "accumulate",
    "events",
    "borrowed",
    "metrics",
    "cus-per-sa",
    "flagship",
];
/// Where a product's topology was read. The head of products.txt explains each.
const SOURCES: &[&str] = &["kfd", "pal", "rocm", "reference", "unconfirmed"];

pub struct Target<'a> {
    pub name: &'a str,
    pub version: u32,
    pub generation: &'static str,
    pub registers: &'a str,
    pub bases: &'a str,
    pub control: Control,
    pub blocks: Vec<Block<'a>>,
    pub accumulate: Option<[u16; 2]>,
    pub events: Option<&'a str>,
    pub borrowed: bool,
    pub metrics: Option<&'a str>,
    pub cus_per_sa: u8,
    pub flagship: &'a str,
}

pub struct Product<'a> {
    pub name: &'a str,
    pub title: String,
    pub target: &'a str,
    pub topology: [u16; 4],
    pub confirmed: bool,
}

/// Names by opcode, and by generation where one differs from the rest.
pub type Opcodes<'a> = BTreeMap<(u8, Option<&'static str>), &'a str>;

pub struct Database<'a> {
    pub sets: BTreeMap<&'a str, Set<'a>>,
    pub bases: BTreeMap<&'a str, Bases>,
    pub ids: blocks::Ids<'a>,
    pub events: BTreeMap<&'a str, events::List<'a>>,
    pub metrics: BTreeMap<&'a str, metrics::List<'a>>,
    pub opcodes: Opcodes<'a>,
    pub targets: Vec<Target<'a>>,
    pub products: Vec<Product<'a>>,
}

impl<'a> Database<'a> {
    /// The error lists every fault, one a line.
    pub fn load(files: &'a Files) -> Result<Self, String> {
        let mut all = Faults::default();
        let faults = &mut all;
        let ids = blocks::ids(files, faults);
        let mut db = Self {
            sets: registers::sets(files, faults),
            bases: registers::bases(files, faults),
            events: events::lists(files, &ids, faults),
            metrics: metrics::lists(files, faults),
            opcodes: opcodes(files, faults),
            ids,
            targets: Vec::new(),
            products: Vec::new(),
        };
        let tables = blocks::tables(files, faults);
        let controls =
            controls::records(files, faults).into_iter().map(|record| (record.name, record)).collect();
        let targets = text::records(files, "targets.txt", TARGET_KEYS, faults);
        db.targets =
            targets.iter().filter_map(|record| db.target(record, &tables, &controls, faults)).collect();

        let mut owners = BTreeMap::new();
        for line in text::lines(files, "products.txt", faults) {
            faults.define(line.origin, &mut owners, line.head, line.rest.first().copied());
            db.products.extend(faults.keep(line.origin, product(&line, &targets)));
        }
        for target in &targets {
            // Early silicon has no product of its own, and stands for the one that it became.
            let has_products = owners.values().any(|&owner| owner == Some(target.name));
            let is_twin = |owner: &Record<'_>| {
                ["generation", "blocks", "cus-per-sa"].iter().all(|key| owner.text(key) == target.text(key))
            };
            target.required("flagship", faults, |name| match owners.get(name) {
                Some(&owner) if owner == Some(target.name) => Ok(()),
                Some(&owner)
                    if !has_products
                        && targets.iter().any(|other| Some(other.name) == owner && is_twin(other)) =>
                {
                    Ok(())
                }
                _ => Err(format!("{name} is not a product of {}", target.name)),
            });
        }
        all.into_result().map(|()| db)
    }

    fn target(
        &self,
        record: &Record<'a>,
        tables: &BTreeMap<&'a str, blocks::Table<'a>>,
        controls: &BTreeMap<&'a str, Record<'a>>,
        faults: &mut Faults<'a>,
    ) -> Option<Target<'a>> {
        let generation = record.required("generation", faults, |text| choice(text, GENERATIONS));
        let set = record
            .required("registers", faults, |name| Ok((name, lookup(&self.sets, "register set", name)?)));
        let bases =
            record.required("bases", faults, |name| Ok((name, lookup(&self.bases, "base table", name)?)));
        let control = record.required("control", faults, |name| lookup(controls, "control", name));
        let table =
            record.required("blocks", faults, |name| Ok((name, lookup(tables, "block table", name)?)));
        let events =
            record.optional("events", faults, |name| Ok((name, lookup(&self.events, "event list", name)?)));
        let metrics = record
            .optional("metrics", faults, |name| Ok((name, lookup(&self.metrics, "metric list", name)?)));
        let accumulate: Option<[u16; 2]> = record.optional("accumulate", faults, |text| list(text, number));
        let borrowed = record.optional("borrowed", faults, text::flag).unwrap_or(false);
        let cus_per_sa = record.required("cus-per-sa", faults, number);

        let ((set_name, set), (bases_name, bases)) = (set?, bases?);
        let chip = Chip { set_name, set, bases };
        let control = control.and_then(|control| controls::resolve(control, chip, faults));
        let (table_name, table) = table?;
        let blocks = blocks::resolve(table, &self.ids, chip, faults);
        if let Some((_, list)) = events {
            events::check(list, table_name, table, &blocks, faults);
        }
        if let Some((_, list)) = metrics {
            metrics::check(list, record.name, events.map(|(_, list)| list), accumulate.is_some(), faults);
        }
        let control = control?;
        for block in &blocks {
            if block.scope == "Aid" && control.aid.is_none() {
                faults.add(
                    block.origin,
                    format!("{} is on an AID, but its target's control has no aid=", block.name),
                );
            }
            let Recipe::Sq { stages } = block.recipe else { continue };
            if stages & !control.stages != 0 {
                faults.add(
                    block.origin,
                    format!("stages: {stages:#x} is not within the control's {:#x}", control.stages),
                );
            }
            if accumulate.iter().flatten().any(|&event| event > block.max_event) {
                faults.add(
                    record.origin,
                    format!("accumulate: {} takes at most {}", block.name, block.max_event),
                );
            }
        }
        Some(Target {
            name: record.name,
            version: faults.keep(record.origin, metrics::target_version(record.name))?,
            generation: generation?,
            registers: set_name,
            bases: bases_name,
            control,
            blocks,
            accumulate,
            events: events.map(|(name, _)| name),
            borrowed,
            metrics: metrics.map(|(name, _)| name),
            cus_per_sa: cus_per_sa?,
            flagship: record.text("flagship")?,
        })
    }
}

fn product<'a>(line: &Line<'a>, targets: &[Record<'a>]) -> Result<Product<'a>, String> {
    let [target, topology, source, _, ..] = line.rest[..] else {
        return Err("expected `NAME TARGET XCCS,SES,CUS,ARRAYS SOURCE TITLE`".into());
    };
    let name = identifier(line.head)?;
    if name.contains(|c: char| c.is_ascii_uppercase()) || targets.iter().any(|other| other.name == name) {
        return Err(format!("{name} must be in lower case, and differ from every target"));
    }
    let record = targets
        .iter()
        .find(|other| other.name == target)
        .ok_or_else(|| format!("no target is named {target}"))?;
    let topology: [u16; 4] = list(topology, number)?;
    let [xccs, ses, cus, arrays] = topology.map(u64::from);
    if topology.contains(&0) || ses % xccs != 0 || cus % xccs != 0 {
        return Err(format!("{ses} SEs and {cus} CUs must divide among {xccs} XCCs, and no count may be 0"));
    }
    if let Some(Ok(each)) = record.text("cus-per-sa").map(number::<u8>)
        && cus > ses * arrays * u64::from(each)
    {
        return Err(format!("{cus} CUs do not fit {} shader arrays of {each}", ses * arrays));
    }
    Ok(Product {
        name,
        title: line.rest[3..].join(" "),
        target,
        topology,
        confirmed: choice(source, SOURCES)? != "unconfirmed",
    })
}

fn opcodes<'a>(files: &'a Files, faults: &mut Faults<'a>) -> Opcodes<'a> {
    let mut opcodes = Opcodes::new();
    for line in text::lines(files, "opcodes.txt", faults) {
        let mut add = || {
            let (name, generations) =
                line.rest.split_first().ok_or("expected `OPCODE NAME GENERATION...`")?;
            let generations = generations.iter().map(|text| choice(text, GENERATIONS).map(Some));
            for generation in generations.chain((line.rest.len() == 1).then_some(Ok(None))) {
                if let Some(other) = opcodes.insert((number(line.head)?, generation?), identifier(name)?) {
                    return Err(format!("{} is already {other}", line.head));
                }
            }
            Ok(())
        };
        faults.keep(line.origin, add());
    }
    opcodes
}
