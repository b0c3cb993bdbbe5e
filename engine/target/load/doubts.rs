//! What a target file may say, but is unlikely to mean.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::schema::{FactEntry, File};
use super::source::Source;
use super::word::{Fault, Text};
use super::{KINDS, budget, conventions};
use crate::diagnostic::{self, Diagnostic};
use crate::target::{OpcodeDesc, OperandKind, Target};

/// For one file.
const SHOWN: usize = 100;

/// `defaults` are the shipped files that the target starts from.
pub fn doubts(source: &Source, is_root: bool, target: &Target, defaults: &[Rc<Source>]) -> Vec<Diagnostic> {
    budget::start();
    let file = source.file();
    let mut found = Vec::new();
    found.extend(register_lists(file).flatten().filter_map(|item| mixed_range(item, target)));
    for class in &file.classes {
        if KINDS.iter().any(|kind| kind.0 == &*class.name) {
            found.push(class.name.word().fault("in `ins` and `outs`, this word is a kind of operand"));
        } else if target.class(&class.name).is_some_and(|class| target.members(class).is_empty()) {
            found.push(class.name.word().fault("the class has no member"));
        }
    }
    // Many opcodes may share one description.
    let (mut seen, mut judged) = (FxHashSet::default(), FxHashMap::default());
    let mut judge =
        |desc: &OpcodeDesc| judged.entry(&raw const *desc).or_insert_with(|| odd_operand(desc)).clone();
    for (entry, name) in
        file.opcodes.iter().flat_map(|entry| entry.names.words().map(move |name| (entry, name)))
    {
        let fault = match seen.insert(name.text) || entry.like.as_deref() == Some(name.text) {
            true => target.opcode(name.text).and_then(|opcode| judge(target.desc(opcode))),
            false => Some("this file has described the opcode before, and only this entry counts".into()),
        };
        found.extend(fault.map(|fault| name.fault(fault)));
    }
    let is_missing = |name: &&Text| source.beside(name).is_some_and(|path| !path.is_file());
    for name in file.include.iter().filter(|name| name.starts_with("./")).filter(is_missing) {
        found.push(name.word().fault("there is no such file here, so the shipped one is read"));
    }
    for (_, name) in
        file.releases.0.iter().filter(|_| !is_root && file.extends.is_none() && file.family.is_none())
    {
        found.push(name.word().fault("`releases` counts only in the target's own file"));
    }
    found.extend(defaults.iter().flat_map(|default| dropped_defaults(file, default)));
    found.extend(file.reshaped.iter().map(|it| it.index.word().fault("`reshaped` counts only in a release")));

    let text = diagnostic::Source::new(source.path.display().to_string(), &*source.text);
    let more = (found.len() > SHOWN).then(|| Diagnostic::note(format!("{} has more warnings", text.name)));
    let warning = |fault: Fault| {
        let warning = match source.span(&fault) {
            Some(span) => Diagnostic::warning(fault.message).at(&text, span),
            None => Diagnostic::warning(format!("{}: {}", text.name, fault.message)),
        };
        fault.help.into_iter().fold(warning, Diagnostic::help)
    };
    found.into_iter().take(SHOWN).map(warning).chain(more).collect()
}

/// The lists that a file sets anew, without some entry of a file that it never named.
fn dropped_defaults<'a>(file: &'a File, default: &'a Source) -> impl Iterator<Item = Fault> {
    file.facts.0.iter().filter_map(|(name, FactEntry(own))| {
        let (_, FactEntry(shipped)) = default.file().facts.0.iter().find(|it| *it.0 == **name)?;
        let own = own.as_list()?;
        shipped.as_list()?.iter().find(|item| !own.contains(item))?;
        let fault = name.word().fault(format!("this drops the entries of {}", default.path.display()));
        Some(fault.help("`more_facts` adds to them, and `fewer_facts` takes some away"))
    })
}

fn register_lists(file: &File) -> impl Iterator<Item = &Vec<Text>> {
    let maps = [&file.masks, &file.callee_saved, &file.unreserving_features];
    let named = maps.into_iter().flat_map(|map| &map.0).map(|entry| &entry.1);
    let plain = [&file.reserved, &file.unreserved, &file.constants, &file.retired];
    named.chain(plain).chain(file.classes.iter().map(|class| &class.members))
}

/// A range follows the order of declaration, which in imported tables can part registers of one kind.
fn mixed_range(item: &Text, target: &Target) -> Option<Fault> {
    let shape = |name: &str| name.replace(|it: char| it.is_ascii_digit(), "");
    let has_one_shape = match item.split(" by ").next()?.split_once("..") {
        Some((first, last)) => shape(first) == shape(last),
        None => item.split_once(" x").is_some_and(|(first, _)| shape(first) != first),
    };
    let members = conventions::registers(std::slice::from_ref(item), &target.tables).ok()?;
    let mut names = members.iter().map(|&register| target.register_name(register));
    let first = shape(names.next().filter(|_| has_one_shape)?);
    let mut afforded = names.take_while(|name| item.word().spend(name.len()).is_ok());
    let stranger = afforded.find(|name| shape(name) != first)?;
    let fault = item.word().fault(format!("the range also takes in `{stranger}`"));
    Some(fault.help("a range follows the order in which registers are declared; split it"))
}

fn odd_operand(desc: &OpcodeDesc) -> Option<String> {
    desc.operands.iter().enumerate().find_map(|(index, operand)| {
        let is_constant = matches!(operand.kind, OperandKind::Immediate | OperandKind::PcRelative);
        let fault = match operand.tied_to {
            _ if index < desc.defs && is_constant => "is a definition, but no register",
            _ if index >= desc.defs && operand.early_clobber => "is an early clobber, but no definition",
            Some(def) if usize::from(def) >= desc.defs => "is tied to a use",
            Some(_) if is_constant => "is tied, but no register",
            Some(_) if desc.operands[..index].iter().any(|it| it.tied_to == operand.tied_to) => {
                "is tied to a definition that has a tie already"
            }
            _ => return None,
        };
        Some(format!("operand {index} {fault}"))
    })
}
