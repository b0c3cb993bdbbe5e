//! Runs the manual. A fenced block with a file name is saved under it, and each `$ ruleng` line of a `console`
//! block must print the lines that follow it, in that order.

use crate::folder::Folder;

fn check(page: &str) -> Folder {
    let (folder, mut commands) = (Folder::with(&[]), 0);
    for block in page.split("\n```").skip(1).step_by(2) {
        let (label, text) = block.split_once('\n').unwrap();
        if let Some((_, name)) = label.split_once(' ') {
            folder.write(name, &format!("{text}\n"));
        }
        for example in text.split("$ ruleng ").skip(1).filter(|_| label == "console") {
            let mut shown = example.lines();
            let ran = folder.run(shown.next().unwrap()).expect(0, &[]);
            let printed = ran.stderr + &ran.stdout;
            let mut lines = printed.lines();
            shown.for_each(|line| {
                assert!(lines.any(|it| it == line), "no `{line}` in its place in\n{printed}")
            });
            commands += 1;
        }
    }
    assert!(commands > 0);
    folder
}

#[test]
fn the_tutorial_builds_the_shipped_examples() {
    let folder = check(include_str!("../../../docs/tutorial.md"));
    for name in ["dead-code", "peephole", "copy-propagation"] {
        assert_eq!(
            folder.read(&format!("{name}.rules")),
            folder.run(&format!("rules show examples/{name}")).stdout
        );
    }
}

#[test]
fn a_class_can_be_added_to_a_shipped_target() {
    check(include_str!("../../../docs/adding-a-target.md"));
}
