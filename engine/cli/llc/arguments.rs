//! Takes the user's arguments for `llc` apart, since each stage of a compile has an input and an output of its own.

use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;

/// Options whose next argument is a value, even if it names a file.
const TAKE_A_FILE: &[&str] = &[
    "load",
    "load-pass-plugin",
    "I",
    "split-dwarf-file",
    "split-dwarf-output",
    "pass-remarks-output",
    "basic-block-sections",
    "fs-profile-file",
    "info-output-file",
    "stack-usage-file",
    "time-trace-file",
];
/// ruleng decides where `llc` starts and stops.
const CUTS: [&str; 6] = ["run-pass", "passes", "start-before", "start-after", "stop-before", "stop-after"];
/// With this, `llc` resumes nowhere and writes an empty file.
const NEW_MANAGER: &str = "enable-new-pm";
/// Response files that nest deeper are taken to name each other.
const RESPONSE_DEPTH: usize = 8;

pub struct Arguments {
    /// What every stage gets.
    pub flags: Vec<String>,
    /// What only the last gets.
    pub last_flags: Vec<String>,
    pub input: PathBuf,
    pub output: PathBuf,
}

impl Arguments {
    pub fn parse(arguments: &[String]) -> Result<Self, Diagnostic> {
        let (mut flags, mut files, mut output, mut kind) = (Vec::new(), Vec::new(), None, None);
        let arguments = expanded(arguments, 0)?;
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let option = argument
                .strip_prefix('-')
                .filter(|rest| !rest.is_empty())
                .map(|rest| rest.trim_start_matches('-'));
            let (name, attached) = option.map_or(("", None), |it| {
                it.split_once('=').map_or((it, None), |(name, value)| (name, Some(value)))
            });
            let mut value = || {
                let value = attached.or_else(|| arguments.next().map(String::as_str));
                value.ok_or_else(|| Diagnostic::error(format!("`{argument}` needs a value")))
            };
            match name {
                "o" => output = Some(PathBuf::from(value()?)),
                // The language of a later stage's input is MIR, whatever the first one's is.
                "x" => _ = value()?,
                "O" => flags.push(format!("-O{}", value()?)),
                // It changes only the MIR between the stages, whose defaults show what a release records.
                "simplify-mir" => {}
                "filetype" => kind = Some(value()?),
                _ if TAKE_A_FILE.contains(&name) => flags.push(format!("-{name}={}", value()?)),
                _ if CUTS.contains(&name) || name == NEW_MANAGER && !attached.is_some_and(is_off) => {
                    return Err(Diagnostic::error(format!("`-{name}` cannot be combined with `ruleng llc`")));
                }
                "" if argument == "-" || is_input_name(argument) || Path::new(argument).is_file() => {
                    files.push(flags.len());
                    flags.push(argument.clone());
                }
                _ => flags.push(argument.clone()),
            }
        }
        // Any other file is the value of an option, or llc will object to it.
        let may_be_value =
            |at: usize| at > 0 && flags[at - 1].starts_with('-') && !flags[at - 1].contains('=');
        let chosen = files.into_iter().max_by_key(|&at| (is_input_name(&flags[at]), !may_be_value(at)));
        let input = PathBuf::from(chosen.map_or("-".into(), |at| flags.remove(at)));
        if input.extension().is_some_and(|extension| extension == "mir") {
            return Err(
                Diagnostic::error("`ruleng llc` compiles LLVM IR").help("for MIR, use `ruleng apply`")
            );
        }
        if input != *"-" {
            input
                .metadata()
                .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", input.display())))?;
        }
        let output = output.unwrap_or_else(|| default_output(&input, kind));
        // With `null`, llc would write no MIR either.
        let mut last_flags = Vec::new();
        let takers = if kind == Some("null") { &mut last_flags } else { &mut flags };
        takers.extend(kind.map(|kind| format!("-filetype={kind}")));
        Ok(Self { flags, last_flags, input, output })
    }
}

/// With the words of each `@FILE` in its place. One that is missing, or not in UTF-8, is left to `llc`.
fn expanded(arguments: &[String], depth: usize) -> Result<Vec<String>, Diagnostic> {
    let mut all = Vec::new();
    for argument in arguments {
        match argument.strip_prefix('@').and_then(|path| std::fs::read_to_string(path).ok()) {
            None => all.push(argument.clone()),
            Some(_) if depth == RESPONSE_DEPTH => {
                return Err(Diagnostic::error(format!(
                    "{argument}: response files may nest at most {RESPONSE_DEPTH} deep"
                )));
            }
            Some(text) => all.extend(expanded(&words(text.trim_start_matches('\u{feff}')), depth + 1)?),
        }
    }
    Ok(all)
}

/// As `llc` splits a response file. Unlike in a shell, there are no comments, and `\` works in both kinds of quotes.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote, mut letters) = (Vec::new(), String::new(), None, text.chars());
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            ('\\', _) => word.push(letters.next().unwrap_or(letter)),
            ('\'' | '"', None) => quote = Some(letter),
            (_, Some(end)) if letter == end => quote = None,
            (' ' | '\t' | '\r' | '\n', None) => words.push(std::mem::take(&mut word)),
            _ => word.push(letter),
        }
    }
    words.into_iter().chain([word]).filter(|word| !word.is_empty()).collect()
}

fn is_off(value: &str) -> bool {
    value == "0" || value.eq_ignore_ascii_case("false")
}

fn is_input_name(argument: &str) -> bool {
    [".ll", ".bc", ".mir"].iter().any(|it| argument.ends_with(it))
}

