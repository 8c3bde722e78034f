//! A counter as people write it: `TCC_HIT`, `TCC_HIT[3]`, `SQ:4`, `TCC[3]:17` or
//! `accumulate(SQ_LEVEL_WAVES, HIGH_RES)`.

use crate::error::{Result, error};
use crate::generated::TARGETS;
use crate::names::suggest;
use crate::pmc::assign;
use crate::tables::{EventRow, Target};
use crate::{Event, Gpu, Resolution};
use alloc::{format, string::String, vec::Vec};

/// A counter that a GPU can count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Spec {
    /// In the spelling of the tables.
    pub name: String,
    /// One for each instance asked for.
    pub events: Vec<Event>,
    /// Whether the event number came from the name tables.
    pub named: bool,
}

impl Spec {
    pub fn parse(gpu: &Gpu, text: &str) -> Result<Self> {
        let text = text.trim();
        let Some((function, arguments)) = text.strip_suffix(')').and_then(|call| call.split_once('(')) else {
            return Self::plain(gpu, text);
        };
        let call = arguments.rsplit_once(',').filter(|_| function.trim().eq_ignore_ascii_case("accumulate"));
        let (base, mode) =
            call.map(|(base, mode)| (base, mode.trim().to_ascii_uppercase())).unwrap_or_default();
        let resolution = match mode.as_str() {
            "NONE" => return Self::plain(gpu, base.trim()),
            "LOW_RES" => Resolution::Low,
            "HIGH_RES" => Resolution::High,
            _ => {
                return Err(error!(
                    Malformed,
                    "cannot read {text:?}; write accumulate(NAME, HIGH_RES) or LOW_RES"
                ));
            }
        };
        let mut spec = Self::plain(gpu, base.trim())?;
        spec.name = format!("accumulate({},{mode})", spec.name);
        for event in &mut spec.events {
            *event = event.accumulated(resolution);
            assign::check(gpu, *event).map_err(|error| error.at(&spec.name))?;
        }
        Ok(spec)
    }

    fn plain(gpu: &Gpu, text: &str) -> Result<Self> {
        let malformed =
            || error!(Malformed, "cannot read {text:?}; write NAME, NAME[3], BLOCK:17 or BLOCK[3]:17");
        let (head, id) = match text.split_once(':') {
            Some((head, id)) => (head.trim(), Some(number(id).ok_or_else(malformed)?)),
            None => (text, None),
        };
        let (name, instance) = match head.strip_suffix(']').and_then(|head| head.split_once('[')) {
            Some((name, instance)) => (name.trim(), Some(number(instance).ok_or_else(malformed)?)),
            None => (head, None),
        };
        if name.is_empty() || name.contains(['[', ']', '(', ')']) {
            return Err(malformed());
        }
        let index = instance.map(|instance| format!("[{instance}]")).unwrap_or_default();
        let (event, name) = match id {
            Some(id) => {
                Event::new(name, id).map(|event| (event, format!("{}{index}:{id}", event.block())))?
            }
            None => {
                let row = find(gpu.target, name).ok_or_else(|| unknown(gpu, name))?;
                (Event::of(row.block, row.event.into()), format!("{}{index}", row.name))
            }
        };
        let event = event.with_instance(instance.unwrap_or(0));
        let (block, _) =
            assign::check(gpu, event).map_err(|error| if id.is_some() { error } else { error.at(&name) })?;
        let events = match instance {
            Some(_) => [event].into(),
            None => (0..gpu.usable_instances(block))
                .map(|instance| event.with_instance(instance.into()))
                .collect(),
        };
        Ok(Self { name, events, named: id.is_none() })
    }
}

fn number(text: &str) -> Option<u32> {
    let text = text.trim();
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

/// An exact name wins over one that differs in case.
fn find(target: &Target, name: &str) -> Option<&'static EventRow> {
    let events = target.events;
    let exact = events.binary_search_by_key(&name, |row| row.name).ok().map(|index| &events[index]);
    exact.or_else(|| events.iter().find(|row| row.name.eq_ignore_ascii_case(name)))
}

fn unknown(gpu: &Gpu, name: &str) -> crate::Error {
    let near = suggest(name, gpu.target.events.iter().map(|row| row.name));
    let others: Vec<&str> =
        TARGETS.iter().filter(|target| find(target, name).is_some()).map(|target| target.name).collect();
    let elsewhere =
        if others.is_empty() { String::new() } else { format!("; it exists on {}", others.join(", ")) };
    error!(
        UnknownName,
        "{} has no counter {name:?}{near}{elsewhere}; any event can be given as BLOCK:NUMBER",
        gpu.target.name
    )
}
