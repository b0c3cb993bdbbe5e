//! Runs one case at two sizes, and measures each process.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use wait4::Wait4;

use crate::writer::Writer;
use crate::{ALLOWED, Shape};

/// At this size, a run is taken to be all start-up.
const TINY: usize = 4;
const FIRST_SIZE: usize = 125;
/// A large run is stopped when it has taken this many times as long as the small one.
const PATIENCE: f64 = 40.0;
/// Peak memory moves in steps, so less growth than this counts as this much.
const LEAST_MEBIBYTES: f64 = 4.0;

pub struct Bench {
    pub binary: PathBuf,
    pub folder: PathBuf,
    pub keeps_inputs: bool,
    /// The size is doubled until the small run takes this long, less start-up.
    pub least_seconds: f64,
}

pub struct Case<'a> {
    pub shape: &'a Shape,
    pub command: String,
    /// The passes that bring the shape into the form that the command needs.
    pub after: &'a [&'a str],
}

pub struct Growth {
    pub size: usize,
    start_up: Run,
    pub small: Run,
    pub large: Run,
}

#[derive(Clone, Copy)]
pub struct Run {
    /// CPU time, which other work on the machine disturbs less than it does the clock.
    pub seconds: f64,
    pub mebibytes: f64,
    pub was_stopped: bool,
}

impl Growth {
    pub fn time(&self) -> f64 {
        (self.large.seconds - self.start_up.seconds) / (self.small.seconds - self.start_up.seconds)
    }

    pub fn memory(&self) -> f64 {
        let grown = |run: Run| (run.mebibytes - self.start_up.mebibytes).max(LEAST_MEBIBYTES);
        grown(self.large) / grown(self.small)
    }
}

impl Bench {
    pub fn growth(&self, case: &Case) -> Result<Growth, String> {
        let run = |size, limit| self.run(case, &self.input(case.shape, case.after, size)?, limit);
        let faster = |a: Run, b: Run| if a.seconds <= b.seconds { a } else { b };
        let mut start_up = faster(run(TINY, 10.0)?, run(TINY, 10.0)?);
        // A tiny input leaves most of its huge page unused. That part is room for a larger input, and no fixed cost.
        start_up.mebibytes = on_small_pages(|| run(TINY, 10.0))?.mebibytes;
        let mut size = FIRST_SIZE;
        let mut small = run(size, 10.0)?;
        while small.seconds - start_up.seconds < self.least_seconds && 2 * size <= case.shape.max_size {
            size *= 2;
            small = run(size, 10.0)?;
        }
        let limit = PATIENCE * small.seconds;
        let mut growth = Growth { size, start_up, small, large: run(10 * size, limit)? };
        // Noise only adds time, so a ratio near the limit is taken from the best of three.
        for _ in 0..2 {
            if (ALLOWED - 2.0..2.0 * ALLOWED).contains(&growth.time()) && !growth.large.was_stopped {
                growth.small = faster(growth.small, run(size, 10.0)?);
                growth.large = faster(growth.large, run(10 * size, limit)?);
            }
        }
        Ok(growth)
    }

    /// How the count of instructions grows, which no cache and no other program changes. None without `valgrind`.
    pub fn growth_of_instructions(&self, case: &Case, size: usize) -> Option<f64> {
        let count = |size| {
            let mut command = Command::new("valgrind");
            command.args(["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]);
            command
                .arg(&self.binary)
                .args(self.arguments(case, &self.input(case.shape, case.after, size).ok()?));
            let messages = String::from_utf8(command.stdout(Stdio::null()).output().ok()?.stderr).ok()?;
            messages.rsplit_once("refs:")?.1.trim().replace(',', "").parse::<f64>().ok()
        };
        let start_up = count(TINY)?;
        Some((count(10 * size)? - start_up) / (count(size)? - start_up))
    }

    pub fn forget_inputs(&self) {
        for entry in fs::read_dir(&self.folder).unwrap().filter(|_| !self.keeps_inputs) {
            fs::remove_file(entry.unwrap().path()).unwrap();
        }
    }

    fn input(&self, shape: &Shape, after: &[&str], size: usize) -> Result<PathBuf, String> {
        let extension = if shape.readers == ["check"] { "rules" } else { "mir" };
        let stage = after.last().map_or(String::new(), |pass| format!(".{pass}"));
        let path = self.folder.join(format!("{}.{size}{stage}.{extension}", shape.name.replace('/', "-")));
        match after.split_last() {
            _ if path.exists() => {}
            None => (shape.write)(&mut Writer::new(&path, shape.machine), size),
            Some((pass, earlier)) => {
                let input = self.input(shape, earlier, size)?;
                let [input, output] = [&input, &path].map(|path| path.to_str().unwrap());
                let arguments = ["apply", pass, input, "-o", output, "--target", shape.machine.target];
                if self.spawn(&arguments, 20.0)?.was_stopped {
                    return Err(format!("{pass} is too slow to make the input"));
                }
            }
        }
        Ok(path)
    }

    fn run(&self, case: &Case, input: &Path, limit: f64) -> Result<Run, String> {
        self.spawn(&self.arguments(case, input), limit)
    }

    fn arguments(&self, case: &Case, input: &Path) -> Vec<String> {
        let (input, report) = (input.to_str().unwrap(), self.folder.join("report.html"));
        let mut arguments: Vec<_> = case.command.split(' ').collect();
        match arguments.last() {
            Some(&"--report") => arguments.push(report.to_str().unwrap()),
            Some(&"equiv") => arguments.push(input),
            _ => {}
        }
        arguments.extend([input, "--target", case.shape.machine.target]);
        arguments.into_iter().map(str::to_owned).collect()
    }

    /// An error is the first line of a failure, or of a warning that the shape is not valid MIR.
    fn spawn(&self, arguments: &[impl AsRef<OsStr>], limit: f64) -> Result<Run, String> {
        let messages = self.folder.join("messages");
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("ulimit -c 0; ulimit -t {}; exec \"$0\" \"$@\"", limit.ceil()));
        command.arg(&self.binary).args(arguments);
        command.stdout(Stdio::null()).stderr(File::create(&messages).unwrap());
        let usage = command.spawn().unwrap().wait4().unwrap();
        let seconds = (usage.rusage.utime + usage.rusage.stime).as_secs_f64();
        let was_stopped = usage.status.code().is_none() && seconds > 0.9 * limit;
        let messages = fs::read_to_string(messages).unwrap();
        if !usage.status.success() && !was_stopped || messages.contains("the input is not valid") {
            return Err(format!("{}: {}", usage.status, messages.lines().next().unwrap_or_default()));
        }
        Ok(Run { seconds, mebibytes: usage.rusage.maxrss as f64 / f64::from(1 << 20), was_stopped })
    }
}

/// The processes that `work` starts get no huge pages.
fn on_small_pages<T>(work: impl FnOnce() -> T) -> T {
    forbid_huge_pages(true);
    let result = work();
    forbid_huge_pages(false);
    result
}

#[cfg(target_os = "linux")]
fn forbid_huge_pages(forbid: bool) {
    let unused: libc::c_ulong = 0;
    // SAFETY: the call takes no pointer, and sets a flag that children inherit.
    let status =
        unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, libc::c_ulong::from(forbid), unused, unused, unused) };
    assert_eq!(status, 0, "{}", std::io::Error::last_os_error());
}

#[cfg(not(target_os = "linux"))]
fn forbid_huge_pages(_: bool) {}
