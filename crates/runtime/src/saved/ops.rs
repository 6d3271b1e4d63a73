//! Each op's form in a model file: its name, and then its settings in order.

use gradflow_graph::{
    Axes, BinaryOp, ConvInput, Direction, Indexing, Op, Padding, Permutation, Pooling, Reduction, Sliding,
    Span, Target, UnaryOp, Window,
};

use super::wire::{Parsed, Reader, Wire, put_blob, unknown};

/// Stores an enum by these names, which must never change. The match is exhaustive, so a new variant
/// does not compile until it has a line.
macro_rules! stored_by_name {
    ($enum:ident as $what:literal {
        $($name:literal => $variant:ident $(($($field:ident),*))? $({$($named:ident),*})?,)*
    } $(but $unstored:pat)?) => {
        impl Wire for $enum {
            fn put(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $(($($field),*))? $({$($named),*})? => {
                        put_blob($name, out);
                        $($($field.put(out);)*)?
                        $($($named.put(out);)*)?
                    })*
                    $($unstored => unreachable!("a model holds only what can be stored"),)?
                }
            }

            fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
                match reader.text()? {
                    $($name => {
                        $($(let $field = reader.take()?;)*)?
                        $($(let $named = reader.take()?;)*)?
                        Ok(Self::$variant $(($($field),*))? $({$($named),*})?)
                    })*
                    name => Err(unknown($what, name)),
                }
            }
        }

        $(pub(super) fn is_stored(value: &$enum) -> bool {
            !matches!(value, $unstored)
        })?
    };
}

stored_by_name! {
    Op as "op" {
        "constant" => Constant(value),
        "identity" => Identity,
        "stop_gradient" => StopGradient,
        "unary" => Unary(function),
        "binary" => Binary(function),
        "select" => Select,
        "cast" => Cast(dtype),
        "reduce" => Reduce(reduction, axes),
        "sum_like" => SumLike,
        "argmax" => ArgMax(axis),
        "cumsum" => CumSum(axis, direction),
        "softmax" => Softmax(axis),
        "log_softmax" => LogSoftmax(axis),
        "matmul" => MatMul,
        "conv" => Conv(sliding),
        "conv_gradient" => ConvGradient(of, sliding),
        "pool" => Pool(pooling, window),
        "unpool" => Unpool(pooling, window),
        "pad" => Pad { axis, before, after },
        "reshape" => Reshape(target),
        "broadcast" => Broadcast(target),
        "squeeze" => Squeeze(axes),
        "expand_dims" => ExpandDims(axis),
        "transpose" => Transpose(permutation),
        "slice" => Slice(span),
        "unslice" => Unslice(span),
        "concat" => Concat(axis),
        "part" => Part { axis, index },
        "gather" => Gather(axis, indexing),
        "scatter_add" => ScatterAdd(axis, indexing),
        "sum_duplicates" => SumDuplicates,
        "one_hot" => OneHot,
        "dims" => Dims,
        "count" => Count(axes),
        "same_shape" => SameShape,
        "assert" => Assert(message),
        "after" => After,
    } but Op::Placeholder
        | Op::Variable { .. }
        | Op::Random { .. }
        | Op::Rewritten
        | Op::IfTraining
        | Op::Assign(_)
        | Op::AssignRows
        | Op::Step
        | Op::Custom(_)
        | Op::Invalid(_)
}

stored_by_name! {
    Target as "target" { "sizes" => Sizes(sizes), "like" => Like, "computed" => Computed, }
}

stored_by_name! {
    Permutation as "permutation" { "last_two" => LastTwo, "order" => Order(order), }
}

stored_by_name! {
    Direction as "direction" { "forward" => Forward, "backward" => Backward, }
}

stored_by_name! {
    Indexing as "indexing" { "slices" => Slices, "elements" => Elements, }
}

macro_rules! stored_by_own_name {
    ($($enum:ident),*) => {$(
        impl Wire for $enum {
            fn put(&self, out: &mut Vec<u8>) {
                put_blob(self.name(), out);
            }

            fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
                reader.one_of("op", Self::ALL, Self::name)
            }
        }
    )*};
}

stored_by_own_name!(UnaryOp, BinaryOp, Reduction, ConvInput, Padding, Pooling);

impl Wire for Axes {
    fn put(&self, out: &mut Vec<u8>) {
        self.listed().map(<[_]>::to_vec).put(out);
    }

    fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
        Ok(reader.take::<Option<Vec<isize>>>()?.map_or((..).into(), |listed| listed[..].into()))
    }
}

macro_rules! stored_by_field {
    ($($struct:ident { $($field:ident),* })*) => {$(
        impl Wire for $struct {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }

            fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
                Ok(Self { $($field: reader.take()?),* })
            }
        }
    )*};
}

stored_by_field! {
    Span { axis, start, end }
    Sliding { stride, dilation, padding }
    Window { size, stride, padding }
}

impl Wire for [usize; 2] {
    fn put(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|side| side.put(out));
    }

    fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
        Ok([reader.take()?, reader.take()?])
    }
}
