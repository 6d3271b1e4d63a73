//! The opcodes of pickle protocols 2 to 5 that tuples and lists of NumPy arrays use.

use std::collections::HashMap;
use std::io::{BufRead, Read};
use std::rc::Rc;

use super::{Id, Pickle};
use crate::FileProblem;
use crate::files::input::{expect_end, read_fixed, read_promised};

/// A handful of arrays takes a few hundred opcodes, whatever their size.
const MAX_OPCODES: usize = 10_000;
const MAX_NAME_BYTES: u64 = 200;

mod opcode {
    pub const MARK: u8 = b'(';
    pub const EMPTY_TUPLE: u8 = b')';
    pub const STOP: u8 = b'.';
    pub const BINBYTES: u8 = b'B';
    pub const SHORT_BINBYTES: u8 = b'C';
    pub const BININT: u8 = b'J';
    pub const BININT1: u8 = b'K';
    pub const BININT2: u8 = b'M';
    pub const NONE: u8 = b'N';
    pub const REDUCE: u8 = b'R';
    pub const BINSTRING: u8 = b'T';
    pub const SHORT_BINSTRING: u8 = b'U';
    pub const BINUNICODE: u8 = b'X';
    pub const EMPTY_LIST: u8 = b']';
    pub const APPEND: u8 = b'a';
    pub const BUILD: u8 = b'b';
    pub const GLOBAL: u8 = b'c';
    pub const APPENDS: u8 = b'e';
    pub const BINGET: u8 = b'h';
    pub const LONG_BINGET: u8 = b'j';
    pub const BINPUT: u8 = b'q';
    pub const LONG_BINPUT: u8 = b'r';
    pub const TUPLE: u8 = b't';
    pub const PROTO: u8 = 0x80;
    pub const TUPLE1: u8 = 0x85;
    pub const TUPLE3: u8 = 0x87;
    pub const NEWTRUE: u8 = 0x88;
    pub const NEWFALSE: u8 = 0x89;
    pub const SHORT_BINUNICODE: u8 = 0x8c;
    pub const BINBYTES8: u8 = 0x8e;
    pub const STACK_GLOBAL: u8 = 0x93;
    pub const MEMOIZE: u8 = 0x94;
    pub const FRAME: u8 = 0x95;
    pub const BYTEARRAY8: u8 = 0x96;
}

pub(super) enum Value {
    None,
    /// Booleans too.
    Integer(i64),
    /// Text too, as UTF-8: Python 2 did not tell them apart.
    Bytes(Rc<Vec<u8>>),
    /// A tuple or a list.
    Sequence(Vec<Id>),
    Global(Callee),
    Call {
        callee: Callee,
        arguments: Id,
        state: Option<Id>,
    },
}

/// The only Python names that a pickle may mention.
#[derive(Clone, Copy)]
pub(super) enum Callee {
    Reconstruct,
    FromBuffer,
    Ndarray,
    Dtype,
    Encode,
}

impl Callee {
    fn named(module: &str, name: &str) -> Result<Self, FileProblem> {
        match (module, name) {
            ("numpy.core.multiarray" | "numpy._core.multiarray", "_reconstruct") => Ok(Self::Reconstruct),
            ("numpy.core.numeric" | "numpy._core.numeric", "_frombuffer") => Ok(Self::FromBuffer),
            ("numpy", "ndarray") => Ok(Self::Ndarray),
            ("numpy", "dtype") => Ok(Self::Dtype),
            ("_codecs", "encode") => Ok(Self::Encode),
            _ => Err(FileProblem::Contents(format!(
                "the pickle asks for {:?}, but only NumPy arrays are read and nothing is run",
                format!("{module:.100}.{name:.100}")
            ))),
        }
    }
}

pub(super) fn record(source: &mut dyn BufRead) -> Result<Pickle, FileProblem> {
    if !matches!(read_fixed(source)?, [opcode::PROTO, 2..=5]) {
        return Err(FileProblem::Malformed("it is not a pickle of protocol 2 to 5".into()));
    }
    let pickle = Pickle { values: Vec::new(), root: 0 };
    let mut machine = Machine { source, pickle, stack: Vec::new(), marks: Vec::new(), memo: HashMap::new() };
    for _ in 0..MAX_OPCODES {
        let [code] = read_fixed(machine.source)?;
        if code == opcode::STOP {
            expect_end(machine.source)?;
            return Ok(Pickle { root: machine.pop()?, ..machine.pickle });
        }
        machine.step(code)?;
    }
    Err(FileProblem::Contents(format!(
        "the pickle has over {MAX_OPCODES} opcodes, so it is not a few arrays"
    )))
}

struct Machine<'a> {
    source: &'a mut dyn BufRead,
    pickle: Pickle,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: HashMap<u64, Id>,
}

