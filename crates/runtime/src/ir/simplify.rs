//! Rewrites each value as it is added. Every rule keeps NaN and infinity where they were.

use std::sync::Arc;

use gradflow_kernels::{Axis, Binary, Flow, Pool, Reduction, Unary};
use smallvec::SmallVec;

use super::{Breaks, Id, Ir, Kind, MatMul, Pattern, Value};

impl Ir {
    /// A simpler equal of `value`. It may instead improve `value` in place.
    pub(super) fn simpler(&mut self, value: &mut Value) -> Option<Id> {
        if (value.kind.is_elementwise() || value.kind == Kind::Cast)
            && let Some(id) = self.before_broadcasting(value)
        {
            return Some(id);
        }
        let first = *value.inputs.first()?;
        let inner = self[first].inputs.first().copied();
        match (&value.kind, &self[first].kind) {
            (Kind::Unary(Unary::Neg), Kind::Unary(Unary::Neg)) => inner,
            (Kind::Binary(Binary::Gate) | Kind::Reduce(Reduction::Sum, _), Kind::Pool(pool))
                if pool.flow == Flow::Spread =>
            {
                self.before_unpooling(value, **pool)
            }
            (&Kind::Binary(op), _) => self.simpler_binary(op, value),
            (Kind::Select, _) => self.simpler_select([first, value.inputs[1], value.inputs[2]]),
            (&Kind::Reduce(Reduction::Sum, axis), Kind::Unary(Unary::Neg)) => {
                let sum = self.reduce(Reduction::Sum, inner?, axis);
                Some(self.unary(Unary::Neg, sum))
            }
            (&Kind::Reduce(how, _), &Kind::Reduce(first_how, _)) if how == first_how && value.len == 1 => {
                Some(self.reduce(how, inner?, Axis { outer: 1, size: self[inner?].len, inner: 1 }))
            }
            (Kind::Transpose { rows }, Kind::Transpose { rows: before }) if rows * before == value.len => {
                inner
            }
            (&Kind::Transpose { rows }, Kind::Expand(pattern))
                if Breaks::default().and_pattern(pattern)?.fit_rows_of(value.len / rows) =>
            {
                Some(self.expand(inner?, &pattern.reversed()))
            }
            (&Kind::MatMul(product), _) => self.simpler_product(product, value),
            _ => None,
        }
    }

    /// Does elementwise work on the small arrays, when all operands are broadcast alike.
    fn before_broadcasting(&mut self, value: &Value) -> Option<Id> {
        let patterns: SmallVec<[&Pattern; 3]> =
            value.inputs.iter().map(|&input| self.pattern(input)).collect::<Option<_>>()?;
        let pattern = *patterns.iter().max_by_key(|pattern| pattern.runs().len())?;
        if patterns.iter().any(|other| other.runs().len() > 1 && *other != pattern) {
            return None;
        }
        let pattern = pattern.clone();
        drop(patterns);
        let len = value.inputs.iter().map(|&input| self[self.source(input)].len).max()?;
        let stretch = |&input: &Id| {
            let source = self.source(input);
            if self[source].len == len {
                source
            } else {
                self.expand(source, &[(len, true)].into_iter().collect())
            }
        };
        let inputs: SmallVec<[Id; 3]> = value.inputs.iter().map(stretch).collect();
        let small = self.add(value.kind.clone(), &inputs, value.elem, len);
        Some(self.expand(small, &pattern))
    }

    /// Gates or sums a pool's gradient while it is still small.
    fn before_unpooling(&mut self, value: &Value, pool: Pool) -> Option<Id> {
        let spread = self[value.inputs[0]].clone();
        let (pooled, channels) = (spread.inputs[0], pool.windows.channels);
        match (&value.kind, &spread.inputs[1..]) {
            // Only each window's largest element gets anything, so only it needs asking.
            (Kind::Binary(_), &[guide]) if guide == value.inputs[1] => {
                let gather = Kind::Pool(Arc::new(Pool { flow: Flow::Gather, ..pool }));
                let largest = self.add(gather, &[guide, guide], value.elem, self[pooled].len);
                let gated = self.binary(Binary::Gate, pooled, largest);
                Some(self.add(spread.kind, &[gated, guide], value.elem, value.len))
            }
            (Kind::Reduce(_, Axis { outer: 1, inner, .. }), _) if *inner == channels => Some(self.reduce(
                Reduction::Sum,
                pooled,
                Axis::of(&[self[pooled].len / channels, channels], 0),
            )),
            _ => None,
        }
    }

    fn negated(&self, id: Id) -> Option<Id> {
        (self[id].kind == Kind::Unary(Unary::Neg)).then(|| self[id].inputs[0])
    }

