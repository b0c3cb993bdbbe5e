//! What `llc` accepts in a function's YAML and after a block's label, for checking what a pass writes or reads there.
//!
//! A value of the wrong kind is an error. An unknown key is only a warning, since another LLVM may have it.

use super::property::split_path;
use super::written::{FIELDS, FLAG_KEYS, KEYS};
use super::{Function, Property};
use crate::diagnostic::Diagnostic;

/// The warnings, or the error.
pub type Checked = Result<Vec<Diagnostic>, Diagnostic>;

#[derive(Clone, Copy)]
enum Kind {
    Flag,
    Count,
    Integer,
    /// A power of two, or 0 for none.
    Alignment,
    PowerOfTwo,
    Scalar,
    List,
    Map,
    /// No value at all.
    Mark,
    Any,
}

/// The keys of one thing, by their kind.
type Schema = &'static [(Kind, &'static [&'static str])];

/// The first row that has a key decides.
const FUNCTION: Schema = &[
    (Kind::Alignment, &["alignment"]),
    (Kind::Map, &["frameInfo", "machineFunctionInfo", "jumpTable"]),
    (Kind::List, &["liveins", "calleeSavedRegisters", "entry_values", "callSites", "constants"]),
    (Kind::List, &["machineMetadataNodes", "calledGlobals"]),
    (Kind::Flag, FLAG_KEYS),
    (Kind::Any, &KEYS),
];

const FRAME: Schema = &[
    (Kind::Count, &["stackSize", "maxAlignment", "maxCallFrameSize", "cvBytesOfCalleeSavedRegisters"]),
    (Kind::Count, &["localFrameSize"]),
    (Kind::Integer, &["offsetAdjustment"]),
    (Kind::Flag, &["adjustsStack", "hasCalls", "hasTailCall", "isCalleeSavedInfoValid", "hasVAStart"]),
    (Kind::Flag, &["isFrameAddressTaken", "isReturnAddressTaken", "hasStackMap", "hasPatchPoint"]),
    (Kind::Flag, &["hasOpaqueSPAdjustment", "hasMustTailInVarArgFunc"]),
    (Kind::Scalar, &["stackProtector", "functionContext"]),
    (Kind::Any, &["savePoint", "restorePoint"]),
];

const STACK_OBJECT: Schema = &[
    (Kind::Integer, &["offset", "local-offset"]),
    (Kind::Count, &["size"]),
    (Kind::Alignment, &["alignment"]),
    (Kind::Flag, &["isImmutable", "isAliased", "callee-saved-restored"]),
    (Kind::Scalar, &["name", "type", "stack-id", "callee-saved-register"]),
    (Kind::Scalar, &["debug-info-variable", "debug-info-expression", "debug-info-location"]),
];

const BLOCK: Schema = &[
    (Kind::PowerOfTwo, &["align"]),
    (Kind::Count, &["call-frame-size"]),
    (Kind::Mark, &["landing-pad", "inlineasm-br-indirect-target", "ehfunclet-entry", "ehscope-entry"]),
    (Kind::Mark, &["machine-block-address-taken", "address-taken"]),
    (Kind::Scalar, &["ir-block-address-taken", "bbsections", "bb_id"]),
];

/// Checks what has just been stored at a path.
pub fn property(function: &Function, path: &str) -> Checked {
    let (key, rest) = split_path(path);
    let Some(value) = function.property(key) else { return Ok(Vec::new()) };
    let mut warnings = entry(FUNCTION, key, value)?;
    if key == "frameInfo" {
        warnings.extend(entries(FRAME, value, rest)?);
    }
    Ok(warnings)
}

/// Checks the field that a path starts with, or else all.
pub fn stack_object(fields: &Property, path: Option<&str>) -> Checked {
    entries(STACK_OBJECT, fields, path)
}

pub fn block_attribute(spelt: &str) -> Checked {
    match spelt.split_once(' ').unwrap_or((spelt, "")) {
        _ if spelt.starts_with("%ir-block.") => Ok(Vec::new()),
        (name, value) => entry(BLOCK, name, &Property::Scalar(value.to_owned())),
    }
}

/// A warning if no function that `llc` reads has a property at this path.
pub fn absent_property(path: &str) -> Option<Diagnostic> {
    match split_path(path) {
        (key, _) if FIELDS.contains(&key) => {
            Some(Diagnostic::warning(format!("`{key}` is no property, but a part of the function itself")))
        }
        ("frameInfo", Some(rest)) => absent(FRAME, split_path(rest).0, "`frameInfo`"),
        (key, _) if kind(FRAME, key).is_some() => {
            let warning = Diagnostic::warning(format!("a function has no `{key}`"));
            Some(warning.help(format!("did you mean `frameInfo.{path}`?")))
        }
        (key, _) => absent(FUNCTION, key, "a function"),
    }
}

pub fn absent_field(path: &str) -> Option<Diagnostic> {
    absent(STACK_OBJECT, split_path(path).0, "a stack object")
}

pub fn absent_attribute(name: &str) -> Option<Diagnostic> {
    absent(BLOCK, name, "a block")
}

fn absent(schema: Schema, key: &str, owner: &str) -> Option<Diagnostic> {
    let warning = || Diagnostic::warning(format!("{owner} has no `{key}`")).suggest(key, keys(schema));
    kind(schema, key).is_none().then(warning)
}

fn kind(schema: Schema, key: &str) -> Option<Kind> {
    schema.iter().find(|(_, keys)| keys.contains(&key)).map(|&(kind, _)| kind)
}

fn keys<'a>(schema: Schema) -> impl Iterator<Item = &'a str> {
    schema.iter().flat_map(|(_, keys)| keys.iter().copied())
}

fn entries(schema: Schema, map: &Property, path: Option<&str>) -> Checked {
    let (only, mut warnings) = (path.map(|path| split_path(path).0), Vec::new());
    if let Property::Map(entries) = map {
        for (key, value) in entries.iter().filter(|(key, _)| only.is_none_or(|only| only == key)) {
            warnings.extend(entry(schema, key, value)?);
        }
    }
    Ok(warnings)
}

fn entry(schema: Schema, key: &str, value: &Property) -> Checked {
    let Some(kind) = kind(schema, key) else {
        return Ok(vec![
            Diagnostic::warning(format!("llc will not read `{key}`")).suggest(key, keys(schema)),
        ]);
    };
    let text = value.as_str();
    let count = text.and_then(unsigned);
    let is_negative = text.and_then(|it| unsigned(it.strip_prefix('-')?)).is_some();
    let (fits, wanted) = match kind {
        Kind::Flag => (value.as_flag().is_some(), "`true` or `false`"),
        Kind::Count => (count.is_some(), "a number that is not negative"),
        Kind::Integer => (count.is_some() || is_negative || text == Some("<none>"), "a number"),
        Kind::Alignment => (count.is_some_and(|it| it.count_ones() <= 1), "a power of two"),
        Kind::PowerOfTwo => (count.is_some_and(u64::is_power_of_two), "a power of two"),
        Kind::Scalar => (text.is_some(), "a single value"),
        Kind::List => (matches!(value, Property::List(_)) || text == Some(""), "a list"),
        Kind::Map => (matches!(value, Property::Map(_)) || text == Some(""), "a map"),
        Kind::Mark => (text == Some(""), "without a value"),
        Kind::Any => (true, ""),
    };
    if fits { Ok(Vec::new()) } else { Err(Diagnostic::error(format!("`{key}` must be {wanted}"))) }
}

fn unsigned(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
}
