//! The shipped passes, as the build has checked and compiled them for the shipped targets.
//!
//! That work would take a sixth of a run on a file of usual size. The operations are the ones that a run would compile.

use serde::{Deserialize, Serialize};

use super::RunOptions;
use super::check::check_files;
use super::compile::Probes;
use super::files::{Files, Pedigree, RuleFile};
use super::program::{Code, Header, Program};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::target::Target;

/// The name of a target, the number of the pass's shipped file, and the encoded pass.
type Entry = (&'static str, usize, &'static [u8]);

#[cfg(embedded)]
static PASSES: &[Entry] = include!(concat!(env!("OUT_DIR"), "/passes.rs"));
#[cfg(not(embedded))]
static PASSES: &[Entry] = &[];

#[derive(Serialize, Deserialize)]
struct Encoded<'a> {
    pedigree: Pedigree,
    header: Header,
    #[serde(borrow)]
    units: Vec<&'a [u8]>,
}

/// Gives what [`check`](super::check) would, but only for running with these options.
pub fn load(
    root: &RuleFile,
    target: &Target,
    settings: &[(String, String)],
    options: &RunOptions,
) -> Result<Program, Vec<Diagnostic>> {
    let files = Files::gather(root, &target.info().family).map_err(|error| vec![error])?;
    let is_as_built = settings.is_empty() && options.probes() == Probes::default() && limits::are_default();
    if is_as_built && let Some(program) = find(&files, target) {
        return Ok(program);
    }
    check_files(&files, target, settings)
}

fn find(files: &Files, target: &Target) -> Option<Program> {
    let wanted = (&*target.info().name, files.get(0).twin.filter(|_| target.is_shipped())?);
    let (.., bytes) = PASSES.iter().find(|pass| (pass.0, pass.1) == wanted)?;
    let Encoded { pedigree, header, units } = postcard::from_bytes(bytes).expect("the build encoded a pass");
    (pedigree == files.pedigree()).then(|| Program {
        sources: files.sources(),
        doubts: Vec::new(),
        header,
        code: Code::Precompiled(units),
    })
}

/// None for a library, and for a pass that is not for this target or has a fault, which a run then reports.
#[cfg(not(embedded))]
pub fn encode(root: &RuleFile, target: &Target) -> Option<Vec<u8>> {
    use super::compile::{compile, unit_count};

    root.syntax().passes.first()?;
    let files = Files::gather(root, &target.info().family).ok()?;
    let program = check_files(&files, target, &[]).ok()?;
    let unit = |number| postcard::to_allocvec(&compile(&program, &Probes::default(), number)).ok();
    let units: Vec<_> = (0..unit_count(&program)).map(unit).collect::<Option<_>>()?;
    let units = units.iter().map(Vec::as_slice).collect();
    postcard::to_allocvec(&Encoded { pedigree: files.pedigree(), header: program.header, units }).ok()
}
