//! Reading the user's files.

use crate::{Result, output};
use pm4::dump::Dump;
use std::io::{self, Read};
use std::{fs::File, path::Path};

/// A 64 MiB stream takes about 350 MiB as a DEBUG_TRACE log.
const DUMP_LIMIT_MIB: u64 = 512;

/// What messages call a path.
pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

/// All of a file, or of standard input for `-`.
pub fn bytes(path: &Path, limit_mib: u64) -> Result<Vec<u8>> {
    let limit = limit_mib << 20;
    let read = || -> io::Result<Option<Vec<u8>>> {
        let (source, size): (Box<dyn Read>, u64) = if path == "-" {
            (Box::new(io::stdin().lock()), 0)
        } else {
            let file = File::open(path)?;
            let size = file.metadata()?.len();
            (Box::new(file), size)
        };
        if size > limit {
            return Ok(None);
        }
        let mut bytes = Vec::with_capacity(size as usize); // At most the limit.
        source.take(limit + 1).read_to_end(&mut bytes)?;
        Ok((bytes.len() as u64 <= limit).then_some(bytes))
    };
    let bytes = read().map_err(|error| format!("cannot read {}: {error}", name(path)))?;
    bytes.ok_or_else(|| {
        format!("{} is larger than the limit of {limit_mib} MiB; give only the part that matters", name(path))
            .into()
    })
}

/// A dump file. Its notes go to stderr.
pub fn read(path: &Path, binary: bool) -> Result<Dump> {
    let bytes = bytes(path, DUMP_LIMIT_MIB)?;
    let dump = if binary { Dump::from_binary(&bytes) } else { Dump::from_text(&bytes) };
    let dump = dump.map_err(|error| format!("{}: {error}", name(path)))?;
    dump.notes().iter().for_each(|note| output::tell("note", format_args!("{}: {note}", name(path))));
    Ok(dump)
}