fn default_output(input: &Path, kind: Option<&str>) -> PathBuf {
    let extension = if kind == Some("obj") { "o" } else { "s" };
    match input.with_extension(extension) {
        _ if input == "-" || kind == Some("null") => "-".into(),
        same if same == input => input.with_added_extension(extension),
        other => other,
    }
}

/// Adds `wanted`. A switch takes the place of the same one, since LLVM 13 refuses it twice. Other options may add up.
pub fn override_flags(flags: &mut Vec<String>, wanted: Vec<String>) {
    fn switch(flag: &str) -> Option<&str> {
        let flag = flag.strip_prefix('-')?.trim_start_matches('-');
        let (name, value) = flag.split_once('=').unwrap_or((flag, "1"));
        ["0", "1", "false", "true"].iter().any(|it| value.eq_ignore_ascii_case(it)).then_some(name)
    }
    flags.retain(|flag| switch(flag).is_none() || !wanted.iter().any(|it| switch(it) == switch(flag)));
    flags.extend(wanted);
}

/// Whether these flags choose the short pipeline round the register allocator, as `-O0` does.
pub fn allocates_fast(flags: &[String]) -> bool {
    let last = |name| flags.iter().rev().find_map(|flag| flag.trim_start_matches('-').strip_prefix(name));
    match last("optimize-regalloc") {
        Some(value) => value.strip_prefix('=').is_some_and(is_off),
        None => last("O") == Some("0"),
    }
}

/// Whether these flags may take passes out of `llc`'s pipeline.
pub fn may_drop_passes(flags: &[String]) -> bool {
    allocates_fast(flags) || flags.iter().any(|flag| flag == "-O0" || flag.contains("-disable-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_level_chooses_the_allocator_unless_a_flag_does() {
        let is_fast = |flags: &str| {
            let words: Vec<_> = flags.split(' ').map(str::to_owned).collect();
            allocates_fast(&Arguments::parse(&words).unwrap().flags)
        };
        assert!(["-O0", "-O 0", "-O2 --O=0", "-optimize-regalloc=0 -O3"].into_iter().all(is_fast));
        assert!(!["-mcpu=x", "-O0 -O1", "-O0 -optimize-regalloc"].into_iter().any(is_fast));
    }

    #[test]
    fn every_stage_writes_all_its_keys() {
        assert_eq!(Arguments::parse(&["--simplify-mir=1", "-O2"].map(str::to_owned)).unwrap().flags, ["-O2"]);
    }

    #[test]
    fn a_file_that_an_option_names_is_not_the_input() {
        let folder = tempfile::tempdir().unwrap();
        let [ir, bare, other] = ["f.ll", "f", "list"].map(|name| {
            let path = folder.path().join(name);
            std::fs::write(&path, "").unwrap();
            path.to_str().unwrap().to_owned()
        });
        let parse = |words: &[&str]| {
            let parsed =
                Arguments::parse(&words.iter().map(|&it| it.to_owned()).collect::<Vec<_>>()).unwrap();
            (parsed.input.to_str().unwrap().to_owned(), parsed.flags.join(" "))
        };
        assert_eq!(parse(&["-g", &ir, "-new", &other, "-O2"]), (ir, format!("-g -new {other} -O2")));
        assert_eq!(parse(&[&bare, "-new", &other]), (bare, format!("-new {other}")));
        assert_eq!(parse(&["-split-dwarf-file", &other]), ("-".into(), format!("-split-dwarf-file={other}")));
    }

    #[test]
    fn the_output_replaces_no_input() {
        let cases =
            [("f.ll", None), ("f.s", None), ("f.o", Some("obj")), ("f.ll", Some("null")), ("-", None)];
        let outputs = cases.map(|(input, kind)| default_output(input.as_ref(), kind));
        assert_eq!(outputs, ["f.s", "f.s.s", "f.o.o", "-", "-"].map(PathBuf::from));
    }

    #[test]
    fn a_missing_input_or_value_is_an_error() {
        let error = |word: &str| Arguments::parse(&[word.to_owned()]).err().unwrap().message().to_owned();
        assert!(error("missing.ll").starts_with("cannot read missing.ll"));
        assert_eq!(error("-o"), "`-o` needs a value");
        assert!(error("-enable-new-pm").contains("cannot be combined"));
    }

    #[test]
    fn a_response_file_can_hold_the_output_and_other_such_files() {
        let folder = tempfile::tempdir().unwrap();
        let [outer, inner] = ["outer", "inner"].map(|name| folder.path().join(name).display().to_string());
        std::fs::write(&outer, format!("\u{feff}-O2\r\n'@{inner}'\r\n")).unwrap();
        std::fs::write(&inner, "-o \"a b.s\"").unwrap();
        let parsed = Arguments::parse(&[format!("@{outer}")]).unwrap();
        assert_eq!((parsed.flags, parsed.output), (vec!["-O2".to_owned()], "a b.s".into()));
        std::fs::write(&inner, format!("'@{outer}'")).unwrap();
        assert!(Arguments::parse(&[format!("@{outer}")]).err().unwrap().message().contains("may nest"));
    }

    #[test]
    fn its_words_are_split_as_by_llc() {
        assert_eq!(words("-a\r#b \"\" 'c\\'d'e\t\"f g"), ["-a", "#b", "c'de", "f g"]);
    }

    #[test]
    fn only_a_switch_is_overridden() {
        let words = |flags: &str| flags.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let mut flags = words("--enable-ipra -mattr=+popcnt -mattr +bmi -O2");
        override_flags(&mut flags, words("-enable-ipra=0 -mattr=-avx"));
        assert_eq!(flags, words("-mattr=+popcnt -mattr +bmi -O2 -enable-ipra=0 -mattr=-avx"));
    }
}
