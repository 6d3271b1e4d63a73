//! How ops, and the numbers, text, lists and tensors in them, are laid out in a model file.
//!
//! Reading trusts no count: memory is taken only for bytes that are really there.

mod derive;

pub(crate) use derive::{named_enum, tagged_enum, wire_by_field};
use gradflow_tensor::{DType, Shape, Tensor, element_count, with_dtype};

/// Why bytes are not the value that was asked for.
#[derive(Debug)]
pub enum WireError {
    Unknown { what: &'static str, name: String },
    Malformed(String),
}

pub(crate) type Parsed<T> = Result<T, WireError>;

fn malformed(cause: impl ToString) -> WireError {
    WireError::Malformed(cause.to_string())
}

pub(crate) fn unknown(what: &'static str, name: &str) -> WireError {
    const SHOWN: usize = 64;
    WireError::Unknown { what, name: name.chars().take(SHOWN).collect() }
}

/// The bytes that are not read yet.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, count: usize) -> Parsed<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| malformed("a field runs past the end"))
    }

    pub fn take<T: Wire>(&mut self) -> Parsed<T> {
        T::take(self)
    }

    pub fn blob(&mut self) -> Parsed<&'a [u8]> {
        self.take().and_then(|count| self.bytes(count))
    }

    pub fn text(&mut self) -> Parsed<&'a str> {
        str::from_utf8(self.blob()?).map_err(|_| malformed("a name or message is not UTF-8"))
    }

    /// The one of `all` whose name comes next.
    pub(crate) fn one_of<T: Copy, Name: AsRef<str>>(
        &mut self,
        what: &'static str,
        all: &[T],
        name_of: impl Fn(T) -> Name,
    ) -> Parsed<T> {
        let name = self.text()?;
        all.iter().copied().find(|&one| name_of(one).as_ref() == name).ok_or_else(|| unknown(what, name))
    }
}

pub fn put_blob(bytes: impl AsRef<[u8]>, out: &mut Vec<u8>) {
    bytes.as_ref().len().put(out);
    out.extend_from_slice(bytes.as_ref());
}

/// A value with a form in the file. That form is never empty, so a list cannot outgrow its bytes.
pub trait Wire: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(reader: &mut Reader<'_>) -> Parsed<Self>;
}

macro_rules! little_endian {
    ($($number:ty),*) => {$(
        impl Wire for $number {
            #[inline]
            fn put(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
                let mut bytes = [0; size_of::<Self>()];
                bytes.copy_from_slice(reader.bytes(size_of::<Self>())?);
                Ok(Self::from_le_bytes(bytes))
            }
        }
    )*};
}

little_endian!(u8, u32, u64, i32, i64, f32, f64);

macro_rules! widened {
    ($($native:ty as $wide:ty),*) => {$(
        impl Wire for $native {
            fn put(&self, out: &mut Vec<u8>) {
                (*self as $wide).put(out);
            }

            fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
                let wide: $wide = reader.take()?;
                wide.try_into().map_err(|_| malformed(format!("{wide} is too large for this machine")))
            }
        }
    )*};
}

widened!(usize as u64, isize as i64);

impl Wire for bool {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
        reader.take::<u8>()?.try_into().map_err(|_| malformed("a bool is neither 0 nor 1"))
    }
}

impl Wire for String {
    fn put(&self, out: &mut Vec<u8>) {
        put_blob(self, out);
    }

    fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
        reader.text().map(Self::from)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }

    fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
        reader.take::<bool>()?.then(|| reader.take()).transpose()
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.len().put(out);
        self.iter().for_each(|item| item.put(out));
    }

    fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
        let mut items = Self::new();
        for _ in 0..reader.take::<usize>()? {
            items.push(reader.take()?);
        }
        Ok(items)
    }
}

impl Wire for [usize; 2] {
    fn put(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|side| side.put(out));
    }

    fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
        Ok([reader.take()?, reader.take()?])
    }
}

impl Wire for DType {
    fn put(&self, out: &mut Vec<u8>) {
        self.to_string().put(out);
    }

    fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
        reader
            .one_of("dtype", &[Self::F32, Self::F64, Self::I32, Self::I64, Self::Bool], |one| one.to_string())
    }
}

impl Wire for Shape {
    fn put(&self, out: &mut Vec<u8>) {
        self.dims().map(<[_]>::to_vec).put(out);
    }

    fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
        Ok(reader.take::<Option<Vec<Option<usize>>>>()?.map_or_else(Self::unknown, Self::from_iter))
    }
}

impl Wire for Tensor {
    fn put(&self, out: &mut Vec<u8>) {
        self.dtype().put(out);
        self.dims().to_vec().put(out);
        with_dtype!(self.dtype(), T => {
            let elements = self.as_slice::<T>().expect("a tensor holds its own dtype");
            out.reserve(size_of_val(elements));
            elements.iter().for_each(|element| element.put(out));
        });
    }

    fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
        let (dtype, dims): (DType, Vec<usize>) = (reader.take()?, reader.take()?);
        let count = element_count(&dims).unwrap_or(usize::MAX);
        with_dtype!(dtype, T => {
            let mut stored = Reader(reader.bytes(count.saturating_mul(size_of::<T>()))?);
            let mut elements = vec![T::default(); count];
            for element in &mut elements {
                *element = stored.take()?;
            }
            Self::new(&dims, elements).map_err(malformed)
        })
    }
}
