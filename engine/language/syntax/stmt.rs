//! Builds statements, queries and their clauses.

use super::ast::*;
use super::{Builder, Node, Parsed, Rule, child, children, find, first_child};

impl Builder<'_> {
    pub(super) fn block(&self, node: &Node) -> Parsed<Expr> {
        Ok(Expr { span: self.span(node), kind: ExprKind::Block(self.statements(node)?) })
    }

    pub(super) fn statements(&self, node: &Node) -> Parsed<Vec<Stmt>> {
        node.clone().into_inner().filter_map(|part| self.statement(&part).transpose()).collect()
    }

    fn statement(&self, node: &Node) -> Parsed<Option<Stmt>> {
        let body = || self.statements(&child(node, Rule::block));
        let keyword = || self.span(&first_child(node));
        Ok(Some(match node.as_rule() {
            Rule::assignment => self.assignment(node)?,
            Rule::binding => Stmt::Bind {
                mutable: find(node, Rule::k_var).is_some(),
                binder: self.binder(&child(node, Rule::binder)),
                ty: find(node, Rule::type_name).map(|ty| self.type_name(&ty)),
                value: self.expr(&child(node, Rule::expr))?,
            },
            Rule::for_loop => Stmt::For(self.query(&child(node, Rule::query))?, body()?),
            Rule::while_loop => Stmt::While(keyword(), self.clauses(&child(node, Rule::clauses))?, body()?),
            Rule::repeat_loop => Stmt::Repeat(keyword(), self.optional_expr(node)?, body()?),
            Rule::each => Stmt::Each(self.names(node, Rule::name), self.optional_expr(node)?),
            Rule::demand => Stmt::Demand {
                span: keyword(),
                at_end: find(node, Rule::k_ensure).is_some(),
                violation: match self.optional_expr(node)? {
                    Some(test) => {
                        vec![Clause::Expr(Expr { span: test.span, kind: ExprKind::Not(Box::new(test)) })]
                    }
                    None => self.clauses(&child(node, Rule::clauses))?,
                },
                message: self.text(&child(node, Rule::text))?,
            },
            Rule::jump => match first_child(node).as_rule() {
                Rule::k_break => Stmt::Break(keyword()),
                Rule::k_continue => Stmt::Continue(keyword()),
                _ => Stmt::Return(keyword(), self.optional_expr(node)?),
            },
            _ => return Ok(None),
        }))
    }

    fn assignment(&self, node: &Node) -> Parsed<Stmt> {
        let mut parts = node.clone().into_inner();
        let place = self.expr(&parts.next().expect("a statement starts with an expression"))?;
        let (Some(sign), Some(value)) = (parts.next(), parts.next()) else {
            return Ok(Stmt::Expr(place));
        };
        let operator =
            super::expr::operator(sign.as_str().trim_end_matches('=')).map(|(operator, _)| operator);
        Ok(Stmt::Assign { place, operator, value: self.expr(&value)? })
    }

    pub(super) fn binder(&self, node: &Node) -> Binder {
        match find(node, Rule::name) {
            Some(name) => Binder::Name(self.name(&name)),
            None => Binder::Tuple(
                self.span(node),
                children(node, Rule::binder).map(|part| self.binder(&part)).collect(),
            ),
        }
    }

    pub(super) fn query(&self, node: &Node) -> Parsed<Query> {
        let order = children(node, Rule::order_key)
            .map(|key| Ok((self.expr(&child(&key, Rule::expr))?, find(&key, Rule::k_descending).is_some())));
        Ok(Query {
            span: self.span(node),
            clauses: self.clauses(&child(node, Rule::clauses))?,
            order: order.collect::<Parsed<_>>()?,
        })
    }

    pub(super) fn clauses(&self, node: &Node) -> Parsed<Vec<Clause>> {
        let clause = |node: Node| {
            let value = self.expr(&child(&node, Rule::expr))?;
            Ok(match find(&node, Rule::binder).map(|binder| self.binder(&binder)) {
                None => Clause::Expr(value),
                Some(binder) if find(&node, Rule::k_some).is_some() => Clause::Some(binder, value),
                Some(binder) => Clause::Let(binder, value),
            })
        };
        children(node, Rule::clause).map(clause).collect()
    }
}
