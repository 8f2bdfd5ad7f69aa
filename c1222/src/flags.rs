//! Sets of named bits.

/// Declares a set of flags that keeps the bits it has no name for.
macro_rules! flags {
    (
        $(#[$meta:meta])*
        $name:ident($bits:ty) { $($flag:ident = $bit:literal, $text:literal;)* }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name($bits);

        impl $name {
            $(
                #[doc = concat!("Bit ", $bit, ": ", $text, ".")]
                pub const $flag: Self = Self(1 << $bit);
            )*

            /// The set with exactly these bits, named or not.
            pub const fn from_bits(bits: $bits) -> Self {
                Self(bits)
            }

            /// The bits of the set.
            pub const fn bits(self) -> $bits {
                self.0
            }

            /// Whether every flag of `flags` is set.
            pub const fn contains(self, flags: Self) -> bool {
                self.0 & flags.0 == flags.0
            }

            /// The names of the flags that are set, lowest bit first.
            pub fn names(self) -> impl Iterator<Item = &'static str> {
                [$((Self::$flag, $text)),*]
                    .into_iter()
                    .filter_map(move |(flag, text)| self.contains(flag).then_some(text))
            }
        }

        impl core::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        /// The names joined by commas, then any other bits in hex; `none` for the empty set.
        impl core::fmt::Display for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                let unnamed = self.0 & !($(Self::$flag.0)|*);
                $crate::flags::write_names(f, self.names(), unnamed.into())
            }
        }

        impl core::fmt::Debug for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                write!(f, "{}({self})", stringify!($name))
            }
        }
    };
}

pub(crate) use flags;

pub(crate) fn write_names(
    f: &mut core::fmt::Formatter<'_>,
    names: impl Iterator<Item = &'static str>,
    unnamed: u32,
) -> core::fmt::Result {
    let mut separator = "";
    for name in names {
        write!(f, "{separator}{name}")?;
        separator = ", ";
    }
    match (unnamed, separator) {
        (0, "") => f.write_str("none"),
        (0, _) => Ok(()),
        _ => write!(f, "{separator}{unnamed:#x}"),
    }
}
