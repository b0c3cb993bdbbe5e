//! Bytes that are kept for later: in memory while they are few, and then in a temporary file that has no name.

use std::fs::File;
use std::io::{self, Seek, Write};

const MEMORY_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Spool {
    file: Option<File>,
    /// What comes after the bytes in the file.
    held: Vec<u8>,
    /// No temporary file could be made, so all stays in memory.
    lacks_file: bool,
}

/// Where the bytes of a [`Spool`] ended up.
#[derive(Debug)]
pub enum Spooled {
    Memory(Vec<u8>),
    File(File),
}

impl Spool {
    pub fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.held.len() + bytes.len() > MEMORY_BYTES && !self.lacks_file {
            self.file = self.file.take().or_else(|| tempfile::tempfile().ok());
            if let Some(file) = &mut self.file {
                file.write_all(&self.held).and_then(|()| file.write_all(bytes)).map_err(with_folder)?;
                self.held.clear();
                return Ok(());
            }
            self.lacks_file = true;
        }
        self.held.extend_from_slice(bytes);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.file.is_none() && self.held.is_empty()
    }

    pub fn finish(self) -> io::Result<Spooled> {
        let Some(mut file) = self.file else { return Ok(Spooled::Memory(self.held)) };
        file.write_all(&self.held).and_then(|()| file.rewind()).map_err(with_folder)?;
        Ok(Spooled::File(file))
    }

    pub fn pour(self, to: &mut impl Write) -> io::Result<()> {
        match self.finish()? {
            Spooled::Memory(bytes) => to.write_all(&bytes)?,
            Spooled::File(file) => _ = io::copy(&mut io::BufReader::with_capacity(1 << 17, file), to)?,
        }
        to.flush()
    }
}

fn with_folder(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    let message =
        format!("{error}, in a temporary file in {}; TMPDIR names another folder", folder.display());
    io::Error::new(error.kind(), message)
}
