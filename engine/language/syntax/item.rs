//! Builds the definitions at the top level of a file, and types.

use super::ast::*;
use super::encoded::Packed;
use super::{Builder, Node, Parsed, Rule, child, children, find, first_child};

impl Builder<'_> {
    pub(super) fn file(&self, node: Node) -> Parsed<File> {
        let mut file = File::default();
        for item in node.into_inner() {
            match item.as_rule() {
                Rule::import => file.imports.push(self.import(&item)?),
                Rule::routine => file.routines.push(self.routine(&item)?),
                Rule::global => file.globals.push(self.global(&item)?),
                Rule::pass => file.passes.push(Pass {
                    name: self.name(&child(&item, Rule::dashed_name)),
                    families: self.families(&item),
                    replaces: find(&item, Rule::replaces)
                        .map(|node| self.name(&child(&node, Rule::llvm_pass))),
                    body: self.statements(&child(&item, Rule::block))?,
                }),
                Rule::record => file.records.push(Record {
                    name: self.name(&child(&item, Rule::name)),
                    fields: self.parameters(&item)?,
                }),
                Rule::enumeration => {
                    let mut variants = self.names(&item, Rule::name);
                    file.enums.push(Enum { name: variants.remove(0), variants });
                }
                _ => {}
            }
        }
        Ok(file)
    }

    fn import(&self, node: &Node) -> Parsed<Import> {
        let text = child(node, Rule::text);
        let Expr { span, kind: ExprKind::Text(path) } = self.text(&text)? else {
            return Err(self.error(&text, "the path of an import must be a plain text"));
        };
        Ok(Import { path: Name { text: path.into(), span }, families: self.families(node) })
    }

    fn families(&self, node: &Node) -> Vec<Name> {
        find(node, Rule::families).map(|list| self.names(&list, Rule::dashed_name)).unwrap_or_default()
    }

    fn global(&self, node: &Node) -> Parsed<Global> {
        let kind = match child(node, Rule::global_kind).as_str() {
            "const" => GlobalKind::Const,
            "fact" => GlobalKind::Fact,
            "param" => GlobalKind::Param,
            "state" => GlobalKind::State,
            _ => GlobalKind::DebugState,
        };
        Ok(Global { kind, declaration: self.parameter(&child(node, Rule::parameter))? })
    }

    fn routine(&self, node: &Node) -> Parsed<Routine> {
        let kind = match child(node, Rule::routine_kind).as_str() {
            "fn" => RoutineKind::Fn,
            "action" => RoutineKind::Action,
            _ => RoutineKind::Rule,
        };
        let (parameters, result) = self.signature(node)?;
        let (mut conditions, mut body) = (None, None);
        for part in node.clone().into_inner() {
            match part.as_rule() {
                Rule::expr => body = Some(self.expr(&part)?),
                Rule::block => body = Some(self.block(&part)?),
                Rule::rule_body => {
                    conditions = Some(self.conditions(&part)?);
                    body = Some(self.block(&part)?);
                }
                _ => {}
            }
        }
        let (name, modifiers) = (self.name(&child(node, Rule::name)), self.names(node, Rule::modifier));
        let (has_do, conditions) = (conditions.is_some(), conditions.unwrap_or_default());
        let subject = match conditions.first() {
            Some(Clause::Expr(Expr { kind: ExprKind::Binary(Operator::Is, subject, _), .. })) => {
                subject.as_word().cloned()
            }
            _ => None,
        };
        let code = body.map(|body| Packed::Parsed(Box::new(Code { conditions, body })));
        Ok(Routine { kind, modifiers, name, parameters, result, has_do, subject, code })
    }

    /// A rule's `match x: PATTERN` is the clause `x is PATTERN`.
    fn conditions(&self, body: &Node) -> Parsed<Vec<Clause>> {
        let mut clauses = Vec::new();
        for part in body.clone().into_inner() {
            match part.as_rule() {
                Rule::conditions => clauses.extend(self.clauses(&part)?),
                Rule::matching => {
                    let subject = Box::new(self.expr(&child(&part, Rule::expr))?);
                    let pattern = Box::new(self.quote(&child(&part, Rule::quote))?);
                    let kind = ExprKind::Binary(Operator::Is, subject, pattern);
                    clauses.push(Clause::Expr(Expr { span: self.span(&part), kind }));
                }
                _ => {}
            }
        }
        Ok(clauses)
    }

    fn signature(&self, node: &Node) -> Parsed<(Vec<Parameter>, Option<TypeName>)> {
        let parameters = find(node, Rule::parameters).map(|list| self.parameters(&list)).transpose()?;
        Ok((parameters.unwrap_or_default(), find(node, Rule::type_name).map(|ty| self.type_name(&ty))))
    }

    fn parameters(&self, node: &Node) -> Parsed<Vec<Parameter>> {
        children(node, Rule::parameter).map(|parameter| self.parameter(&parameter)).collect()
    }

    fn parameter(&self, node: &Node) -> Parsed<Parameter> {
        Ok(Parameter {
            name: self.name(&child(node, Rule::name)),
            ty: self.type_name(&child(node, Rule::type_name)),
            default: self.optional_expr(node)?,
        })
    }

    pub(super) fn type_name(&self, node: &Node) -> TypeName {
        let inner = first_child(node);
        let arguments: Vec<_> = children(&inner, Rule::type_name).map(|ty| self.type_name(&ty)).collect();
        let named = |text: &str| Name { text: text.into(), span: self.span(node) };
        let name = match inner.as_rule() {
            Rule::list_type if arguments.len() == 1 => named("[]"),
            Rule::list_type => named("[:]"),
            Rule::tuple_type => named("()"),
            _ => self.name(&child(&inner, Rule::name)),
        };
        let ty = TypeName { name, arguments };
        match find(node, Rule::optional) {
            Some(_) => TypeName { name: named("?"), arguments: vec![ty] },
            None => ty,
        }
    }
}
