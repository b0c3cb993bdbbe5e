//! `ruleng target`: lists targets, looks into one, and starts a new one.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Subcommand;

use super::output::{Output, report};
use super::{Outcome, Status};
use crate::diagnostic::{Diagnostic, Source};
use crate::driver::find_target;
use crate::driver::nearby::path_from;
use crate::mir::target_error;
use crate::target::{Fact, Opcode, OperandDesc, PhysReg, Target};

const IMPORTER: [(&str, &str); 7] = [
    ("importer/import", include_str!("../../targets/importer/import")),
    ("importer/importer.h", include_str!("../../targets/importer/importer.h")),
    ("importer/answers.cpp", include_str!("../../targets/importer/answers.cpp")),
    ("importer/main.cpp", include_str!("../../targets/importer/main.cpp")),
    ("importer/registers.cpp", include_str!("../../targets/importer/registers.cpp")),
    ("importer/opcodes.cpp", include_str!("../../targets/importer/opcodes.cpp")),
    ("importer/commutes.cpp", include_str!("../../targets/importer/commutes.cpp")),
];

/// A target of nothing but the importer's files.
const IMPORTED: &str =
    r#"(version: 1, family: "imported", include: ["registers.ron", "opcodes.ron", "commutes.ron"])"#;

#[derive(Subcommand)]
pub enum TargetCommand {
    /// List the shipped targets
    List,
    /// Describe a target, or some of its opcodes, registers, classes, indices, opcode sets and facts
    #[command(
        after_help = "Examples:\n  ruleng target show gfx908\n  ruleng target show x86-64 ADD32rr gr32 eax branches\n  ruleng target show x86-64 'LEA*'"
    )]
    Show {
        #[arg(value_name = "NAME|FILE.ron")]
        target: String,
        /// What to describe. `*` and `?` match opcodes
        names: Vec<String>,
    },
    /// Write a target file to start from
    #[command(
        after_help = "Examples:\n  ruleng target new mine.ron --extends hexagon-hvx\n  ruleng target new arm64.ron --triple aarch64-linux-gnu"
    )]
    New {
        #[arg(value_name = "FILE.ron")]
        file: PathBuf,
        /// Add to this target
        #[arg(
            long,
            value_name = "NAME|FILE.ron",
            required_unless_present = "triple",
            conflicts_with = "triple"
        )]
        extends: Option<String>,
        /// Describe this machine of LLVM's. The importer of its tables is written too
        #[arg(long)]
        triple: Option<String>,
    },
    /// Write how another release of LLVM differs from a target, for its `releases`
    #[command(after_help = "Example:\n  ruleng target release x86-64 llvm14/imported --llvm 14 -o 14.ron")]
    Release {
        #[arg(value_name = "NAME|FILE.ron")]
        target: String,
        /// Where the importer, built with that release, wrote its three files
        folder: PathBuf,
        /// The release's major version
        #[arg(long, value_name = "N")]
        llvm: u32,
        #[command(flatten)]
        output: Output,
    },
}

impl TargetCommand {
    pub fn run(self) -> Outcome {
        let text = match self {
            Self::List => {
                let infos = Target::shipped_infos().iter();
                infos
                    .map(|info| {
                        format!("{:<12} {:<8} llc {}\n", info.name, info.family, info.llc_flags.join(" "))
                    })
                    .collect()
            }
            Self::Show { target, names } if names.is_empty() => summary(&*find_target(&target)?),
            Self::Show { target, names } => {
                let target = find_target(&target)?;
                names.iter().map(|name| describe(&target, name)).collect::<Result<_, _>>()?
            }
            Self::New { file, extends, triple } => return new(&file, extends, &triple.unwrap_or_default()),
            Self::Release { target, folder, llvm, output } => {
                check_imported(&folder, llvm)?;
                let imported = Target::load_bytes(&folder.join("target.ron"), IMPORTED.into());
                let text = find_target(&target)?.difference(&*imported.map_err(target_error)?, llvm);
                return output.write(&text.map_err(Diagnostic::error)?).map(|()| Status::Done);
            }
        };
        Output::standard().write(&text).map(|()| Status::Done)
    }
}

