//! What every data file has in common: lines of words, `key=value` records, and faults.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

/// File contents by relative path.
pub type Files = BTreeMap<String, String>;

/// A line of a data file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin<'a> {
    pub file: &'a str,
    pub line: usize,
}

impl Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gen/data/{}:{}", self.file, self.line)
    }
}

/// Everything wrong with the data. A line that many targets share is reported once.
#[derive(Default)]
pub struct Faults<'a>(BTreeSet<(Origin<'a>, String)>);

impl<'a> Faults<'a> {
    pub fn add(&mut self, origin: Origin<'a>, message: impl Into<String>) {
        self.0.insert((origin, message.into()));
    }

    /// The value, or `None` once the error is recorded.
    pub fn keep<T>(&mut self, origin: Origin<'a>, result: Result<T, String>) -> Option<T> {
        result.map_err(|message| self.add(origin, message)).ok()
    }

    /// Adds an entry whose name must be new.
    pub fn define<T>(&mut self, origin: Origin<'a>, map: &mut BTreeMap<&'a str, T>, name: &'a str, value: T) {
        if map.insert(name, value).is_some() {
            self.add(origin, format!("{name} is defined twice"));
        }
    }

    pub fn into_result(self) -> Result<(), String> {
        let lines: Vec<_> = self.0.iter().map(|(origin, message)| format!("{origin}: {message}")).collect();
        if lines.is_empty() { Ok(()) } else { Err(lines.join("\n")) }
    }
}

/// A line that is not blank or a comment.
pub struct Line<'a> {
    pub origin: Origin<'a>,
    pub head: &'a str,
    pub rest: Vec<&'a str>,
}

pub fn lines<'a>(files: &'a Files, file: &'a str, faults: &mut Faults<'a>) -> Vec<Line<'a>> {
    let Some(text) = files.get(file) else {
        faults.add(Origin { file, line: 1 }, "this file is missing");
        return Vec::new();
    };
    let line = |(text, line): (&'a str, usize)| {
        let mut words = text.split('#').next()?.split_whitespace();
        Some(Line { origin: Origin { file, line }, head: words.next()?, rest: words.collect() })
    };
    text.lines().zip(1..).filter_map(line).collect()
}

/// The lines of each file in `folder`, by the file's stem.
pub fn folder<'a>(
    files: &'a Files,
    folder: &str,
    faults: &mut Faults<'a>,
) -> BTreeMap<&'a str, Vec<Line<'a>>> {
    let mut found = BTreeMap::new();
    for file in files.keys() {
        if let Some(name) = file.strip_prefix(folder).and_then(|name| name.strip_prefix('/')) {
            let name = name.trim_end_matches(".txt");
            faults.keep(Origin { file, line: 1 }, identifier(name));
            found.insert(name, lines(files, file, faults));
        }
    }
    found
}

/// The lines of the file `name`, after those of the files that it names in `like` lines.
pub fn inherited<'a, 'l>(
    folder: &'l BTreeMap<&'a str, Vec<Line<'a>>>,
    name: &'a str,
    faults: &mut Faults<'a>,
) -> Vec<&'l Line<'a>> {
    let mut chain = vec![name];
    let mut all = Vec::new();
    let mut next = folder.get(name);
    while let Some(lines) = next.take() {
        let like = lines.first().filter(|line| line.head == "like");
        all.splice(..0, &lines[usize::from(like.is_some())..]);
        let Some(like) = like else { break };
        match like.rest[..] {
            [parent] if chain.contains(&parent) => {
                faults.add(like.origin, format!("{parent} is like itself"))
            }
            [parent] => {
                next = faults.keep(like.origin, lookup(folder, "file", parent));
                chain.push(parent);
            }
            _ => faults.add(like.origin, "expected `like NAME`"),
        }
    }
    all
}

/// A name followed by `key=value` words.
#[derive(Clone)]
pub struct Record<'a> {
    pub origin: Origin<'a>,
    pub name: &'a str,
    values: BTreeMap<&'a str, (Origin<'a>, &'a str)>,
}

