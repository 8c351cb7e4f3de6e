//! Small installs from a seed, about half of which stick. It knows the tools' fields, and nothing of what they wait for.

mod argo_cd;
mod flux;
mod helm;
mod objects;

use std::path::Path;

use anyhow::{Result, bail};
use fastrand::Rng;
use serde_json::Value;

use super::Trial;
use super::install::write;

/// The tools that installs are generated for.
pub const TOOLS: [&str; 3] = ["helm", "flux", "argocd"];

/// Writes the install of this seed into a new folder under `parent`.
pub fn generate(tool: &str, seed: u64, parent: &Path) -> Result<Trial> {
    let name = format!("{tool}-{seed}");
    // The same seed gives each tool other objects.
    let mut random = Rng::with_seed(
        seed.wrapping_mul(1_000_003) + tool.len() as u64 + u64::from(tool.as_bytes()[0]),
    );
    let objects = objects::random(&mut random, &name);
    let (files, flags) = match tool {
        "helm" => helm::install(&mut random, objects),
        "flux" => (flux::repository(&mut random, objects), Vec::new()),
        "argocd" => (argo_cd::repository(&mut random, objects), Vec::new()),
        _ => bail!("`{tool}` is not one of {}", TOOLS.join(", ")),
    };
    for (path, text) in files {
        write(&parent.join(&name).join(path), &text)?;
    }
    Ok(Trial {
        folder: parent.join(&name),
        name,
        args: ["."].into_iter().chain(flags).map(str::to_owned).collect(),
    })
}

type Files = Vec<(String, String)>;

fn stream<'v>(objects: impl IntoIterator<Item = &'v Value>) -> String {
    objects.into_iter().map(|object| format!("---\n{object:#}\n")).collect()
}

fn chance(random: &mut Rng, percent: u8) -> bool {
    random.u8(..100) < percent
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn annotate(object: &mut Value, key: &str, value: impl ToString) {
    object["metadata"]["annotations"][key] = value.to_string().into();
}
