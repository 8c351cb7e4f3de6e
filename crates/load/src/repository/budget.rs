//! How much one cluster's installers may bring. A few files can make installers that double at every level.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;
use waitknot::Object;

const MOST_INSTALLERS: usize = 10_000;
/// Installers nest a few levels deep. This ends a chart that renders a new installer of itself each time.
const MOST_LEVELS: usize = 32;
const USUAL_LEVELS: usize = 8;
const MOST_BELOW_USUAL_LEVELS: usize = 256;
const MOST_BYTES: usize = 512 << 20;
/// What a field or an item takes in memory, beside its text.
const NODE_BYTES: usize = 64;

#[derive(Default)]
pub struct Budget {
    installers: usize,
    deep_installers: usize,
    bytes: AtomicUsize,
}

impl Budget {
    /// Counts an installer that another has brought. An error says which limit it is past.
    pub fn admit(&mut self, level: usize) -> Result<(), String> {
        self.installers += 1;
        self.deep_installers += usize::from(level >= USUAL_LEVELS);
        if level >= MOST_LEVELS {
            Err(format!("they are nested too deep, past {MOST_LEVELS} levels"))
        } else if level >= USUAL_LEVELS && self.deep_installers > MOST_BELOW_USUAL_LEVELS {
            Err(format!(
                "more than {MOST_BELOW_USUAL_LEVELS} are nested {USUAL_LEVELS} or more levels deep"
            ))
        } else if self.installers > MOST_INSTALLERS {
            Err(format!("one cluster has more than {MOST_INSTALLERS}"))
        } else {
            Ok(())
        }
    }

    pub fn spend(&self, objects: &[Object]) {
        self.bytes
            .fetch_add(objects.iter().map(|object| size(object.json())).sum(), Ordering::Relaxed);
    }

    /// An error says that nothing more may be built.
    pub fn has_room(&self) -> Result<(), String> {
        if self.bytes.load(Ordering::Relaxed) > MOST_BYTES {
            return Err(format!(
                "the objects of one cluster take more than {} MiB",
                MOST_BYTES >> 20
            ));
        }
        Ok(())
    }
}

/// About what it takes in memory.
pub fn size(value: &Value) -> usize {
    let inner = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(fields) => fields.iter().map(|(key, inner)| key.len() + size(inner)).sum(),
        _ => 0,
    };
    NODE_BYTES + inner
}
