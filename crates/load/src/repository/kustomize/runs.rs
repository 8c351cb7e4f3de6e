//! Runs kustomize once for each distinct input, and once for many builds where they can wait for each other.

use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use rayon::prelude::*;
use serde_json::Value;
use waitknot::Object;
use waitknot_object::kinds::SECRET;

use super::batch;
use super::job::{Job, Unbuilt};
use crate::program::{Key, Outputs};

/// So many builds wait in memory at a time.
const MOST_WAITING: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Now,
    /// Only within [`Runs::each`], to which the caller must pass on any error.
    WithOthers,
}

/// A build that waits for others to share a run with.
#[derive(Debug)]
struct Waiting(Job);

impl fmt::Display for Waiting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} was not built", self.0.top.0.display())
    }
}

impl std::error::Error for Waiting {}

pub struct Runs {
    outputs: Arc<Outputs>,
    /// The inputs that have waited once. One that has no output by now needs a run of its own.
    waited: Mutex<HashSet<Vec<u8>>>,
}

impl Runs {
    pub fn new(outputs: Arc<Outputs>) -> Self {
        Self { outputs, waited: Mutex::default() }
    }

    /// Does `work` for each item, on all cores. Where it stops at a build that waits, it starts again after that run.
    pub fn each<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut done = Vec::new();
        for items in items.chunks(MOST_WAITING) {
            let mut results: Vec<Result<T>> = items.par_iter().with_max_len(1).map(&work).collect();
            loop {
                let jobs: Vec<&Job> = results.iter().filter_map(waiting).collect();
                if jobs.is_empty() {
                    break;
                }
                self.run_together(jobs);
                let again = results.par_iter_mut().zip(items).with_max_len(1);
                again
                    .filter(|(result, _)| waiting(result).is_some())
                    .for_each(|(result, item)| *result = work(item));
            }
            done.extend(results);
        }
        done.into_iter().collect()
    }

    fn run_together(&self, mut jobs: Vec<&Job>) {
        let mut inputs = HashSet::new();
        jobs.retain(|job| inputs.insert(job.key().input));
        batch::plan(&jobs, rayon::current_num_threads()).par_iter().with_max_len(1).for_each(
            |run| {
                for (job, objects) in run.iter().zip(batch::run(run)) {
                    objects.into_iter().for_each(|objects| drop(self.keep(&job.key(), objects)));
                }
            },
        );
        self.waited().extend(inputs);
    }

    pub(super) fn objects(&self, job: Job, when: When) -> Result<Result<Vec<Value>, Unbuilt>> {
        let key = job.key();
        let printed = match self.outputs.find(&key) {
            Some(printed) => Ok(printed),
            None if when == When::WithOthers
                && batch::suits(&job)
                && !self.waited().contains(&key.input) =>
            {
                return Err(Waiting(job).into());
            }
            None => job.run()?.map(|objects| self.keep(&key, objects)),
        };
        Ok(printed.map(|printed| printed.lines().flat_map(serde_json::from_str).collect()))
    }

    /// A line for each object, in an order that does not show how it was run.
    fn keep(&self, key: &Key, mut objects: Vec<Object>) -> Arc<str> {
        objects.sort_by(|a, b| a.id.cmp(&b.id).then_with(|| a.to_text().cmp(&b.to_text())));
        let lines: Vec<_> = objects.iter().map(Object::to_text).collect();
        let printed = lines.join("\n").into();
        self.outputs.keep(key, &printed, || objects.iter().any(|object| object.is(SECRET)));
        printed
    }

    fn waited(&self) -> MutexGuard<'_, HashSet<Vec<u8>>> {
        self.waited.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn waiting<T>(result: &Result<T>) -> Option<&Job> {
    Some(&result.as_ref().err()?.downcast_ref::<Waiting>()?.0)
}
