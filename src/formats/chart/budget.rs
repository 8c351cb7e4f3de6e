//! How much work templates may cause. A module that runs out of time denies the request.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Steps that are left. Clones draw on the same steps.
#[derive(Clone, Debug)]
pub(crate) struct Budget(Arc<AtomicUsize>);

impl Budget {
    pub fn of(steps: usize) -> Self {
        Self(Arc::new(AtomicUsize::new(steps)))
    }

    pub fn left(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    pub fn spend(&self, steps: usize) {
        self.0.store(self.left().saturating_sub(steps), Ordering::Relaxed);
    }
}
