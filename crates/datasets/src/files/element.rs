//! The number types that files hold, and conversion between them.

use num_traits::NumCast;

/// A type that arrays can be read as and saved as: `bool`, `f32`, `f64` and the integers of 8 to 64 bits.
///
/// A file of another type is converted as it is read. Floats round; a value that does not fit, such as
/// 0.5 or 300 for `u8`, is an error.
pub trait Element: Codec {}

/// Out of users' reach, which seals [`Element`].
pub trait Codec: Copy + Default + 'static {
    const DTYPE: Dtype;

    /// `bytes` holds exactly one value.
    fn from_little_endian(bytes: &[u8]) -> Self;

    fn push_little_endian(self, bytes: &mut Vec<u8>);

    fn from_number(number: Number) -> Option<Self>;
}

/// Holds any element exactly.
#[derive(Clone, Copy)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    fn to_integer<T: NumCast>(self) -> Option<T> {
        match self {
            Self::Integer(value) => T::from(value),
            Self::Float(value) => T::from(value).filter(|_| value.fract() == 0.0),
        }
    }

    fn to_float<T: num_traits::Float>(self) -> Option<T> {
        match self {
            // An i128 converts in software, ten times as slowly.
            Self::Integer(value) => i64::try_from(value).map_or_else(|_| T::from(value as u64), T::from),
            Self::Float(value) => T::from(value).filter(|rounded| rounded.is_finite() == value.is_finite()),
        }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Integer(value) => write!(formatter, "{value}"),
            Self::Float(value) => write!(formatter, "{value:?}"),
        }
    }
}

macro_rules! dtypes {
    ($($variant:ident = $type:ty, $code:literal, $number:ident;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Dtype {
            $($variant),*
        }

        impl Dtype {
            const ALL: &[Self] = &[$(Self::$variant),*];

            /// NumPy's name for it, without the byte order.
            pub(crate) fn code(self) -> &'static str {
                match self { $(Self::$variant => $code),* }
            }

            pub(crate) fn size(self) -> usize {
                match self { $(Self::$variant => size_of::<$type>()),* }
            }

            /// Adds the values of this type in `little_endian` to `values`, or gives the index and the value
            /// of the first that does not fit.
            pub(crate) fn append<T: Codec>(self, little_endian: &[u8], values: &mut Vec<T>) -> Result<(), (usize, Number)> {
                match self {
                    _ if self == T::DTYPE => {
                        values.extend(little_endian.chunks_exact(size_of::<T>()).map(T::from_little_endian));
                        Ok(())
                    }
                    $(Self::$variant => {
                        let stored = little_endian.chunks_exact(size_of::<$type>()).map(<$type>::from_little_endian);
                        convert(stored.map(|value| Number::$number(value.into())), values)
                    })*
                }
            }
        }

        $(impl Element for $type {})*
    };
}

dtypes! {
    Bool = bool, "b1", Integer;
    U8 = u8, "u1", Integer;
    U16 = u16, "u2", Integer;
    U32 = u32, "u4", Integer;
    U64 = u64, "u8", Integer;
    I8 = i8, "i1", Integer;
    I16 = i16, "i2", Integer;
    I32 = i32, "i4", Integer;
    I64 = i64, "i8", Integer;
    F32 = f32, "f4", Float;
    F64 = f64, "f8", Float;
}

fn convert<T: Codec>(
    numbers: impl Iterator<Item = Number> + Clone,
    values: &mut Vec<T>,
) -> Result<(), (usize, Number)> {
    // Neither loop stops early, so that both vectorize.
    if numbers.clone().filter(|&number| T::from_number(number).is_none()).count() == 0 {
        values.extend(numbers.map(|number| T::from_number(number).unwrap_or_default()));
        return Ok(());
    }
    (values.len()..).zip(numbers).find(|&(_, number)| T::from_number(number).is_none()).map_or(Ok(()), Err)
}

impl Dtype {
    pub(crate) fn from_code(code: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|dtype| dtype.code() == code)
    }
}

macro_rules! codec {
    ($type:ty, $variant:ident, $convert:ident) => {
        impl Codec for $type {
            const DTYPE: Dtype = Dtype::$variant;

            #[inline]
            fn from_little_endian(bytes: &[u8]) -> Self {
                Self::from_le_bytes(bytes.try_into().expect("callers pass one value's bytes"))
            }

            #[inline]
            fn push_little_endian(self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn from_number(number: Number) -> Option<Self> {
                number.$convert()
            }
        }
    };
}

codec!(u8, U8, to_integer);
codec!(u16, U16, to_integer);
codec!(u32, U32, to_integer);
codec!(u64, U64, to_integer);
codec!(i8, I8, to_integer);
codec!(i16, I16, to_integer);
codec!(i32, I32, to_integer);
codec!(i64, I64, to_integer);
codec!(f32, F32, to_float);
codec!(f64, F64, to_float);

impl Codec for bool {
    const DTYPE: Dtype = Dtype::Bool;

    #[inline]
    fn from_little_endian(bytes: &[u8]) -> Self {
        bytes != [0]
    }

    fn push_little_endian(self, bytes: &mut Vec<u8>) {
        bytes.push(self.into());
    }

    fn from_number(number: Number) -> Option<Self> {
        number.to_integer::<u8>().filter(|&value| value <= 1).map(|value| value == 1)
    }
}
