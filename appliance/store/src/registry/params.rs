//! The values that a query is given.

use amphikey::{Epoch, Fingerprint};
use amphikey_model::device::{KeyState, Trust};
use amphikey_model::name::Name;
use amphikey_model::role::{TokenRole, UserRole};
use jiff::Timestamp;
use rusqlite::types::{Value, ValueRef};

/// An integer, text, bytes or null.
pub(super) trait Param {
    fn value(&self) -> ValueRef<'_>;
}

/// `params![..]`, or a short array of one type.
pub(super) trait Params {
    fn values(&self) -> Vec<ValueRef<'_>>;
}

macro_rules! params {
    ($($value:expr),* $(,)?) => {
        &[$(&$value as &dyn $crate::registry::Param),*] as &[&dyn $crate::registry::Param]
    };
}
pub(super) use params;

macro_rules! param {
    ($($kind:ty),* => |$it:ident| $value:expr) => {$(
        impl Param for $kind {
            fn value(&self) -> ValueRef<'_> {
                let $it = self;
                $value
            }
        }
    )*};
}
param!(bool, u32 => |it| ValueRef::Integer((*it).into()));
param!(i64 => |it| ValueRef::Integer(*it));
param!(str, String => |it| ValueRef::Text(it.as_bytes()));
param!([u8], Vec<u8> => |it| ValueRef::Blob(it));
param!(Value => |it| it.into());
param!(u64, usize => |it| ValueRef::Integer((*it).try_into().unwrap_or(i64::MAX)));
param!(Timestamp => |it| ValueRef::Integer(it.as_second()));
param!(Epoch, Fingerprint => |it| ValueRef::Blob(it.as_bytes()));
param!(Name => |it| it.as_str().into());
param!(KeyState, TokenRole, Trust, UserRole => |it| <&str>::from(it).into());

impl<const N: usize> Param for [u8; N] {
    fn value(&self) -> ValueRef<'_> {
        ValueRef::Blob(self)
    }
}

impl<T: Param + ?Sized> Param for &T {
    fn value(&self) -> ValueRef<'_> {
        (**self).value()
    }
}

impl<T: Param> Param for Option<T> {
    fn value(&self) -> ValueRef<'_> {
        self.as_ref().map_or(ValueRef::Null, T::value)
    }
}

impl<T: Param> Params for &[T] {
    fn values(&self) -> Vec<ValueRef<'_>> {
        self.iter().map(T::value).collect()
    }
}

// One for each length, so that `[]` needs no type.
impl Params for [&dyn Param; 0] {
    fn values(&self) -> Vec<ValueRef<'_>> {
        Vec::new()
    }
}

macro_rules! array_params {
    ($($len:literal)*) => {$(
        impl<T: Param> Params for [T; $len] {
            fn values(&self) -> Vec<ValueRef<'_>> {
                self.iter().map(T::value).collect()
            }
        }
    )*};
}
array_params!(1 2 3);
