//! Checks the operators.

use super::super::program::Expr;
use super::super::syntax::ast::{self, ExprKind, Operator, Span};
use super::super::types::{Kind, Type};
use super::super::value::Value;
use super::expr::constant;
use super::{Checked, Checker, Typed};
use crate::target::LaneMask;

impl Checker<'_> {
    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: &ast::Expr,
        right: &ast::Expr,
        span: Span,
    ) -> Checked<Typed> {
        use Operator::*;
        let (operands, ty) = match (operator, &right.kind) {
            (In | NotIn, ExprKind::TargetName(kind, name)) if kind == "opcodes" => {
                let opcode = Box::new(self.expect(left, &Kind::Opcode.into())?);
                let test = Expr::HasOpcode(opcode, Box::new(self.opcode_set(name, right.span)?));
                return Ok((
                    if operator == In { test } else { Expr::Not(Box::new(test)) },
                    Kind::Bool.into(),
                ));
            }
            (And | Or, _) => ([self.condition(left)?, self.condition(right)?], Kind::Bool.into()),
            (Default, _) => {
                let ((value, ty), (fallback, other)) = (self.optional(left)?, self.expr(right)?);
                ([value, fallback], self.join(&ty, &other, right.span)?)
            }
            _ => {
                let ((left, left_type), (right, right_type)) = (self.expr(left)?, self.expr(right)?);
                if matches!(operator, Equal | NotEqual) {
                    self.doubt_comparison([&left, &right], span);
                }
                ([left, right], self.result(operator, &left_type, &right_type, span)?)
            }
        };
        Ok((Expr::Binary(operator, Box::new(operands), span), ty))
    }

    /// The type that an operator gives when it evaluates both of its operands.
    pub(super) fn result(&self, operator: Operator, left: &Type, right: &Type, span: Span) -> Checked<Type> {
        use Operator::*;
        let (joined, numbers) = (left.join(right), left.is_number() && right.is_number());
        let among = |kinds: &[Kind]| joined.clone().filter(|ty| kinds.contains(&ty.kind));
        let truth = |holds: bool| holds.then(|| Kind::Bool.into());
        let arithmetic = || numbers.then(|| joined.clone().unwrap_or(Kind::Float.into()));
        let result = match operator {
            Equal | NotEqual => truth(numbers || joined.is_some()),
            Less | LessOrEqual | Greater | GreaterOrEqual => truth(
                numbers || joined.as_ref().is_some_and(|ty| ty.is_ordered() && ty.kind != Kind::Optional),
            ),
            In | NotIn => truth(right.item().is_some() && right.parts[0].join(left).is_some()),
            Range => among(&[Kind::Int]).map(Type::list),
            BitOr | BitAnd => among(&[Kind::Int, Kind::Lanes, Kind::Set]),
            BitXor => among(&[Kind::Int, Kind::Lanes]),
            ShiftLeft | ShiftRight | Remainder => among(&[Kind::Int]),
            Add => arithmetic().or_else(|| among(&[Kind::Text, Kind::List])),
            Subtract => arithmetic().or_else(|| among(&[Kind::Lanes, Kind::Set])),
            Multiply | Divide => arithmetic(),
            Or | And | Is | Default => None,
        };
        result.ok_or_else(|| {
            let error = self.error(span, format!("this operator does not work on {left} and {right}"));
            super::advise_on_types(error, [left, right])
        })
    }

    pub(super) fn negate(&mut self, inner: &ast::Expr, span: Span) -> Checked<Typed> {
        match self.expr(inner)? {
            (value, ty) if let Some(number) = value.literal::<i64>() => {
                Ok(constant(number.wrapping_neg(), ty))
            }
            (value, ty) if let Some(number) = value.literal::<f64>() => Ok(constant(-number, ty)),
            (value, ty) if ty.is_number() => {
                Ok((Expr::Binary(Operator::Subtract, Box::new([Expr::of(0_i64), value]), span), ty))
            }
            (_, ty) => Err(self.mismatch(inner.span, "a number", &ty)),
        }
    }

    pub(super) fn invert(&mut self, inner: &ast::Expr, span: Span) -> Checked<Typed> {
        let (value, ty) = self.expr(inner)?;
        let ones = match ty.kind {
            Kind::Int => Value::from(-1_i64),
            Kind::Lanes => LaneMask::ALL.into(),
            _ => return Err(self.mismatch(inner.span, "int or lanes", &ty)),
        };
        Ok((Expr::Binary(Operator::BitXor, Box::new([value, Expr::of(ones)]), span), ty))
    }
}
