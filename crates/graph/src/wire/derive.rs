//! Declares a type and its form in a model file at once, so that the two cannot drift apart.

/// An enum with no fields, stored as its variant's name.
macro_rules! named_enum {
    ($(#[$doc:meta])* $enum:ident { $($variant:ident $name:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $enum {
            $(#[doc = concat!("`", $name, "`")] $variant),*
        }

        impl $enum {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in messages and files.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }
        }

        impl $crate::wire::Wire for $enum {
            fn put(&self, out: &mut Vec<u8>) {
                $crate::wire::put_blob(self.name(), out);
            }

            fn take(reader: &mut $crate::wire::Reader<'_>) -> $crate::wire::Parsed<Self> {
                reader.one_of("op", Self::ALL, Self::name)
            }
        }
    };
}

/// An enum whose variants are each stored as a tag and then their fields. `$what` names the enum in errors.
macro_rules! tagged_enum {
    ($(#[$attribute:meta])* $enum:ident as $what:literal {$(
        $(#[$doc:meta])+
        $tag:literal => $variant:ident $(($($field:ident: $type:ty),*))? $({$($named:ident: $named_type:ty),*})?,
    )*} $(never_stored {$(
        $(#[$other_doc:meta])+
        $other_tag:literal => $other:ident $(($other_type:ty))? $({$($other_named:ident: $other_named_type:ty),*})?,
    )*})?) => {
        $(#[$attribute])*
        #[derive(Debug, Clone)]
        #[allow(missing_docs, reason = "each variant's doc explains its fields")]
        pub enum $enum {
            $($(#[$doc])* $variant $(($($type),*))? $({$($named: $named_type),*})?,)*
            $($($(#[$other_doc])* $other $(($other_type))? $({$($other_named: $other_named_type),*})?,)*)?
        }

        impl $enum {
            /// The tag of each variant that a model file can hold.
            pub const STORED: &[&str] = &[$($tag),*];

            /// The variant's name, which a model file stores it by.
            pub fn tag(&self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => $tag,)*
                    $($(Self::$other { .. } => $other_tag,)*)?
                }
            }
        }

        impl $crate::wire::Wire for $enum {
            fn put(&self, out: &mut Vec<u8>) {
                $crate::wire::put_blob(self.tag(), out);
                match self {
                    $(Self::$variant $(($($field),*))? $({$($named),*})? => {
                        $($($crate::wire::Wire::put($field, out);)*)?
                        $($($crate::wire::Wire::put($named, out);)*)?
                    })*
                    $($(Self::$other { .. })|* => unreachable!("a model holds only what can be stored"),)?
                }
            }

            fn take(reader: &mut $crate::wire::Reader<'_>) -> $crate::wire::Parsed<Self> {
                Ok(match reader.text()? {
                    $($tag => Self::$variant $(($(reader.take::<$type>()?),*))? $({$($named: reader.take()?),*})?,)*
                    tag => return Err($crate::wire::unknown($what, tag)),
                })
            }
        }
    };
}

/// Stores a struct as these fields, in this order.
macro_rules! wire_by_field {
    ($struct:ident { $($field:ident),* }) => {
        impl $crate::wire::Wire for $struct {
            fn put(&self, out: &mut Vec<u8>) {
                $($crate::wire::Wire::put(&self.$field, out);)*
            }

            fn take(reader: &mut $crate::wire::Reader<'_>) -> $crate::wire::Parsed<Self> {
                Ok(Self { $($field: reader.take()?),* })
            }
        }
    };
}

pub(crate) use {named_enum, tagged_enum, wire_by_field};
