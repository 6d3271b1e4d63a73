//! Printing in nested brackets with aligned columns; the middle of a large tensor is left out.

use std::fmt::{self, Formatter, Write};

use crate::Tensor;
use crate::tensor::Data;

const PRINTED_IN_FULL: usize = 1000;
const EDGE: usize = 3;

fn float<T: Copy + Into<f64> + fmt::Display + fmt::LowerExp>(value: T, precision: Option<usize>) -> String {
    let size = value.into().abs();
    match precision {
        Some(precision) => format!("{value:.precision$}"),
        None if size != 0.0 && size.is_finite() && !(1e-4..1e16).contains(&size) => format!("{value:e}"),
        None => value.to_string(),
    }
}

struct Printer<'a> {
    tensor: &'a Tensor,
    precision: Option<usize>,
    width: usize,
    widest: usize,
}

impl Printer<'_> {
    fn cell(&self, index: usize) -> String {
        match self.tensor.data() {
            Data::F32(elements) => float(elements[index], self.precision),
            Data::F64(elements) => float(elements[index], self.precision),
            Data::I32(elements) => elements[index].to_string(),
            Data::I64(elements) => elements[index].to_string(),
            Data::Bool(elements) => elements[index].to_string(),
        }
    }

    fn block(&mut self, out: &mut dyn Write, axis: usize, start: usize) -> fmt::Result {
        let dims = self.tensor.dims();
        let Some((&size, inner)) = dims[axis..].split_first() else {
            let cell = self.cell(start);
            self.widest = self.widest.max(cell.len());
            return write!(out, "{cell:>0$}", self.width);
        };
        let separator = match inner.len() {
            0 => ", ".into(),
            depth => format!(",{}{}", "\n".repeat(depth.min(2)), " ".repeat(axis + 1)),
        };
        let elided = self.tensor.len() > PRINTED_IN_FULL && size > 2 * EDGE;
        let head = if elided { EDGE } else { size };
        out.write_char('[')?;
        for index in (0..head).chain(head.max(size.saturating_sub(EDGE))..size) {
            if index > 0 {
                out.write_str(&separator)?;
            }
            if elided && index == size - EDGE {
                write!(out, "...{separator}")?;
            }
            self.block(out, axis + 1, start + index * inner.iter().product::<usize>())?;
        }
        out.write_char(']')
    }
}

/// A precision, as in `{:.3}`, applies to every element.
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("[]");
        }
        let mut printer =
            Printer { tensor: self, precision: f.precision(), width: f.width().unwrap_or(0), widest: 0 };
        if self.dims().len() > 1 {
            printer.block(&mut String::new(), 0, 0)?;
            printer.width = printer.width.max(printer.widest);
        }
        printer.block(f, 0, 0)
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let gap = if self.dims().len() > 1 { '\n' } else { ' ' };
        write!(f, "{} {}{gap}", self.dtype(), self.shape())?;
        fmt::Display::fmt(self, f)
    }
}
