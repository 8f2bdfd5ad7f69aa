//! Hash maps whose order is the same in every run. Their seed is fixed, so use them only for keys
//! that no stranger can choose, and a `BTreeMap` for any other.

#![expect(clippy::disallowed_types, reason = "the hasher is not random")]

use foldhash::fast::FixedState;

pub type FastMap<K, V> = std::collections::HashMap<K, V, FixedState>;
pub type FastSet<K> = std::collections::HashSet<K, FixedState>;
