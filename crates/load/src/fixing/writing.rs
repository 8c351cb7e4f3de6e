//! Replaces files: all of them or none, each with its owner, mode, ACL and extended attributes.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::cleanup::{Temporary, uninterrupted};

/// One file's bytes, before and after.
pub struct Replacement {
    /// With no symbolic link in it, so that links stay links.
    pub path: PathBuf,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

/// No file is replaced until all are ready to be. From then on, a signal waits until all are.
pub fn replace(replacements: &[Replacement]) -> Result<()> {
    let failed = |one: &Replacement| format!("cannot write {}", one.path.display());
    let staged =
        replacements.iter().map(|one| stage(&one.path, &one.new).with_context(|| failed(one)));
    let staged: Vec<Temporary> = staged.collect::<Result<_>>()?;
    for one in replacements {
        let now = fs::read(&one.path).with_context(|| failed(one))?;
        ensure!(now == one.old, "{}: it has changed since it was read", failed(one));
    }
    uninterrupted(|| {
        for (done, (staged, one)) in staged.iter().zip(replacements).enumerate() {
            if let Err(error) = fs::rename(staged.path(), &one.path) {
                put_back(&replacements[..done])
                    .with_context(|| format!("{}: {error}", failed(one)))?;
                return Err(error).with_context(|| failed(one));
            }
        }
        Ok(())
    })
}

fn put_back(replaced: &[Replacement]) -> Result<()> {
    let restore =
        |one: &Replacement| anyhow::Ok(fs::rename(stage(&one.path, &one.old)?.path(), &one.path)?);
    let edited = replaced.iter().filter(|one| restore(one).is_err());
    let edited: Vec<String> = edited.map(|one| one.path.display().to_string()).collect();
    ensure!(
        edited.is_empty(),
        "these files were edited, and cannot be put back: {}",
        edited.join(", ")
    );
    Ok(())
}

/// The bytes in a hidden file beside `path`. It is closed, since there may be more than a process can hold open.
fn stage(path: &Path, bytes: &[u8]) -> Result<Temporary> {
    let (folder, metadata) = (path.parent().context("it is in no folder")?, fs::metadata(path)?);
    let mut opened = None;
    let staged = Temporary::create(|| {
        let (file, path) = tempfile::NamedTempFile::with_prefix_in(".waitknot-", folder)?.keep()?;
        opened = Some(file);
        Ok(path)
    })?;
    let mut file = opened.context("cannot make a file beside it")?;
    file.write_all(bytes)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away; others keep at least its group.
        let _ = fchown(&file, Some(metadata.uid()), Some(metadata.gid()))
            .or_else(|_| fchown(&file, None, Some(metadata.gid())));
        copy_attributes(&File::open(path)?, &file)?;
    }
    file.set_permissions(metadata.permissions())?;
    file.sync_all()?;
    Ok(staged)
}

/// Linux keeps a file's ACL among its extended attributes.
#[cfg(unix)]
fn copy_attributes(from: &File, to: &File) -> Result<()> {
    use xattr::FileExt;
    const ACL: &str = "system.posix_acl_access";
    /// The kernel works these out from the content.
    const DIGESTS: [&str; 2] = ["security.ima", "security.evm"];

    let names: Vec<_> = match from.list_xattr() {
        Err(error) if error.kind() == std::io::ErrorKind::Unsupported => return Ok(()),
        names => names.context("cannot read its extended attributes")?.collect(),
    };
    // A new file takes its folder's default ACL, which may let more people in.
    if !names.iter().any(|name| name == ACL) && to.get_xattr(ACL).is_ok_and(|acl| acl.is_some()) {
        to.remove_xattr(ACL).context("cannot keep it free of its folder's ACL")?;
    }
    for name in names.iter().filter(|name| !DIGESTS.iter().any(|digest| name == digest)) {
        let copy = || match from.get_xattr(name)? {
            Some(value) if to.get_xattr(name)?.as_ref() != Some(&value) => {
                to.set_xattr(name, &value)
            }
            _ => Ok(()),
        };
        copy().with_context(|| format!("cannot keep its attribute {}", name.display()))?;
    }
    Ok(())
}
