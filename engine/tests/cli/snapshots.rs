//! Runs each `snapshots/PASS/*.mir` through its pass, with every check on, and compares the snapshot beside it.
//!
//! An input may start with `# TARGET: NAME`, `# PASSES: NAME...` and `# SET: NAME=VALUE` lines.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn passes() {
    // Whether each rule, by its name and its place, fired in some case.
    let mut fired = BTreeMap::<String, bool>::new();
    insta::glob!("../../../snapshots", "*/*.mir", |path| {
        let (messages, output) = apply(path);
        for line in messages.lines() {
            if let [firings, _time, name, place] = line.split_whitespace().collect::<Vec<_>>()[..]
                && let (Ok(firings), true) = (firings.parse::<u64>(), place.contains(".rules:"))
            {
                *fired.entry(format!("{name} at {place}")).or_default() |= firings > 0;
            }
        }
        let kind = if error_in(&messages).is_some() { "error" } else { "warning" };
        let headlines = messages.lines().filter(|line| line.starts_with(kind));
        let snapshot = headlines.map(|line| format!("# {line}\n")).collect::<String>() + &output;
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(path.parent().unwrap());
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.remove_snapshot_suffix();
        settings.bind(|| insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), snapshot));
    });
    let idle: Vec<_> = fired.iter().filter(|(_, fired)| !**fired).map(|(rule, _)| rule).collect();
    let is_filtered = std::env::var_os("INSTA_GLOB_FILTER").is_some();
    assert!(
        is_filtered || (idle.is_empty() && !fired.is_empty()),
        "these rules fire in no snapshot: {idle:#?}"
    );
}

#[test]
fn every_snapshot_has_its_input() {
    let folders = Path::new(ROOT).join("snapshots").read_dir().unwrap();
    let files = folders
        .flat_map(|folder| folder.unwrap().path().read_dir())
        .flatten()
        .map(|file| file.unwrap().path());
    let snapshots = files.filter(|path| path.extension().is_some_and(|extension| extension == "snap"));
    let orphans: Vec<_> = snapshots.filter(|path| !path.with_extension("mir").exists()).collect();
    assert!(orphans.is_empty(), "{orphans:#?}");
}

/// Gives standard error and standard output. A pass may refuse its input, but a check must never fail.
fn apply(path: &Path) -> (String, String) {
    let text = std::fs::read_to_string(path).unwrap();
    let header = |key: &'static str| text.lines().filter_map(move |line| line.strip_prefix(key));
    let folder = path.parent().and_then(Path::file_name).unwrap();
    let passes = header("# PASSES: ").next().or(folder.to_str()).unwrap();
    let run = |checks: &[&str]| {
        Command::new(env!("CARGO_BIN_EXE_ruleng"))
            .current_dir(ROOT)
            .arg("apply")
            .args(passes.split_whitespace().map(|pass| format!("rules/{pass}.rules")))
            .arg(Path::new("snapshots").join(folder).join(path.file_name().unwrap()))
            .args(header("# SET: ").flat_map(|setting| ["--set", setting]))
            .args(checks)
            .output()
            .unwrap()
    };
    let checked = run(&["--verify", "--validate", "--check-debug", "--stats"]);
    let [messages, output] = [checked.stderr, checked.stdout].map(|bytes| String::from_utf8(bytes).unwrap());
    let is_refusal = || {
        let is_same_error = |unchecked: &str| error_in(unchecked) == error_in(&messages);
        matches!(checked.status.code(), Some(1 | 2))
            && is_same_error(&String::from_utf8_lossy(&run(&[]).stderr))
    };
    assert!(checked.status.success() || is_refusal(), "{}:\n{messages}", path.display());
    (messages, output)
}

fn error_in(messages: &str) -> Option<&str> {
    messages.lines().find(|line| line.starts_with("error"))
}