    fn simpler_binary(&mut self, op: Binary, value: &mut Value) -> Option<Id> {
        let is_symmetric = matches!(
            op,
            Binary::Add | Binary::Mul | Binary::Max | Binary::Min | Binary::Equal | Binary::NotEqual
        );
        if is_symmetric {
            value
                .inputs
                .sort_by_key(|&input| (self.number(input).is_some(), self.negated(input).is_some(), input));
        }
        let (a, b) = (value.inputs[0], value.inputs[1]);
        Some(match (op, self.number(a), self.number(b)) {
            (Binary::Add | Binary::Sub, _, Some(0.0))
            | (Binary::Mul | Binary::Div | Binary::Pow, _, Some(1.0)) => a,
            (Binary::Mul, _, Some(-1.0)) => self.unary(Unary::Neg, a),
            (Binary::Mul, ..) if a == b => self.unary(Unary::Square, a),
            (Binary::MulOrZero, Some(0.0), _) => a,
            (Binary::MulOrZero, Some(_), _) => self.binary(Binary::Mul, a, b),
            (Binary::MulOrZero, _, Some(factor)) if factor.is_finite() => self.binary(Binary::Mul, a, b),
            (Binary::Pow, _, Some(exponent)) => self.whole_power(a, exponent)?,
            (Binary::Add, ..) => self.binary(Binary::Sub, a, self.negated(b)?),
            (Binary::Sub, ..) => self.binary(Binary::Add, a, self.negated(b)?),
            _ => return None,
        })
    }

    fn whole_power(&mut self, x: Id, exponent: f64) -> Option<Id> {
        let Value { elem, len, .. } = self[x];
        Some(match exponent {
            0.0 => self.filled(1.0, elem, len),
            1.0 => x,
            -8.0..0.0 if exponent.fract() == 0.0 => {
                let one = self.filled(1.0, elem, len);
                let inverse = self.binary(Binary::Div, one, x);
                self.whole_power(inverse, -exponent)?
            }
            2.0..=8.0 if exponent.fract() == 0.0 => {
                let half = self.whole_power(x, (exponent / 2.0).floor())?;
                let even = self.unary(Unary::Square, half);
                if exponent % 2.0 == 0.0 { even } else { self.binary(Binary::Mul, even, x) }
            }
            _ => return None,
        })
    }

    fn simpler_select(&mut self, [condition, if_true, if_false]: [Id; 3]) -> Option<Id> {
        match (self.number(condition), self.number(if_false).map(f64::to_bits)) {
            (Some(0.0), _) => Some(if_false),
            (Some(_), _) => Some(if_true),
            (None, Some(0)) => {
                let Value { kind, inputs, .. } = &self[condition];
                let tests_positive =
                    *kind == Kind::Binary(Binary::Less) && self.number(inputs[0]) == Some(0.0);
                Some(self.binary(Binary::Gate, if_true, if tests_positive { inputs[1] } else { condition }))
            }
            _ => None,
        }
    }

    /// Reads transposed factors where they lie, and turns products with a side of 1 into loops, which fuse.
    fn simpler_product(&mut self, mut product: MatMul, value: &mut Value) -> Option<Id> {
        let MatMul { batch, rows, depth, columns, .. } = product;
        for (side, sizes) in [[rows, depth], [depth, columns]].into_iter().enumerate() {
            let (factor, stored_columns) =
                (&self[value.inputs[side]], sizes[usize::from(!product.transposed[side])]);
            if factor.kind == (Kind::Transpose { rows: stored_columns }) && factor.len == sizes[0] * sizes[1]
            {
                (value.inputs[side], product.transposed[side]) =
                    (factor.inputs[0], !product.transposed[side]);
            }
        }
        value.kind = Kind::MatMul(product);

        let (left, right) = (value.inputs[0], value.inputs[1]);
        let mut spread = |x: Id, dims: [(usize, bool); 2]| self.expand(x, &dims.into_iter().collect());
        let (left, right, axis) = match (batch, rows, depth, columns, product.transposed) {
            (1, _, 1, _, _) => (
                spread(left, [(rows, false), (columns, true)]),
                spread(right, [(rows, true), (columns, false)]),
                Axis::of(&[value.len, 1], 1),
            ),
            (1, _, _, 1, [false, _]) | (1, 1, _, 1, _) => {
                (left, spread(right, [(rows, true), (depth, false)]), Axis::of(&[rows, depth], 1))
            }
            (1, _, _, 1, [true, _]) => {
                (left, spread(right, [(depth, false), (rows, true)]), Axis::of(&[depth, rows], 0))
            }
            (1, 1, _, _, [_, true]) => {
                (spread(left, [(columns, true), (depth, false)]), right, Axis::of(&[columns, depth], 1))
            }
            _ => return None,
        };
        let terms = self.binary(Binary::Mul, left, right);
        Some(self.reduce(Reduction::Sum, terms, axis))
    }
}
