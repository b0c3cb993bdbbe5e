//! The committed tables are what the importer writes.

use std::path::Path;
use std::process::Command;

/// Runs the importer and returns what it prints.
pub fn import(arguments: &[&str]) -> String {
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/targets/importer/import"))
        .env("IMPORTER_BUILD_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/importer"))
        .args(arguments)
        .output()
        .expect("the import script starts");
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !messages.contains("importer: warning"), "{messages}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn committed_tables_are_what_the_importer_writes() {
    let fresh = tempfile::tempdir().unwrap();
    import(&["--into", fresh.path().to_str().unwrap()]);
    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("targets");
    for family in ["amdgpu", "hexagon", "riscv64", "x86"] {
        for part in ["registers", "opcodes", "commutes"] {
            let file = format!("{family}/imported/{part}.ron");
            let read = |folder: &Path| std::fs::read(folder.join(&file)).unwrap();
            assert!(read(fresh.path()) == read(&committed), "{file} is stale: run targets/importer/import");
        }
    }
}
