//! Finds the shipped tables that a target can start from. Most targets of users add a little to a shipped one, whose files
//! would take longer to load than a pass takes to run.

use std::rc::Rc;

use super::source::{ShippedFile, Source};
use super::topics::Topics;
use crate::target::Tables;
use crate::target::opcodes::OpcodeTables;

/// A shipped target.
pub struct Base {
    pub tables: Tables,
    /// Its opcodes as they are ahead of the first file with [`Topics::SELECTIONS`].
    pub unselected: OpcodeTables,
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
        let fitting = self.bases.iter().filter(|base| self.fits(base, needs(topic)));
        let starts = fitting.filter_map(|base| Some((self.files_done(base.files, topic)?, base)));
        let best = starts.max_by_key(|it| it.0);
        let left = self.files(topic).skip(best.map_or(0, |it| it.0)).cloned().collect();
        Start { tables: best.map(|it| &it.1.tables), left }
    }

    /// A target whose `unselected` opcodes these files start with, and the files on opcodes that are then left.
    pub fn on_more_opcodes(&self) -> (Option<&'a Base>, Vec<Rc<Source>>) {
        let selects = |&number: &usize| self.shipped[number].topics.contains(Topics::SELECTIONS);
        let mut fitting = self.bases.iter().filter(|base| self.fits(base, needs(Topics::CLASSES)));
        let found = fitting.find_map(|base| {
            Some((self.files_done(base.files.split(selects).next()?, Topics::OPCODES)?, base))
        });
        (
            found.map(|it| it.1),
            self.files(Topics::OPCODES).skip(found.map_or(0, |it| it.0)).cloned().collect(),
        )
    }

    pub fn extends(&self, base: &Base) -> bool {
        self.files_done(base.files, Topics::all()).is_some()
    }

    fn fits(&self, base: &Base, (whole, begun): (Topics, Topics)) -> bool {
        whole.iter().all(|topic| self.files_done(base.files, topic) == Some(self.files(topic).count()))
            && begun.iter().all(|topic| self.files_done(base.files, topic).is_some())
    }

    /// How many of these shipped files are on a topic, if those are the first of the target's.
    fn files_done(&self, files: &[usize], topic: Topics) -> Option<usize> {
        let mut own = self.files(topic);
        let mut theirs = files.iter().filter(|&&number| self.shipped[number].topics.intersects(topic));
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
