//! Elementwise ops that ONNX has, for the dtypes that runtimes have them in.

use gradflow_graph::{BinaryOp, DType, UnaryOp};

use super::{Step, Translated};
use crate::proto::{Attribute, DataType};
use crate::value::{Value, common_order};

impl Step<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, x: &Value) -> Translated<Option<Value>> {
        let name = match (op, x.dtype) {
            (UnaryOp::Softplus, DType::F32) => return self.softplus(x).map(Some),
            (UnaryOp::Neg, _) => "Neg",
            (UnaryOp::Abs, _) => "Abs",
            (UnaryOp::Relu, DType::F32 | DType::F64) => "Relu",
            (UnaryOp::Floor, _) => "Floor",
            (UnaryOp::Sqrt, _) => "Sqrt",
            (UnaryOp::Exp, _) => "Exp",
            (UnaryOp::Log, _) => "Log",
            (UnaryOp::Sin, _) => "Sin",
            (UnaryOp::Cos, _) => "Cos",
            (UnaryOp::Tanh, _) => "Tanh",
            (UnaryOp::Sigmoid, _) => "Sigmoid",
            (UnaryOp::Erf, DType::F32) => "Erf",
            _ => return Ok(None),
        };
        Ok(Some(self.each(name, &[x], &[])))
    }

    /// Some runtimes overflow on a large x, whose softplus is x.
    fn softplus(&mut self, x: &Value) -> Translated {
        let capped = self.expand(std::slice::from_ref(x), |_, x| Ok(x[0].minimum(30)))?;
        let soft = self.each("Softplus", &[&capped], &[]);
        Ok(self.each("Max", &[x, &soft], &[]))
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Option<Value> {
        let is_bool = left.dtype == DType::Bool;
        let name = match op {
            BinaryOp::Add => {
                let biased = self.biased_conv(left, right).or_else(|| self.biased_conv(right, left));
                return Some(biased.unwrap_or_else(|| self.each("Add", &[left, right], &[])));
            }
            BinaryOp::NotEqual => {
                let equal = self.each("Equal", &[left, right], &[]);
                return Some(self.each("Not", &[&equal], &[]));
            }
            // Runtimes fold an added constant into the layer before it, but not a subtracted one.
            BinaryOp::Sub if left.dtype.is_float() && right.constant_len().is_some() => return None,
            BinaryOp::Sub => "Sub",
            BinaryOp::Mul => "Mul",
            BinaryOp::Div => "Div",
            BinaryOp::Pow => "Pow",
            BinaryOp::Maximum if is_bool => "Or",
            BinaryOp::Minimum if is_bool => "And",
            BinaryOp::Maximum => "Max",
            BinaryOp::Minimum => "Min",
            BinaryOp::Equal => "Equal",
            BinaryOp::Less if !is_bool => "Less",
            BinaryOp::LessEqual if !is_bool => "LessOrEqual",
            _ => return None,
        };
        Some(self.each(name, &[left, right], &[]))
    }

    pub(super) fn cast(&mut self, x: &Value) -> Translated {
        let cast = self.each("Cast", &[x], &[Attribute::of_int("to", DataType::from(self.dtype) as i64)]);
        let (least, most) = match self.dtype {
            DType::I32 if x.dtype.is_float() => (i32::MIN.into(), i32::MAX.into()),
            DType::I64 if x.dtype.is_float() => (i64::MIN, i64::MAX),
            _ => return Ok(cast),
        };
        // ONNX leaves undefined what gradflow saturates, and NaN, which gradflow makes 0.
        self.expand(&[x.clone(), cast], |_, operands| {
            let (x, cast, edge) = (operands[0], operands[1], least as f64);
            let saturated = x.less(-edge).select(x.greater(edge).select(cast, least), most);
            Ok(x.equal(x).select(saturated, 0))
        })
    }

    /// An op that broadcasts, in whichever order of axes moves the least.
    pub(super) fn each(&mut self, op: &'static str, operands: &[&Value], attributes: &[Attribute]) -> Value {
        let operands: Vec<Value> = operands.iter().map(|x| x.with_rank(self.sizes.len())).collect();
        let order = common_order(&operands, None);
        let (mut wires, mut longest) = (Vec::new(), 0);
        for operand in &operands {
            let implied = order.iter().take_while(|axis| !operand.order.contains(axis)).count();
            wires.push(operand.arranged(self.writer, &order[implied..]));
            longest = longest.max(order.len() - implied);
        }
        let wire = self.writer.node(op, &wires, attributes);
        self.result(wire, order[order.len() - longest..].into())
    }
}
