//! Notes a name in quotation marks that a built-in can never find, since the call then just gives `none` or `false`.

use super::super::builtins::Builtin;
use super::super::syntax::ast::{Expr, ExprKind};
use super::Checker;
use crate::diagnostic::Diagnostic;
use crate::mir::schema;

impl Checker<'_> {
    /// The name is the last argument of each of these built-ins.
    pub(super) fn doubt_spelling(&mut self, builtin: &Builtin, last: &Expr) {
        let (ExprKind::Text(text), 0) = (&last.kind, last.span.file) else { return };
        let target = self.target;
        let warning = match builtin.signature.split_once(" -> ").unwrap_or_default().0 {
            "holds(path: text)" | "property(path: text)" | "property_paths(path: text)" => {
                schema::absent_property(text)
            }
            "property(s: slot, key: text)" => schema::absent_field(text),
            "attribute(b: block, name: text)" => schema::absent_attribute(text),
            "operand(i: instr, name: text)" if target.operand_names().all(|name| name != text) => {
                let warning =
                    Diagnostic::warning(format!("{} names no operand `{text}`", target.info().name));
                Some(warning.suggest(text, target.operand_names()))
            }
            "has_feature(signed: text)" if !text.starts_with(['+', '-']) => {
                let warning = Diagnostic::warning("a feature starts with `+` or `-`");
                Some(warning.help(format!("did you mean `+{text}`?")))
            }
            _ => None,
        };
        warning.into_iter().for_each(|warning| self.add_doubt(last.span, warning));
    }
}
