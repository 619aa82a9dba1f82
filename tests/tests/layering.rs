//! The module structure of every crate: sibling modules form no import cycle, and a compiler stage imports only earlier ones.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use itertools::Itertools;
use syn::visit::Visit;

/// A path from the crate root.
type ModulePath = Vec<String>;

/// The modules of one crate, with the paths that each mentions.
#[derive(Default)]
struct Crate {
    modules: BTreeSet<ModulePath>,
    /// The module of each mention, and the absolute path that it names.
    mentions: Vec<(ModulePath, ModulePath)>,
    /// The absolute path that each imported name stands for.
    aliases: HashMap<ModulePath, ModulePath>,
}

struct Collector<'a> {
    krate: &'a mut Crate,
    module: ModulePath,
    children: Vec<String>,
}

impl Collector<'_> {
    /// Records a path that starts inside the crate, and returns its absolute form.
    fn add_mention(&mut self, segments: &[String]) -> Option<ModulePath> {
        let mut path = self.module.clone();
        let first = segments.first()?;
        if !matches!(first.as_str(), "crate" | "self" | "super") && !self.children.contains(first) {
            return None;
        }
        for segment in segments {
            match segment.as_str() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                _ => path.push(segment.clone()),
            }
        }
        self.krate.mentions.push((self.module.clone(), path.clone()));
        Some(path)
    }

    fn add_imports(&mut self, tree: &syn::UseTree, prefix: &[String]) {
        let extend = |ident: &syn::Ident| [prefix, &[ident.to_string()]].concat();
        let (segments, alias) = match tree {
            syn::UseTree::Path(path) => return self.add_imports(&path.tree, &extend(&path.ident)),
            syn::UseTree::Group(group) => return group.items.iter().for_each(|item| self.add_imports(item, prefix)),
            syn::UseTree::Glob(_) => return drop(self.add_mention(prefix)),
            syn::UseTree::Name(name) => (extend(&name.ident), &name.ident),
            syn::UseTree::Rename(rename) => (extend(&rename.ident), &rename.rename),
        };
        if let Some(target) = self.add_mention(&segments) {
            self.krate.aliases.insert([&self.module[..], &[alias.to_string()]].concat(), target);
        }
    }
}

impl Visit<'_> for Collector<'_> {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_imports(&item.tree, &[]);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.add_mention(&path.segments.iter().map(|segment| segment.ident.to_string()).collect_vec());
        }
        syn::visit::visit_path(self, path);
    }

    // `Crate::add_module` visits it as a module of its own.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

impl Crate {
    fn read_directory(source_directory: &Path) -> Self {
        let mut krate = Self::default();
        krate.add_module(source_directory, Vec::new(), &parse_first_file(source_directory, ["lib.rs", "main.rs"]));
        krate
    }

    fn add_module(&mut self, directory: &Path, module: ModulePath, items: &[syn::Item]) {
        let children =
            items.iter().filter_map(|item| if let syn::Item::Mod(child) = item { Some(child) } else { None });
        let names = children.clone().map(|child| child.ident.to_string()).collect();
        let mut collector = Collector { krate: self, module: module.clone(), children: names };
        items.iter().for_each(|item| collector.visit_item(item));
        // A unit test may call the whole pipeline to build its input.
        for child in children.filter(|child| child.ident != "tests") {
            let name = child.ident.to_string();
            let items = match &child.content {
                Some((_, items)) => items.clone(),
                None => parse_first_file(directory, [&format!("{name}.rs"), &format!("{name}/mod.rs")]),
            };
            self.add_module(&directory.join(&name), [&module[..], &[name]].concat(), &items);
        }
        self.modules.insert(module);
    }

    /// The module that defines the item at `path`, after following re-exports.
    fn find_defining_module(&self, path: &[String]) -> ModulePath {
        let length = (0..=path.len()).rfind(|&length| self.modules.contains(&path[..length])).unwrap_or_default();
        match path.get(..=length).and_then(|name| self.aliases.get(name)) {
            Some(target) if target[..] != path[..=length] => {
                self.find_defining_module(&[target, &path[length + 1..]].concat())
            }
            _ => path[..length].to_vec(),
        }
    }

    /// Each pair of sibling modules of which the first, or a descendant of it, imports from the second.
    fn list_dependencies(&self) -> BTreeSet<(String, String)> {
        let find_siblings = |(module, path): &(ModulePath, ModulePath)| {
            let target = self.find_defining_module(path);
            let depth = module.iter().zip(&target).position(|(a, b)| a != b)?;
            Some((module[..=depth].join("::"), target[..=depth].join("::")))
        };
        self.mentions.iter().filter_map(find_siblings).collect()
    }
}

fn parse_first_file(directory: &Path, names: [&str; 2]) -> Vec<syn::Item> {
    let text = names.into_iter().find_map(|name| fs::read_to_string(directory.join(name)).ok());
    syn::parse_file(&text.unwrap_or_else(|| panic!("{} lacks {names:?}", directory.display()))).unwrap().items
}

/// Removes the dependencies that cannot be part of a cycle, and returns the others.
fn find_cycles(mut dependencies: BTreeSet<(String, String)>) -> BTreeSet<(String, String)> {
    loop {
        let (sources, targets): (BTreeSet<_>, BTreeSet<_>) = dependencies.iter().cloned().unzip();
        let count = dependencies.len();
        dependencies.retain(|(from, to)| targets.contains(from) && sources.contains(to));
        if dependencies.len() == count {
            return dependencies;
        }
    }
}

fn get_workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

#[test]
fn no_crate_has_an_import_cycle() {
    let crates = fs::read_dir(get_workspace_root().join("crates")).unwrap().map(|entry| entry.unwrap().path());
    let cycles: BTreeMap<_, _> = crates
        .chain([get_workspace_root().join("benches")])
        .map(|directory| (find_cycles(Crate::read_directory(&directory.join("src")).list_dependencies()), directory))
        .filter_map(|(cycles, directory)| (!cycles.is_empty()).then_some((directory, cycles)))
        .collect();
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn each_compiler_module_imports_only_earlier_ones() {
    let source_directory = get_workspace_root().join("crates/ogdsl-compiler/src");
    // The table in the crate's documentation defines the order.
    let documentation = fs::read_to_string(source_directory.join("lib.rs")).unwrap();
    let first_cells = documentation.lines().filter_map(|line| line.strip_prefix("//! | ")?.split('|').next());
    let order = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect_vec();
    let get_rank =
        |module: &str| order.iter().position(|&it| it == module).unwrap_or_else(|| panic!("list `{module}`"));

    let dependencies = Crate::read_directory(&source_directory).list_dependencies();
    assert!(dependencies.contains(&("driver".into(), "backend".into())));
    let top_level = dependencies.iter().filter(|(from, _)| !from.contains("::"));
    let violations = top_level.filter(|(from, to)| get_rank(from) < get_rank(to)).collect_vec();
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn a_cycle_through_a_re_export_is_found() {
    let source = "pub use b::B; mod a { pub struct A(crate::B); } mod b { use super::a::{A}; } mod c { use crate::a; }";
    let mut krate = Crate::default();
    krate.add_module(Path::new(""), Vec::new(), &syn::parse_file(source).unwrap().items);
    assert_eq!(find_cycles(krate.list_dependencies()), [("a".into(), "b".into()), ("b".into(), "a".into())].into());
}
