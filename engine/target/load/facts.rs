//! Reads facts, and what later files add to them and take from them.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::conventions::set;
use super::head_start::HeadStart;
use super::schema::FactEntry;
use super::source::{Source, ron_options};
use super::sources::SHIPPED;
use super::topics::Topics;
use super::word::{Result, Word};
use crate::target::Fact;
use crate::target::fact::FactTables;
use crate::target::store::Lists;

impl Fact {
    /// Reads a value as a target file spells it.
    pub fn parse(text: &str) -> Option<Self> {
        ron_options().from_str(text).ok().map(|FactEntry(fact)| fact)
    }
}

/// The facts of all the target's files.
pub fn of_target(head_start: &HeadStart) -> Result<FactTables> {
    let start = head_start.on(Topics::FACTS);
    let Some(base) = start.tables else { return build(&start.left, &FactTables::default()) };
    // Messages name the user's copy of a shipped file.
    let shipped_path = |source: &Source| Some(Path::new(SHIPPED).join(head_start.shipped[source.twin?].path));
    let paths: Vec<_> =
        head_start.sources.iter().filter_map(|it| Some((shipped_path(it)?, &it.path))).collect();
    let mut files = Lists::default();
    for file in (0..base.facts.files.len()).map(|number| base.facts.files.get(number)) {
        let own = paths.iter().find(|(shipped, _)| shipped.to_string_lossy().as_bytes() == file);
        files.push(own.map(|it| it.1.to_string_lossy()).as_deref().map_or(file, str::as_bytes));
    }
    build(&start.left, &FactTables { files, ..base.facts.clone() })
}

/// The facts of `earlier`, as the files leave them.
pub fn build(sources: &[Rc<Source>], earlier: &FactTables) -> Result<FactTables> {
    let mut tables = FactTables { names: earlier.names.clone(), ..FactTables::default() };
    // None for an earlier fact that no file has touched.
    let mut values: Vec<Option<(Fact, &Source)>> = vec![None; earlier.names.len()];
    for source in sources {
        let mut seen = FxHashSet::default();
        for (name, FactEntry(value)) in &source.file().facts.0 {
            if !seen.insert(&**name) {
                return Err(name.word().fault(format!("fact `{}` is set twice in this file", &**name)));
            }
            let number = name.word().find_or_declare(&mut tables.names, "fact")?;
            set(&mut values, number.into(), Some((value.clone(), source)));
        }
        let mut change = |name: Word, how: &dyn Fn(&mut Fact) -> Result<()>| {
            let number = usize::from(name.find::<u16>(&tables.names, "fact")?);
            let (value, last_source) =
                values[number].get_or_insert_with(|| (earlier.values.decode(number), source));
            *last_source = source;
            how(value)
        };
        for (name, fewer) in &source.file().fewer_facts.0 {
            // A shipped release cannot know what a user's target has taken away already.
            let file = earlier.names.find(name).map(|number| earlier.files.get(number.into()));
            let may_miss =
                source.is_shipped() && file.is_some_and(|file| !file.starts_with(SHIPPED.as_bytes()));
            change(name.word(), &|value| remove(value, fewer, name.word(), may_miss))?;
        }
        for (name, FactEntry(more)) in &source.file().more_facts.0 {
            change(name.word(), &|value| add(value, more, name.word()))?;
        }
    }
    for (number, value) in values.into_iter().enumerate() {
        if let Some((value, source)) = value {
            tables.values.push_encoded(&value);
            tables.indexes.push(&value.index());
            tables.files.push(source.path.to_string_lossy().as_bytes());
        } else {
            tables.values.push(earlier.values.get(number));
            tables.indexes.push(earlier.indexes.get(number));
            tables.files.push(earlier.files.get(number));
        }
    }
    Ok(tables)
}

fn add(value: &mut Fact, more: &Fact, name: Word) -> Result<()> {
    match (value, more) {
        (Fact::List(items), Fact::List(more)) => items.extend_from_slice(more),
        (Fact::Map(entries), Fact::Map(more)) => {
            let mut places = FxHashMap::default();
            name.spend(entries.iter().map(|(key, _)| 16 + 2 * key.encoded().len()).sum())?;
            for (place, (key, _)) in entries.iter().enumerate() {
                places.entry(key.encoded()).or_insert(place);
            }
            for entry in more {
                let place = *places.entry(entry.0.encoded()).or_insert(entries.len());
                set(entries, place, entry.clone());
            }
        }
        _ => {
            let fault = name.fault("`more_facts` adds a list to a list, or a map to a map");
            return Err(fault.help("use `facts` to replace a value"));
        }
    }
    Ok(())
}

fn remove(value: &mut Fact, fewer: &[FactEntry], name: Word, may_miss: bool) -> Result<()> {
    let Fact::List(items) = value else { return Err(name.fault("`fewer_facts` takes items from a list")) };
    name.spend(items.iter().map(|item| 16 + 2 * item.encoded().len()).sum())?;
    let mut is_found: FxHashMap<_, _> = fewer.iter().map(|item| (key(&item.0), false)).collect();
    items.retain(|item| is_found.get_mut(&key(item)).map(|found| *found = true).is_none());
    match fewer.iter().find(|item| !may_miss && !is_found[&key(&item.0)]) {
        Some(FactEntry(item)) => Err(name.fault(format!("the fact `{}` has no item {item}", name.text))),
        None => Ok(()),
    }
}

/// The same for records whose fields differ only in order.
fn key(item: &Fact) -> Vec<u8> {
    let Fact::Map(fields) = item else { return item.encoded() };
    let mut fields: Vec<_> =
        fields.iter().map(|(name, value)| [name.encoded(), key(value)].concat()).collect();
    fields.sort();
    [Fact::Map(Vec::new()).encoded(), fields.concat()].concat()
}
