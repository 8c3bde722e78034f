//! Lists of named events.

use std::collections::BTreeMap;

use crate::blocks::{Block, Ids, Table};
use crate::text::{self, Faults, Files, Origin, identifier, lookup, number};

pub struct Event<'a> {
    pub origin: Origin<'a>,
    pub block: &'a str,
    pub block_id: u8,
    pub event: u16,
}

pub type List<'a> = BTreeMap<&'a str, Event<'a>>;

pub fn lists<'a>(files: &'a Files, ids: &Ids<'a>, faults: &mut Faults<'a>) -> BTreeMap<&'a str, List<'a>> {
    let folder = text::folder(files, "events", faults);
    let mut lists = BTreeMap::new();
    for &name in folder.keys() {
        let mut list = List::new();
        for line in text::inherited(&folder, name, faults) {
            let (origin, block) = (line.origin, line.head);
            let Some(&block_id) = faults.keep(origin, lookup(ids, "block in block-ids.txt", block)) else {
                continue;
            };
            for word in &line.rest {
                if let Some((name, event)) = faults.keep(origin, event(word)) {
                    faults.define(origin, &mut list, name, Event { origin, block, block_id, event });
                }
            }
        }
        lists.insert(name, list);
    }
    lists
}

fn event(word: &str) -> Result<(&str, u16), String> {
    let (name, event) = word.split_once('=').ok_or_else(|| format!("`{word}` is not NAME=EVENT"))?;
    Ok((identifier(name)?, number(event)?))
}

/// Checks that each event can be selected. `blocks` are the sound ones of `table`.
pub fn check<'a>(
    list: &List<'a>,
    table_name: &str,
    table: &Table<'a>,
    blocks: &[Block<'a>],
    faults: &mut Faults<'a>,
) {
    for (name, &Event { origin, block, event, .. }) in list {
        if !table.contains_key(block) {
            faults.add(origin, format!("block table {table_name} lacks {block}"));
        } else if let Some(Block { max_event, .. }) =
            blocks.iter().find(|other| other.name == block && event > other.max_event)
        {
            faults.add(
                origin,
                format!("{name} is event {event}, but {block} of {table_name} takes at most {max_event}"),
            );
        }
    }
}
