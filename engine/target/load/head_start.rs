//! Finds the shipped tables that a target can start from. Most targets of users add a little to a shipped one, whose files
//! would take longer to load than a pass takes to run.

use std::rc::Rc;

use super::source::{ShippedFile, Source};
use super::topics::Topics;
use crate::target::Tables;

/// A shipped target.
pub struct Base {
    pub tables: Tables,
    /// The numbers of its files, in the order in which they take effect.
    pub files: &'static [usize],
}

pub struct HeadStart<'a> {
    pub sources: &'a [Rc<Source>],
    pub shipped: &'a [ShippedFile],
    pub bases: &'a [Base],
}

/// How far a shipped target has got with the files on some topic.
pub struct Start<'a> {
    /// `None` if all the files are left.
    pub tables: Option<&'a Tables>,
    pub left: Vec<Rc<Source>>,
}

impl<'a> HeadStart<'a> {
    /// Takes the target that has read the most of the first files on one topic.
    pub fn on(&self, topic: Topics) -> Start<'a> {
        let (whole, begun) = needs(topic);
        let fits = |base: &&Base| {
            whole.iter().all(|it| self.files_done(base, it) == Some(self.files(it).count()))
                && begun.iter().all(|it| self.files_done(base, it).is_some())
        };
        let starts = self.bases.iter().filter(fits).filter_map(|it| Some((self.files_done(it, topic)?, it)));
        let best = starts.max_by_key(|it| it.0);
        let left = self.files(topic).skip(best.map_or(0, |it| it.0)).cloned().collect();
        Start { tables: best.map(|it| &it.1.tables), left }
    }

    /// How many files on a topic the base has, if they are the first of the target's.
    fn files_done(&self, base: &Base, topic: Topics) -> Option<usize> {
        let mut own = self.files(topic);
        let mut theirs = base.files.iter().filter(|&&number| self.shipped[number].topics.intersects(topic));
        theirs.try_fold(0, |done, &number| (own.next()?.twin == Some(number)).then_some(done + 1))
    }

    fn files(&self, topic: Topics) -> impl Iterator<Item = &'a Rc<Source>> + use<'a> {
        self.sources.iter().filter(move |source| source.topics.intersects(topic))
    }
}

/// For its tables on a topic to hold, a base must have all the target's files on some topics, and the first on others.
/// No file can be added to finished registers or opcodes: compositions are derived, and patterns reach later opcodes.
fn needs(topic: Topics) -> (Topics, Topics) {
    match topic {
        Topics::FACTS => (Topics::empty(), Topics::empty()),
        Topics::REGISTERS => (Topics::REGISTERS, Topics::empty()),
        Topics::CLASSES | Topics::CONVENTIONS => (Topics::REGISTERS, Topics::CLASSES),
        Topics::OPCODES => (Topics::REGISTERS | Topics::OPCODES, Topics::CLASSES),
        _ => (Topics::REGISTERS | Topics::OPCODES, Topics::CLASSES | Topics::CONVENTIONS),
    }
}