/// The importer's files say which release they are of.
fn check_imported(folder: &Path, llvm: u32) -> Result<(), Diagnostic> {
    const LEAD: &str = "// The data is that of LLVM ";
    if !folder.join("registers.ron").is_file() {
        let error = Diagnostic::error(format!("{} holds no imported tables", folder.display()));
        return Err(error.help("name the folder in which the importer wrote `registers.ron`"));
    }
    let paths = ["registers.ron", "opcodes.ron", "commutes.ron"].map(|name| folder.join(name));
    for path in paths.iter().filter(|path| path.is_file()) {
        let mut head = String::new();
        // The loader reports a file that cannot be read.
        let _ = std::fs::File::open(path).and_then(|file| file.take(1024).read_to_string(&mut head));
        let Some(start) = head.find(LEAD).map(|at| at + LEAD.len()) else { continue };
        let stated = head[start..].split(',').next().unwrap_or_default();
        if stated.parse().is_ok_and(|stated: u32| stated != llvm) {
            let error =
                Diagnostic::error(format!("these tables are of LLVM {stated}, but `--llvm` says {llvm}"));
            return Err(
                error.at(&Source::new(path.display().to_string(), &*head), start..start + stated.len())
            );
        }
    }
    Ok(())
}

fn new(file: &Path, extends: Option<String>, triple: &str) -> Outcome {
    let folder = file.parent().unwrap_or(Path::new(""));
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let ron = format!("{name}.ron");
    if let Some(base) = extends {
        find_target(&base)?;
        let base = if Target::shipped(&base).is_some() {
            base.into()
        } else if Path::new(&base).is_file() {
            path_from(folder, Path::new(&base))
        } else {
            return Err(Diagnostic::error(format!(
                "`{base}` is one release of a target, and cannot be extended"
            ))
            .help("leave out the `@` and the number"));
        };
        let text = include_str!("../../targets/templates/extension.ron.in")
            .replace("@BASE@", &escaped(&base.to_string_lossy()));
        Output::create_all(folder, &[(&ron, &text)])?;
        if file != folder.join(&ron) {
            report(&Diagnostic::note(format!("the file is {}", folder.join(ron).display())));
        }
        return Ok(Status::Done);
    }
    let fill = |template: &str| {
        let architecture = triple.split('-').next().unwrap_or_default();
        let is_plain = name.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it));
        let word = if is_plain { name.to_string() } else { format!("'{}'", name.replace('\'', r"'\''")) };
        template
            .replace("@SHELL_NAME@", &word)
            .replace("@NAME@", &escaped(&name))
            .replace("@TRIPLE@", triple)
            .replace("@ARCHITECTURE@", architecture)
    };
    let text = fill(include_str!("../../targets/templates/machine.ron.in"));
    let has_importer = folder.join(IMPORTER[0].0).exists();
    let files: Vec<_> =
        [(&*ron, &*text)].into_iter().chain(IMPORTER.into_iter().filter(|_| !has_importer)).collect();
    Output::create_all(folder, &files)?;
    report(&Diagnostic::note(format!(
        "{} begins with the command that imports its tables",
        folder.join(ron).display()
    )));
    Ok(Status::Done)
}

/// For a place between the quotes of a RON string.
fn escaped(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', "\\\"")
}

fn summary(target: &Target) -> String {
    let info = target.info();
    let rows = [
        ("family", info.family.clone()),
        ("llc", info.llc_flags.join(" ")),
        ("releases", target.releases().map(|version| version.to_string()).collect::<Vec<_>>().join(" ")),
        ("opcodes", target.opcodes().count().to_string()),
        ("registers", target.registers().count().to_string()),
        ("reserved", registers(target, target.reserved())),
        ("classes", words(target.classes().map(|class| target.class_name(class)))),
        ("indices", words(target.subregs().map(|sub| target.subreg_name(sub)))),
        ("opcode sets", words(target.opcode_set_names())),
        ("facts", words(target.fact_names())),
    ];
    table(&info.name, rows)
}

