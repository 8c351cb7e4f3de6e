//! Works each answer out once, whichever threads ask.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub struct Memory<Q, A>(Mutex<HashMap<Q, Arc<OnceLock<A>>>>);

impl<Q, A> Default for Memory<Q, A> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Q: Hash + Eq, A: Clone> Memory<Q, A> {
    pub fn recall(&self, question: Q, answer: impl FnOnce() -> A) -> A {
        let mut answers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = answers.entry(question).or_default().clone();
        drop(answers);
        cell.get_or_init(answer).clone()
    }
}
