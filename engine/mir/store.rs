//! Where the text of a module stays while its functions are read one at a time.

use std::fs::File;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use super::into_text;
use crate::diagnostic::Source;
use crate::spool::Spooled;

#[derive(Debug)]
pub enum Store {
    Text(Arc<Source>),
    Bytes(Vec<u8>),
    /// With what shows that it has not been written since.
    File(Mutex<File>, Stamp),
}

type Stamp = (u64, Option<SystemTime>);

/// Reads a store from some byte on.
pub struct Reader<'a> {
    store: &'a Store,
    at: u64,
}

impl Store {
    pub fn file(file: File) -> io::Result<Self> {
        let stamp = stamp(&file)?;
        Ok(Self::File(Mutex::new(file), stamp))
    }

    pub fn spooled(spooled: Spooled) -> io::Result<Self> {
        match spooled {
            Spooled::Memory(bytes) => Ok(Self::Bytes(bytes)),
            Spooled::File(file) => Self::file(file),
        }
    }

    pub fn byte_count(&self) -> u64 {
        match self {
            Self::Text(source) => source.text.len() as u64,
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::File(_, (length, _)) => *length,
        }
    }

    pub fn reader(&self, at: u64) -> Reader<'_> {
        Reader { store: self, at }
    }

    /// Bytes that have been seen to be UTF-8.
    pub fn text(&self, start: u64, length: usize) -> io::Result<String> {
        let mut bytes = vec![0; length];
        self.reader(start).read_exact(&mut bytes)?;
        into_text(bytes).ok_or_else(changed)
    }
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.store {
            Store::Text(source) => (&source.text.as_bytes()[self.at as usize..]).read(buffer)?,
            Store::Bytes(bytes) => (&bytes[self.at as usize..]).read(buffer)?,
            Store::File(file, known) => {
                let file = file.lock().unwrap_or_else(PoisonError::into_inner);
                let count = read_at(&file, buffer, self.at)?;
                if stamp(&file)? != *known {
                    return Err(changed());
                }
                count
            }
        };
        self.at += count as u64;
        Ok(count)
    }
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], at: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, buffer, at)
}

#[cfg(not(unix))]
fn read_at(mut file: &File, buffer: &mut [u8], at: u64) -> io::Result<usize> {
    io::Seek::seek(&mut file, io::SeekFrom::Start(at))?;
    file.read(buffer)
}

fn stamp(file: &File) -> io::Result<Stamp> {
    file.metadata().map(|metadata| (metadata.len(), metadata.modified().ok()))
}

fn changed() -> io::Error {
    io::Error::other("it changed while it was being read")
}
