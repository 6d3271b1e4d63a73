//! NumPy arrays inside a pickle.
//!
//! Python runs a pickle as a program. Here `machine` only records the calls that the pickle asks for, and
//! this module recognizes those that would have built an array. Nothing is ever called.

mod machine;

use std::io::BufRead;
use std::rc::Rc;

use ndarray::{Array, Dimension};

use self::machine::{Callee, Value};
use super::element::Element;
use super::raw::Header;
use crate::FileProblem;

/// A value's place in [`Pickle::values`]. Values point at each other this way, so that a deep or circular
/// pickle needs no recursion, and a repeated value no copy.
type Id = usize;

pub(crate) struct Pickle {
    values: Vec<Value>,
    pub root: Id,
}

/// An array that is not decoded yet. Drop the [`Pickle`] first, and decoding frees its bytes.
pub(crate) struct PickledArray {
    header: Header,
    data: Data,
}

enum Data {
    Bytes(Rc<Vec<u8>>),
    /// How Python 3 stores bytes under protocol 2: as text with one character for each byte.
    Latin1(Rc<Vec<u8>>),
}

impl Pickle {
    pub(crate) fn read(source: &mut dyn BufRead) -> Result<Self, FileProblem> {
        machine::record(source)
    }

    /// The items of a tuple or list of exactly `N`.
    pub(crate) fn items<const N: usize>(&self, id: Id) -> Option<[Id; N]> {
        self.sequence(id)?.try_into().ok()
    }

    pub(crate) fn array(&self, id: Id) -> Result<PickledArray, FileProblem> {
        self.recognize_array(id)
            .unwrap_or_else(|| Err(FileProblem::Contents("it is not a NumPy array".into())))
    }

    fn recognize_array(&self, id: Id) -> Option<Result<PickledArray, FileProblem>> {
        let (shape, dtype, column_major, data) = match self.values[id] {
            Value::Call { callee: Callee::Reconstruct, state, .. } => {
                let [_version, shape, dtype, column_major, data] = self.items(state?)?;
                (shape, dtype, self.integer(column_major)? != 0, data)
            }
            Value::Call { callee: Callee::FromBuffer, arguments, .. } => {
                let [data, dtype, shape, order] = self.items(arguments)?;
                (shape, dtype, self.text(order)? == "F", data)
            }
            _ => return None,
        };
        let lengths = self.sequence(shape)?.iter().map(|&len| usize::try_from(self.integer(len)?).ok());
        let header = Header::numpy(&self.descriptor(dtype)?, column_major, lengths.collect::<Option<_>>()?);
        let data = self.data(data);
        header.map(|header| Some(PickledArray { header, data: data? })).transpose()
    }

    fn descriptor(&self, id: Id) -> Option<String> {
        let Value::Call { callee: Callee::Dtype, arguments, state } = self.values[id] else { return None };
        let code = self.text(*self.sequence(arguments)?.first()?)?;
        let byte_order = self.text(*self.sequence(state?)?.get(1)?)?;
        Some(format!("{byte_order:.1}{code:.20}"))
    }

    fn data(&self, id: Id) -> Option<Data> {
        if let Value::Call { callee: Callee::Encode, arguments, .. } = self.values[id] {
            let [text, encoding] = self.items(arguments)?;
            return (self.text(encoding)? == "latin1").then_some(Data::Latin1(self.bytes(text)?.clone()));
        }
        self.bytes(id).cloned().map(Data::Bytes)
    }

    fn sequence(&self, id: Id) -> Option<&[Id]> {
        if let Value::Sequence(items) = &self.values[id] { Some(items) } else { None }
    }

    fn integer(&self, id: Id) -> Option<i64> {
        if let Value::Integer(value) = self.values[id] { Some(value) } else { None }
    }

    fn bytes(&self, id: Id) -> Option<&Rc<Vec<u8>>> {
        if let Value::Bytes(bytes) = &self.values[id] { Some(bytes) } else { None }
    }

    fn text(&self, id: Id) -> Option<&str> {
        str::from_utf8(self.bytes(id)?).ok()
    }
}

impl PickledArray {
    pub(crate) fn decode<T: Element, D: Dimension>(self) -> Result<Array<T, D>, FileProblem> {
        let bytes = match self.data {
            Data::Bytes(bytes) => bytes,
            Data::Latin1(text) => str::from_utf8(&text)
                .ok()
                .and_then(|text| text.chars().map(|character| u8::try_from(character).ok()).collect())
                .map(Rc::new)
                .ok_or_else(|| FileProblem::Malformed("its data is damaged".into()))?,
        };
        self.header.read(&mut &bytes[..])
    }
}