/// Everything that has this name.
fn describe(target: &Target, name: &str) -> Result<String, Diagnostic> {
    let name = name.trim_start_matches('$');
    let opcodes = target.opcodes().filter(|&it| crate::target::glob_matches(name, target.opcode_name(it)));
    let mut text: String = opcodes.map(|it| opcode(target, it)).collect();
    if let Some(register) = target.register(name) {
        let parts: Vec<_> = (target.sub_registers(register))
            .map(|(sub, part)| format!("{}=${}", target.subreg_name(sub), target.register_name(part)))
            .collect();
        let classes = target.classes().filter(|&class| target.class_contains(class, register));
        let rows =
            [("parts", parts.join(" ")), ("classes", words(classes.map(|class| target.class_name(class))))];
        text += &table(&format!("register ${name}"), rows);
    }
    if let Some(class) = target.class(name) {
        let desc = target.class_desc(class);
        let within = target.classes().filter(|&other| other != class && target.is_subclass(class, other));
        let rows = [
            ("bits", desc.bits.to_string()),
            ("lanes", format!("{:#x}", desc.lanes.0)),
            ("members", registers(target, target.members(class))),
            ("within", words(within.map(|other| target.class_name(other)))),
        ];
        text += &table(&format!("class {name}"), rows);
    }
    if let Some(sub) = target.subreg(name) {
        let bits = target
            .subreg_bits(sub)
            .map_or(String::new(), |(offset, size)| format!("{offset}..{}", offset.saturating_add(size)));
        text += &table(
            &format!("index {name}"),
            [("lanes", format!("{:#x}", target.subreg_lanes(sub).0)), ("bits", bits)],
        );
    }
    if let Some(set) = target.opcode_set(name) {
        text += &table(
            &format!("opcode set {name}"),
            [("members", words(set.iter().map(|it| target.opcode_name(it))))],
        );
    }
    match target.fact(name) {
        Some(Fact::List(items)) => text
            .extend([format!("fact {name}\n")].into_iter().chain(items.iter().map(|it| format!("  {it}\n")))),
        Some(value) => text += &format!("fact {name}\n  {value}\n"),
        None => {}
    }
    if text.is_empty() {
        let names = (target.opcodes().map(|it| target.opcode_name(it)).chain(target.fact_names()))
            .chain(target.classes().map(|it| target.class_name(it)))
            .chain(target.registers().map(|it| target.register_name(it)));
        return Err(Diagnostic::error(format!("{} has nothing called `{name}`", target.info().name))
            .suggest(name, names));
    }
    Ok(text)
}

fn opcode(target: &Target, opcode: Opcode) -> String {
    let desc = target.desc(opcode);
    let operand = |it: &OperandDesc| {
        let kind = it
            .class
            .map_or(format!("{:?}", it.kind).to_lowercase(), |class| target.class_name(class).to_owned());
        let tie = it.tied_to.map_or(String::new(), |def| format!(" (tied to {def})"));
        format!("{}{kind}{tie}", if it.early_clobber { "early-clobber " } else { "" })
    };
    let operands: Vec<_> = desc.operands.iter().map(operand).collect();
    let (results, inputs) = operands.split_at(desc.defs.min(operands.len()));
    let sets = target
        .opcode_set_names()
        .filter(|name| target.opcode_set(name).is_some_and(|set| set.contains(opcode)));
    let rows = [
        ("results", results.join(", ")),
        ("inputs", inputs.join(", ")),
        ("implicit-def", registers(target, &desc.implicit_defs)),
        ("implicit", registers(target, &desc.implicit_uses)),
        ("flags", words(desc.flags.iter_names().map(|(name, _)| name)).to_lowercase()),
        ("sets", words(sets)),
    ];
    table(&format!("opcode {}", target.opcode_name(opcode)), rows)
}

fn registers(target: &Target, registers: &[PhysReg]) -> String {
    registers.iter().map(|&it| format!("${}", target.register_name(it))).collect::<Vec<_>>().join(" ")
}

fn words<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.collect::<Vec<_>>().join(" ")
}

fn table(title: &str, rows: impl IntoIterator<Item = (&'static str, String)>) -> String {
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    rows.fold(format!("{title}\n"), |text, (key, value)| text + &format!("  {key:<13}{value}\n"))
}