impl<'a> Record<'a> {
    pub fn new(line: &Line<'a>, keys: &[&str], faults: &mut Faults<'a>) -> Self {
        let (origin, mut values) = (line.origin, BTreeMap::new());
        faults.keep(origin, identifier(line.head));
        for word in &line.rest {
            match word.split_once('=') {
                Some((key, value)) if keys.contains(&key) => {
                    faults.define(origin, &mut values, key, (origin, value))
                }
                _ => faults.add(
                    origin,
                    format!("`{word}` is not KEY=VALUE with one of the keys {}", keys.join(", ")),
                ),
            }
        }
        Self { origin, name: line.head, values }
    }

    /// Takes from `parent` each key that this record does not give.
    pub fn inherit(&mut self, parent: &Self) {
        for (key, value) in &parent.values {
            self.values.entry(key).or_insert(*value);
        }
    }

    /// The value of a key, unless it is absent, `none` or faulty.
    pub fn optional<T>(
        &self,
        key: &str,
        faults: &mut Faults<'a>,
        parse: impl FnOnce(&'a str) -> Result<T, String>,
    ) -> Option<T> {
        let &(origin, value) = self.values.get(key).filter(|(_, value)| *value != "none")?;
        faults.keep(origin, parse(value).map_err(|why| format!("{key}: {why}")))
    }

    pub fn required<T>(
        &self,
        key: &str,
        faults: &mut Faults<'a>,
        parse: impl FnOnce(&'a str) -> Result<T, String>,
    ) -> Option<T> {
        if self.text(key).is_none_or(|value| value == "none") {
            faults.add(self.origin, format!("{} needs {key}=", self.name));
        }
        self.optional(key, faults, parse)
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.values.get(key).map(|(_, value)| *value)
    }
}

/// The records of a file, in its order. `like=NAME` starts a record from an earlier one.
pub fn records<'a>(
    files: &'a Files,
    file: &'a str,
    keys: &[&str],
    faults: &mut Faults<'a>,
) -> Vec<Record<'a>> {
    let keys = [keys, &["like"]].concat();
    let (mut all, mut index) = (Vec::<Record<'a>>::new(), BTreeMap::new());
    for line in lines(files, file, faults) {
        let mut record = Record::new(&line, &keys, faults);
        if let Some(&parent) = record.optional("like", faults, |name| lookup(&index, "earlier line", name)) {
            record.inherit(&all[parent]);
        }
        faults.define(line.origin, &mut index, line.head, all.len());
        all.push(record);
    }
    all
}

pub fn lookup<'m, T>(map: &'m BTreeMap<&str, T>, what: &str, name: &str) -> Result<&'m T, String> {
    map.get(name).ok_or_else(|| format!("no {what} is named {name}"))
}

/// A decimal or `0x` number that fits `T`.
pub fn number<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    let value = text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16));
    let fitted = value.ok().and_then(|value| T::try_from(value).ok());
    fitted.ok_or_else(|| format!("`{text}` is not a number of at most {} bits", 8 * size_of::<T>()))
}

/// Exactly `N` values with commas between them.
pub fn list<'a, T, const N: usize>(
    text: &'a str,
    parse: impl FnMut(&'a str) -> Result<T, String>,
) -> Result<[T; N], String> {
    let values: Vec<T> = text.split(',').map(parse).collect::<Result<_, _>>()?;
    values.try_into().map_err(|_| format!("`{text}` is not {N} values with commas between them"))
}

/// The entry of `options` that equals `text`, ignoring case and hyphens: `index-per-cu` is `IndexPerCu`.
pub fn choice(text: &str, options: &[&'static str]) -> Result<&'static str, String> {
    let plain = text.replace('-', "");
    let found = options.iter().copied().find(|option| option.eq_ignore_ascii_case(&plain));
    found.ok_or_else(|| format!("`{text}` is not one of {}", options.join(", ")))
}

pub fn flag(text: &str) -> Result<bool, String> {
    choice(text, &["yes", "no"]).map(|word| word == "yes")
}

/// A name that can be part of a Rust identifier.
pub fn identifier(text: &str) -> Result<&str, String> {
    let plain = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if plain && text.starts_with(|c: char| c.is_ascii_alphabetic()) {
        Ok(text)
    } else {
        Err(format!("`{text}` is not a name: use a letter, then letters, digits and _"))
    }
}

/// Whether `name` matches `pattern`, in which `*` stands for any text.
pub fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(head)
        .is_some_and(|rest| (0..=rest.len()).filter_map(|at| rest.get(at..)).any(|rest| matches(tail, rest)))
}
