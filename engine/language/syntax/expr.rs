//! Builds expressions.

use std::iter::Peekable;

use pest::iterators::Pairs;

use super::ast::*;
use super::{Builder, Node, Parsed, Rule, child, children, find, first_child};
use crate::limits::EXPRESSION_PARTS;

/// How tightly `not`, and the other prefixes, bind.
const NOT: u8 = 3;
const SIGN: u8 = 13;

/// The operator with this spelling, and how tightly it binds.
pub(super) fn operator(text: &str) -> Option<(Operator, u8)> {
    use Operator::*;
    Some(match text {
        "or" => (Or, 1),
        "and" => (And, 2),
        "==" => (Equal, 4),
        "!=" => (NotEqual, 4),
        "<" => (Less, 4),
        "<=" => (LessOrEqual, 4),
        ">" => (Greater, 4),
        ">=" => (GreaterOrEqual, 4),
        "in" => (In, 4),
        "not in" => (NotIn, 4),
        "is" => (Is, 4),
        "??" => (Default, 5),
        ".." => (Range, 6),
        "|" => (BitOr, 7),
        "^" => (BitXor, 8),
        "&" => (BitAnd, 9),
        "<<" => (ShiftLeft, 10),
        ">>" => (ShiftRight, 10),
        "+" => (Add, 11),
        "-" => (Subtract, 11),
        "*" => (Multiply, 12),
        "/" => (Divide, 12),
        "%" => (Remainder, 12),
        _ => return None,
    })
}

type Parts<'s> = Peekable<Pairs<'s, Rule>>;

