//! Rule files and target files as people save them give the result of clean ones, or a message that names the cause.

use crate::folder::Folder;

const MIR: &str = "name: f\nbody: |\n  bb.0:\n    %0:word = TWICE $r0\n    STOP %0\n";
const TARGET: &str = r#"// A café's machine.
(
  version: 1,
  family: "toy",
  registers: [(name: "r{0}", count: 4)],
  classes: [(name: "word", bits: 32, members: ["r0..r3"])],
  opcodes: [
    (names: "TWICE
      HALF", outs: "word", ins: "word"),
    (names: "ADD", outs: "word", ins: "word word"),
    (names: "STOP", ins: "word", flags: "terminator return barrier"),
  ],
  facts: {"maker": "Müller"},
)
"#;
const RULES: &str = r#"language 1
// Doubling is an addition, naïvely.
import "part.rules"
fact maker: text

rule expand {
  match i: `?r = TWICE ?x`
  where maker == name
  do    replace(i, `
    KILL ?x
    ?r = ADD ?x, ?x
  `)
}

pass expand { each expand }
"#;
const PART: &str = "language 1\nconst name: text = \"Müller\" // é\n";

fn apply(file: &str, save: impl Fn(&str) -> Vec<u8>) -> crate::folder::Ran {
    let files = [("cible-é.ron", TARGET), ("règles.rules", RULES), ("part.rules", PART), ("in.mir", MIR)];
    let folder = Folder::with(&files);
    let text = folder.read(file);
    std::fs::write(folder.path().join(file), save(&text)).unwrap();
    folder.run("apply règles.rules in.mir --target cible-é.ron")
}

const FILES: [&str; 3] = ["cible-é.ron", "règles.rules", "part.rules"];

#[test]
fn line_ends_marks_and_tabs_change_nothing() {
    let clean = apply("in.mir", |text| text.into()).expect(0, &[]).stdout;
    assert!(clean.contains("%0:word = ADD $r0, $r0"), "{clean}");
    let ways: [fn(&str) -> String; 7] = [
        |text| text.replace('\n', "\r"),
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replace("  ", "\t"),
        |text| text.replace('\n', " \t\n"),
        |text| text.trim_end().to_owned(),
        |text| format!("\n\n{text}// 終わり"),
    ];
    for file in FILES {
        for (number, way) in ways.iter().enumerate() {
            assert_eq!(
                apply(file, |text| way(text).into()).expect(0, &[]).stdout,
                clean,
                "{file}, way {number}"
            );
        }
    }
}

#[test]
fn other_encodings_are_named() {
    for file in FILES {
        for mark in ["", "\u{feff}"] {
            for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
                let utf16 = |text: &str| format!("{mark}{text}").encode_utf16().flat_map(bytes).collect();
                apply(file, utf16).expect(2, &[file, "UTF-16", "save it as UTF-8"]);
            }
        }
        let latin1 = |text: &str| text.chars().map(|it| it as u8).collect();
        let line = if file.ends_with(".ron") { 1 } else { 2 };
        apply(file, latin1).expect(2, &[&format!("{file}:{line}:"), "not UTF-8"]);
    }
}
