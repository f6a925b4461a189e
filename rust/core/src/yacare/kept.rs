//! What one cut leaves for the next.

use std::sync::{Arc, Mutex, PoisonError};

use super::expand::Cores;
use crate::Result;
use crate::guide::Guide;

#[derive(Default)]
pub(super) struct Kept {
    pub guide: Guide,
    /// The paper's scores, by the cut-offs and the least size of a run.
    pub variances: Last<(Vec<f64>, [usize; 2]), Variances>,
    /// By the rows' labels.
    pub cores: Last<Vec<u32>, Cores>,
}

type Variances = Vec<[f64; 2]>;

/// The last result of a quadratic step, with what it depends on.
pub(super) struct Last<K, V>(Mutex<Option<(K, Arc<V>)>>);

impl<K, V> Default for Last<K, V> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<K: PartialEq, V> Last<K, V> {
    pub fn get(&self, key: K, make: impl FnOnce(&K) -> Result<V>) -> Result<Arc<V>> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = lock().as_ref().filter(|last| last.0 == key) {
            return Ok(value.clone());
        }
        let value = Arc::new(make(&key)?);
        *lock() = Some((key, value.clone()));
        Ok(value)
    }
}