impl Builder<'_> {
    pub(super) fn expr(&self, node: &Node) -> Parsed<Expr> {
        let parts = node.clone().into_inner();
        let outer = self.open_parts.replace(self.open_parts.get() + parts.len());
        let most = EXPRESSION_PARTS.get();
        if self.open_parts.get() > most {
            let message = format!("an expression and those around it may have at most {most} parts");
            return Err(self.error(node, message).help(EXPRESSION_PARTS.advice()));
        }
        let expr = self.binary(&mut parts.peekable(), 0);
        self.open_parts.set(outer);
        expr
    }

    pub(super) fn optional_expr(&self, parent: &Node) -> Parsed<Option<Expr>> {
        find(parent, Rule::expr).map(|expr| self.expr(&expr)).transpose()
    }

    fn exprs(&self, parent: &Node) -> Parsed<Vec<Expr>> {
        children(parent, Rule::expr).map(|expr| self.expr(&expr)).collect()
    }

    /// Reads operands joined by operators that bind more tightly than `floor`.
    fn binary(&self, parts: &mut Parts, floor: u8) -> Parsed<Expr> {
        let mut left = self.unary(parts)?;
        while let Some((operator, strength)) = parts.peek().and_then(|part| operator(part.as_str())) {
            if strength <= floor {
                break;
            }
            parts.next();
            let right = self.binary(parts, strength)?;
            let span = left.span.to(right.span);
            left = Expr { span, kind: ExprKind::Binary(operator, Box::new(left), Box::new(right)) };
        }
        Ok(left)
    }

    fn unary(&self, parts: &mut Parts) -> Parsed<Expr> {
        let node = parts.next().expect("an operator is followed by an operand");
        if node.as_rule() == Rule::prefix {
            let inner = Box::new(self.binary(parts, if node.as_str() == "not" { NOT } else { SIGN })?);
            let span = self.span(&node).to(inner.span);
            let kind = match node.as_str() {
                "not" => ExprKind::Not(inner),
                "-" => ExprKind::Negate(inner),
                _ => ExprKind::Invert(inner),
            };
            return Ok(Expr { span, kind });
        }
        let mut expr = self.primary(&node)?;
        while let Some(suffix) = parts.next_if(|part| !matches!(part.as_rule(), Rule::infix | Rule::minus)) {
            let span = expr.span.to(self.span(&suffix));
            let kind = match suffix.as_rule() {
                Rule::arguments => ExprKind::Call(self.name(&node), self.arguments(&suffix)?),
                Rule::field => ExprKind::Field(Box::new(expr), self.name(&first_child(&suffix))),
                Rule::index => ExprKind::Index(Box::new(expr), Box::new(self.expr(&first_child(&suffix))?)),
                _ => ExprKind::Unwrap(Box::new(expr)),
            };
            expr = Expr { span, kind };
        }
        Ok(expr)
    }

    pub(super) fn primary(&self, node: &Node) -> Parsed<Expr> {
        let text = node.as_str();
        let kind = match node.as_rule() {
            Rule::text => return self.text(node),
            Rule::quote => return self.quote(node),
            Rule::name | Rule::position => ExprKind::Name(text.into()),
            Rule::number | Rule::signed => self.number(node)?,
            Rule::register => ExprKind::Register(text[1..].to_owned()),
            Rule::target_name => {
                let (kind, name) = text[1..].split_once('.').expect("the grammar demands a dot");
                ExprKind::TargetName(kind.to_owned(), name.to_owned())
            }
            Rule::constant => match text {
                "none" => ExprKind::None,
                "whole" => ExprKind::Whole,
                _ => ExprKind::Bool(text == "true"),
            },
            Rule::parentheses => match <[Expr; 1]>::try_from(self.exprs(node)?) {
                Ok([inner]) => inner.kind,
                Err(parts) => ExprKind::Tuple(parts),
            },
            Rule::brackets => self.brackets(node)?,
            Rule::conditional => self.conditional(node)?,
            Rule::cases => {
                let arms = children(node, Rule::arm).map(|arm| self.arm(&arm)).collect::<Parsed<_>>()?;
                ExprKind::Case(Box::new(self.expr(&child(node, Rule::expr))?), arms)
            }
            Rule::quantifier => {
                let clauses = self.clauses(&child(node, Rule::clauses))?;
                match self.optional_expr(node)? {
                    Some(test) => ExprKind::All(clauses, Box::new(test)),
                    None => ExprKind::Any(clauses),
                }
            }
            Rule::closure => {
                let [seeds, step] = self.exprs(node)?.try_into().expect("the grammar demands two");
                ExprKind::Closure(self.binder(&child(node, Rule::binder)), Box::new(seeds), Box::new(step))
            }
            other => unreachable!("{other:?} is not an operand"),
        };
        Ok(Expr { span: self.span(node), kind })
    }

    fn number(&self, node: &Node) -> Parsed<ExprKind> {
        let text = node.as_str().replace('_', "");
        let number = match text.split_once("0x") {
            // Hexadecimal gives a bit pattern, so it may set the sign bit.
            Some(("", digits)) => u64::from_str_radix(digits, 16).ok().map(|bits| ExprKind::Int(bits as i64)),
            Some(("-", digits)) => i64::from_str_radix(&format!("-{digits}"), 16).ok().map(ExprKind::Int),
            Some(_) => None,
            None if text.contains('.') => text.parse().ok().map(ExprKind::Float),
            None => text.parse().ok().map(ExprKind::Int),
        };
        number.ok_or_else(|| self.error(node, format!("`{}` is not a 64-bit number", node.as_str())))
    }

    pub(super) fn text(&self, node: &Node) -> Parsed<Expr> {
        let span = self.span(node);
        let (mut pieces, mut plain) = (Vec::new(), String::new());
        for part in node.clone().into_inner() {
            match (part.as_rule(), part.as_str()) {
                (Rule::characters, characters) => plain.push_str(characters),
                (Rule::escape, "\\n") => plain.push('\n'),
                (Rule::escape, escape) => plain.push_str(&escape[1..]),
                _ => pieces.extend([
                    Expr { span, kind: ExprKind::Text(std::mem::take(&mut plain)) },
                    self.expr(&part)?,
                ]),
            }
        }
        let last = Expr { span, kind: ExprKind::Text(plain) };
        if pieces.is_empty() {
            return Ok(last);
        }
        pieces.push(last);
        Ok(Expr { span, kind: ExprKind::Format(pieces) })
    }

    /// `f(x for ...)` is short for `f([x for ...])`.
    fn arguments(&self, node: &Node) -> Parsed<Vec<(Option<Name>, Expr)>> {
        let argument = |node: Node| {
            Ok((find(&node, Rule::name).map(|name| self.name(&name)), self.expr(&child(&node, Rule::expr))?))
        };
        let mut arguments = children(node, Rule::argument).map(argument).collect::<Parsed<Vec<_>>>()?;
        if let Some(query) = find(node, Rule::query) {
            let (label, item) = arguments.remove(0);
            let kind = ExprKind::Collect { item: Box::new(item), value: None, query: self.query(&query)? };
            arguments.push((label, Expr { span: self.span(node), kind }));
        }
        Ok(arguments)
    }

    fn brackets(&self, node: &Node) -> Parsed<ExprKind> {
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        for entry in children(node, Rule::entry) {
            match <[Expr; 2]>::try_from(self.exprs(&entry)?) {
                Ok([key, value]) => entries.push((key, value)),
                Err(item) => items.extend(item),
            }
            if !items.is_empty() && !entries.is_empty() {
                return Err(self.error(&entry, "either every entry has a key, or none has"));
            }
        }
        Ok(match find(node, Rule::query) {
            Some(query) => {
                let (item, value) = match entries.pop() {
                    Some((key, value)) => (key, Some(Box::new(value))),
                    None => (items.remove(0), None),
                };
                ExprKind::Collect { item: Box::new(item), value, query: self.query(&query)? }
            }
            None if entries.is_empty() && find(node, Rule::empty_map).is_none() => ExprKind::List(items),
            None => ExprKind::Map(entries),
        })
    }

    fn conditional(&self, node: &Node) -> Parsed<ExprKind> {
        let branches = children(node, Rule::branch).map(|branch| {
            Ok((self.clauses(&child(&branch, Rule::clauses))?, self.block(&child(&branch, Rule::block))?))
        });
        let otherwise = find(node, Rule::block).map(|block| self.block(&block)).transpose()?;
        Ok(ExprKind::If(branches.collect::<Parsed<_>>()?, otherwise.map(Box::new)))
    }

    fn arm(&self, node: &Node) -> Parsed<Arm> {
        let body = first_child(&child(node, Rule::arm_body));
        Ok(Arm {
            alternatives: self.exprs(node)?,
            guard: find(node, Rule::clauses)
                .map(|guard| self.clauses(&guard))
                .transpose()?
                .unwrap_or_default(),
            body: if body.as_rule() == Rule::block { self.block(&body)? } else { self.expr(&body)? },
        })
    }
}