impl Machine<'_> {
    /// Runs the opcodes that make no new value, and hands the others to `make`.
    fn step(&mut self, code: u8) -> Result<(), FileProblem> {
        use opcode::*;
        match code {
            FRAME => _ = self.unsigned(8)?,
            MARK => self.marks.push(self.stack.len()),
            BINPUT | LONG_BINPUT | MEMOIZE => {
                let key = match code {
                    BINPUT => self.unsigned(1)?,
                    LONG_BINPUT => self.unsigned(4)?,
                    _ => self.memo.len() as u64,
                };
                self.memo.insert(key, self.top()?);
            }
            BINGET | LONG_BINGET => {
                let key = self.unsigned(if code == BINGET { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(&key).ok_or_else(damaged)?);
            }
            APPEND | APPENDS => {
                let items = if code == APPEND { self.pop_many(1)? } else { self.pop_to_mark()? };
                let Value::Sequence(list) = self.top_value()? else { return Err(damaged()) };
                list.extend(items);
            }
            BUILD => {
                let built = self.pop()?;
                let Value::Call { state, .. } = self.top_value()? else { return Err(damaged()) };
                *state = Some(built);
            }
            _ => {
                let value = self.make(code)?;
                self.stack.push(self.pickle.values.len());
                self.pickle.values.push(value);
            }
        }
        Ok(())
    }

    fn make(&mut self, code: u8) -> Result<Value, FileProblem> {
        use opcode::*;
        Ok(match code {
            NONE => Value::None,
            NEWFALSE => Value::Integer(0),
            NEWTRUE => Value::Integer(1),
            BININT1 => Value::Integer(self.unsigned(1)? as i64),
            BININT2 => Value::Integer(self.unsigned(2)? as i64),
            BININT => Value::Integer(i32::from_le_bytes(read_fixed(self.source)?).into()),
            SHORT_BINSTRING | SHORT_BINBYTES | SHORT_BINUNICODE => self.counted_bytes(1)?,
            BINSTRING | BINBYTES | BINUNICODE => self.counted_bytes(4)?,
            BINBYTES8 | BYTEARRAY8 => self.counted_bytes(8)?,
            EMPTY_TUPLE | EMPTY_LIST => Value::Sequence(Vec::new()),
            TUPLE1..=TUPLE3 => Value::Sequence(self.pop_many(usize::from(code - TUPLE1) + 1)?),
            TUPLE => Value::Sequence(self.pop_to_mark()?),
            GLOBAL => Value::Global(Callee::named(&self.line()?, &self.line()?)?),
            STACK_GLOBAL => {
                let (name, module) = (self.pop()?, self.pop()?);
                let (module, name) =
                    self.pickle.text(module).zip(self.pickle.text(name)).ok_or_else(damaged)?;
                Value::Global(Callee::named(module, name)?)
            }
            REDUCE => {
                let (arguments, global) = (self.pop()?, self.pop()?);
                let Value::Global(callee) = self.pickle.values[global] else { return Err(damaged()) };
                Value::Call { callee, arguments, state: None }
            }
            _ => {
                let cause = format!("the pickle holds more than tuples of NumPy arrays (opcode {code:#04x})");
                return Err(FileProblem::Contents(cause));
            }
        })
    }

    fn unsigned(&mut self, width: usize) -> Result<u64, FileProblem> {
        let mut bytes = [0; 8];
        self.source.read_exact(&mut bytes[..width])?;
        Ok(u64::from_le_bytes(bytes))
    }

    fn counted_bytes(&mut self, count_width: usize) -> Result<Value, FileProblem> {
        let len = self.unsigned(count_width)?;
        Ok(Value::Bytes(Rc::new(read_promised(self.source, len)?)))
    }

    fn line(&mut self) -> Result<String, FileProblem> {
        let mut line = Vec::new();
        (&mut *self.source).take(MAX_NAME_BYTES).read_until(b'\n', &mut line)?;
        let name = line.strip_suffix(b"\n").ok_or_else(damaged)?;
        Ok(String::from_utf8_lossy(name).into_owned())
    }

    fn top(&self) -> Result<Id, FileProblem> {
        self.stack.last().copied().ok_or_else(damaged)
    }

    fn top_value(&mut self) -> Result<&mut Value, FileProblem> {
        self.top().map(|top| &mut self.pickle.values[top])
    }

    fn pop(&mut self) -> Result<Id, FileProblem> {
        self.stack.pop().ok_or_else(damaged)
    }

    fn pop_many(&mut self, count: usize) -> Result<Vec<Id>, FileProblem> {
        let start = self.stack.len().checked_sub(count).ok_or_else(damaged)?;
        Ok(self.stack.split_off(start))
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Id>, FileProblem> {
        let count = self.marks.pop().and_then(|mark| self.stack.len().checked_sub(mark));
        self.pop_many(count.ok_or_else(damaged)?)
    }
}

fn damaged() -> FileProblem {
    FileProblem::Malformed("the pickle is damaged".into())
}
