//! Reads the commonest command lines, `apply` and `print` with nothing but paths, without `clap`. Describing the
//! options to it would take a tenth of the time of a short run.

use std::ffi::OsString;
use std::path::PathBuf;

use super::Command;
use super::apply::Apply;
use super::output::Output;
use super::print::Print;

/// Gives `None` for any other command line, right or wrong.
pub fn parse(mut arguments: impl Iterator<Item = OsString>) -> Option<Command> {
    let as_path = |argument: OsString| {
        let is_path = !matches!(argument.as_encoded_bytes(), [] | [b'-', _, ..]);
        is_path.then(|| PathBuf::from(argument))
    };
    let name = arguments.next()?;
    let (mut paths, mut output) = (Vec::new(), None);
    while let Some(argument) = arguments.next() {
        if argument == "-o" && output.is_none() {
            output = Some(as_path(arguments.next()?)?);
        } else {
            paths.push(as_path(argument)?);
        }
    }
    let output = output.as_deref().map_or_else(Output::standard, Output::to);
    match paths.len() {
        1 if name == "print" => Some(Command::Print(Print::plain(paths.pop()?, output))),
        1.. if name == "apply" => Some(Command::Apply(Apply::plain(paths, output))),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::super::Arguments;
    use super::*;

    fn described(command: Command) -> String {
        match command {
            Command::Apply(apply) => format!("{apply:?}"),
            Command::Print(print) => format!("{print:?}"),
            _ => unreachable!("no other is plain"),
        }
    }

    #[test]
    fn what_it_reads_clap_reads_alike() {
        const WORDS: [&str; 9] = ["a.rules", "in.mir", "-", "-o", "-ox", "--", "", "--diff", "help"];
        let mut lines = vec![vec!["apply"], vec!["print"], vec!["verify"]];
        for shorter in 0..3 * (1 + 9 + 81 + 729) {
            let longer = WORDS.map(|word| [&lines[shorter][..], &[word]].concat());
            lines.extend(longer);
        }
        let mut count = 0;
        for line in lines {
            let Some(plain) = parse(line.iter().map(OsString::from)) else { continue };
            let full = Arguments::try_parse_from(["ruleng"].iter().chain(&line)).expect("it is right");
            assert_eq!(described(plain), described(full.command), "{line:?}");
            count += 1;
        }
        assert!(count > 500);
    }
}
