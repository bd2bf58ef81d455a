//! A map that knows how it differs from what is stored.

use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub struct Tracked<K, V>(BTreeMap<K, Slot<V>>);

#[derive(Clone, Debug)]
struct Slot<V> {
    value: Option<V>,
    is_stored: bool,
    is_changed: bool,
}

pub enum Change<'a, V> {
    Added(&'a V),
    Replaced(&'a V),
    Removed,
}

impl<K, V> Default for Tracked<K, V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord + Copy, V> Tracked<K, V> {
    /// Takes note of a stored row, unless it is here already.
    pub fn load(&mut self, key: K, value: V) {
        self.0.entry(key).or_insert(Slot {
            value: Some(value),
            is_stored: true,
            is_changed: false,
        });
    }

    /// Whether it was loaded or put, even if it has been removed since.
    pub fn knows(&self, key: K) -> bool {
        self.0.contains_key(&key)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, key: K) -> Option<&V> {
        self.0.get(&key)?.value.as_ref()
    }

    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        let slot = self.0.get_mut(&key)?;
        slot.is_changed = true;
        slot.value.as_mut()
    }

    pub fn put(&mut self, key: K, value: V) {
        let slot = self.0.entry(key).or_insert(Slot {
            value: None,
            is_stored: false,
            is_changed: true,
        });
        (slot.value, slot.is_changed) = (Some(value), true);
    }

    pub fn remove(&mut self, key: K) -> Option<V> {
        let slot = self.0.get_mut(&key)?;
        slot.is_changed = true;
        slot.value.take()
    }

    pub fn remove_all(&mut self) {
        for slot in self.0.values_mut() {
            (slot.value, slot.is_changed) = (None, true);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, &V)> {
        let slots = self.0.iter();
        slots.filter_map(|(&key, slot)| Some((key, slot.value.as_ref()?)))
    }

    /// The keys of the values that pass, in order.
    pub fn keys_where(&self, passes: impl Fn(&V) -> bool) -> Vec<K> {
        let passing = self.iter().filter(|(_, value)| passes(value));
        passing.map(|(key, _)| key).collect()
    }

    pub fn changes(&self) -> impl Iterator<Item = (K, Change<'_, V>)> {
        let changed = self.0.iter().filter(|(_, slot)| slot.is_changed);
        changed.filter_map(|(&key, slot)| match (&slot.value, slot.is_stored) {
            (Some(value), false) => Some((key, Change::Added(value))),
            (Some(value), true) => Some((key, Change::Replaced(value))),
            (None, true) => Some((key, Change::Removed)),
            (None, false) => None,
        })
    }
}
