//! `ruleng print`, and through it what all commands share: input, output and exit statuses.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

const GOOD: &str = "---\nname:            f\nbody:             |\n  bb.0:\n    RET64\n...\n";

fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ruleng"));
    command.current_dir(folder).arg("print").args(arguments);
    command
}

/// Runs in a new folder that holds `in.mir`.
fn print(input: impl AsRef<[u8]>, arguments: &[&str]) -> (Output, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.mir"), input).unwrap();
    (command(folder.path(), arguments).output().unwrap(), folder)
}

#[track_caller]
fn check_refused(input: impl AsRef<[u8]>, arguments: &[&str], parts: &[&str]) {
    let (output, _) = print(input, arguments);
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{message}");
    parts.iter().for_each(|part| assert!(message.contains(part), "no {part:?} in:\n{message}"));
}

#[test]
fn bad_input_gets_status_2_and_a_cause() {
    let file = &["in.mir"];
    check_refused(GOOD.replace("RET64", "RET64 $eaxx"), file, &["in.mir:5:11", "RET64 $eaxx", "`$eax`?"]);
    check_refused(GOOD.replace("\n...\n", " implicit"), file, &["in.mir:5:19", "cut short"]);
    check_refused("define void @f() {\n", file, &["in.mir:1:1", "LLVM IR"]);
    check_refused(b"BC\xc0\xde5\x14", file, &["bitcode"]);
    check_refused(b"\xff\xfen\0a\0", file, &["UTF-16"]);
    check_refused(b"name: f\n# caf\xe9\n", file, &["in.mir:2:6", "UTF-8"]);
    check_refused(GOOD.replace("RET64", "KILL"), file, &["--target", "gfx803, gfx908"]);
    check_refused(GOOD, &["none.mir"], &["cannot read none.mir"]);
    check_refused(GOOD, &["in.mir", "--target", "gfx909"], &["`gfx908`?"]);
    check_refused(GOOD, &["in.mir", "--target", "none.ron"], &["none.ron"]);
    check_refused(GOOD, &["in.mir", "-o", "none/out.mir"], &["cannot write none/out.mir"]);
    check_refused(GOOD, &["in.mir", "-j", "0"], &["--jobs"]);
}

#[test]
fn an_unknown_opcode_is_kept_with_a_warning() {
    let text = GOOD.replace("RET64", "RET46");
    let (output, _) = print(&text, &["in.mir", "--target", "x86-64", "-o", "-"]);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && message.contains("in.mir:5:5") && message.contains("did you mean"),
        "{message}"
    );
    assert_eq!(output.stdout, text.as_bytes());
}

#[test]
fn a_failed_run_leaves_the_folder_as_it_was() {
    let text = format!("{GOOD}---\nname: g\nbody: |\n  nonsense\n");
    let (output, folder) = print(&text, &["in.mir", "-o", "in.mir"]);
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(fs::read_to_string(folder.path().join("in.mir")).unwrap(), text);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn output_goes_through_links_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (output, folder) = print(GOOD, &["in.mir", "-o", "/dev/stdout"]);
    assert_eq!(output.stdout, GOOD.as_bytes());
    let file = folder.path().join("out.mir");
    symlink("out.mir", folder.path().join("link")).unwrap();
    for earlier in ["earlier", ""] {
        fs::write(&file, earlier).unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        assert!(command(folder.path(), &["in.mir", "-o", "link"]).output().unwrap().status.success());
        assert_eq!(fs::read_to_string(&file).unwrap(), GOOD);
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut command = command(Path::new("."), &["-", "--target", "x86-64"]);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(GOOD.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_large_file_is_the_same_on_any_number_of_threads() {
    let function = GOOD.replace("    RET64\n", &"    $eax = MOV32ri 1\n".repeat(10_000));
    let text: String = (0..42).map(|index| function.replace(" f\n", &format!(" f{index}\n"))).collect();
    for jobs in ["-j1", "-j3"] {
        let (_, folder) = print(&text, &["in.mir", jobs, "-o", "out.mir"]);
        assert!(fs::read(folder.path().join("out.mir")).unwrap() == text.as_bytes());
    }
}
