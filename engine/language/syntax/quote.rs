//! Builds quoted instructions. Whether a quote is a pattern or a template is settled by the checker.

use super::ast::*;
use super::{Builder, Node, Parsed, Rule, children, find, first_child};

impl Builder<'_> {
    pub(super) fn quote(&self, node: &Node) -> Parsed<Expr> {
        let lines = children(node, Rule::line).map(|line| self.line(&line)).collect::<Parsed<_>>()?;
        Ok(Expr { span: self.span(node), kind: ExprKind::Quote(lines) })
    }

    fn line(&self, node: &Node) -> Parsed<Line> {
        let terms = |parent: Option<Node>| -> Parsed<Vec<Term>> {
            parent.iter().flat_map(|list| children(list, Rule::term)).map(|term| self.term(&term)).collect()
        };
        // The opcode is the last term before any `|`.
        let (mut opcodes, mut results) = (terms(Some(node.clone()))?, terms(find(node, Rule::results))?);
        if let Some(opcode) = results.pop() {
            results.insert(0, std::mem::replace(&mut opcodes[0], opcode));
        }
        let (inputs, memory) = (terms(find(node, Rule::inputs))?, terms(find(node, Rule::memory))?.pop());
        Ok(Line { span: self.span(node), results, opcodes, inputs, memory })
    }

    fn term(&self, node: &Node) -> Parsed<Term> {
        let mut term = Term {
            span: self.span(node),
            flags: Vec::new(),
            atom: None,
            path: Vec::new(),
            kind: None,
            spread: false,
        };
        for part in node.clone().into_inner() {
            let atom = match part.as_rule() {
                Rule::flag => {
                    term.flags.push(self.name(&part));
                    continue;
                }
                Rule::kind => {
                    term.kind = Some(self.name(&part));
                    continue;
                }
                Rule::spread => {
                    term.spread = true;
                    continue;
                }
                Rule::splice => Atom { spliced: true, expr: self.primary(&first_child(&part))? },
                _ => Atom { spliced: false, expr: self.primary(&part)? },
            };
            match term.atom {
                None => term.atom = Some(atom),
                Some(_) => term.path.push(atom),
            }
        }
        Ok(term)
    }
}
