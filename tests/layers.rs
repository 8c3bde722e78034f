//! The layers in docs/architecture.md hold, and `unsafe` stays where that page says.

use std::collections::{BTreeMap, BTreeSet};
use std::{fs, path::Path};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// All the code of a module that is `depth` below the root, without comment lines. A chain of `super`
/// that reaches the root is spelt `crate`.
fn code(path: &Path, depth: usize) -> String {
    if path.is_dir() {
        let files = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        return files.map(|file| code(&file, depth + usize::from(!file.ends_with("mod.rs")))).collect();
    }
    let (text, mut inline) = (fs::read_to_string(path).unwrap(), false);
    let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    let absolute = lines.map(|line| {
        if !line.is_empty() && !line.starts_with(' ') {
            inline = line.ends_with('{') && words(line).any(|word| word == "mod");
        }
        line.replace(&"super::".repeat(depth + usize::from(inline)), "crate::") + "\n"
    });
    absolute.collect()
}

fn modules() -> BTreeMap<String, String> {
    let paths = fs::read_dir(Path::new(ROOT).join("src")).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), code(&path, 1))).collect()
}

/// Each module's row and its place in the row, from the page's table.
fn layers() -> BTreeMap<&'static str, (u8, usize)> {
    let mut layers = BTreeMap::new();
    for line in include_str!("../docs/architecture.md").lines() {
        if let [_, row, names, ..] = line.split('|').collect::<Vec<_>>()[..]
            && let Ok(row) = row.trim().parse()
        {
            words(names).for_each(|name| _ = layers.insert(name, (row, layers.len())));
        }
    }
    layers
}

/// The first name of every path that starts at the crate's root.
fn used_names(code: &str) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for path in code.split("crate::").skip(1) {
        let Some(list) = path.strip_prefix('{') else {
            assert!(!path.starts_with('*'), "`use crate::*` hides what a module uses");
            names.extend(words(path).next());
            continue;
        };
        let mut depth = 0;
        let items = list.split(';').next().unwrap().split(|c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            c == ',' && depth == 0
        });
        names.extend(items.filter_map(|item| words(item).next()));
    }
    names
}

#[test]
fn a_module_uses_only_those_before_it() {
    let (mut modules, layers) = (modules(), layers());
    let lib = modules.remove("lib").unwrap();
    assert!(modules.keys().eq(layers.keys()), "the table has {:?}", layers.keys());
    let mut homes: BTreeMap<_, _> = layers.keys().map(|&module| (module, module)).collect();
    for export in lib.split("pub use ").skip(1).filter_map(|rest| rest.split(';').next()) {
        homes.extend(words(export).skip(1).map(|name| (name, words(export).next().unwrap())));
    }
    // The program is a crate of its own, so the compiler keeps it to the public API.
    modules.remove("bin");
    for (module, code) in &modules {
        let (row, place) = layers[module.as_str()];
        for name in used_names(code) {
            let home = *homes.get(name).unwrap_or_else(|| panic!("{module} uses the unknown crate::{name}"));
            let (its_row, its_place) = layers[home];
            let may_share_a_row =
                row <= 4 && its_place < place || (module.as_str(), home) == ("tables", "generated");
            assert!(home == module || its_row < row || may_share_a_row, "{module} uses {name} from {home}");
        }
    }
}

#[test]
fn only_the_bindings_allow_unsafe() {
    let modules = modules();
    let lifts =
        |line: &str| line.contains("unsafe_code") && !line.contains("deny(") && !line.contains("forbid(");
    let allowing = modules.iter().filter(|(_, code)| code.lines().any(lifts));
    assert_eq!(allowing.map(|(name, _)| name).collect::<Vec<_>>(), ["capi", "device"]);
    assert!(modules["lib"].contains("#![deny(unsafe_code)]"));
}
