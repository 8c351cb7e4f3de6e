//! Where `--fix` writes, and what it leaves behind.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use anyhow::Result;
use waitknot_e2e::{built, has_programs, run, skip};

use super::{Folder, looped, release, run_in};

#[test]
fn nothing_outside_the_checkout_is_written() -> Result<()> {
    let folder = Folder::of(&[("out/r.yaml", looped("api")), ("repo/ok.yaml", release("ok", ""))])?;
    symlink("../out", folder.path("repo/link"))?;
    symlink("../out/r.yaml", folder.path("repo/linked.yaml"))?;
    let is_left_alone = |within: &str, path: &str| {
        for flag in ["--diff", "--fix"] {
            let ran = run_in(&folder.path(within), &["check", path, flag], Stdio::null())?;
            assert!(flag == "--fix" || ran.stdout.is_empty(), "{path}");
            assert_eq!(folder.text("out/r.yaml")?, looped("api"), "{path}: {}", ran.stderr);
        }
        anyhow::Ok(())
    };
    is_left_alone("", "repo")?;
    folder.write("repo/.git/HEAD", "ref: refs/heads/main\n")?;
    for path in [".", "link", "link/r.yaml", "linked.yaml"] {
        is_left_alone("repo", path)?;
    }
    // Named by its own path, it is what the user asked for.
    assert_eq!(
        run_in(&folder.path("repo"), &["check", "../out", "--fix"], Stdio::null())?.status,
        Some(0)
    );
    assert_eq!(folder.text("out/r.yaml")?, release("api", ""));
    Ok(())
}

/// As Linux stores it: the owner and one other user may read and write, and nobody else may.
fn acl(user: u32) -> Vec<u8> {
    let entries: [(u16, u16, u32); 5] =
        [(1, 6, !0), (2, 6, user), (4, 0, !0), (0x10, 6, !0), (0x20, 0, !0)];
    let entry = |(tag, rights, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    [2u32.to_le_bytes().to_vec(), entries.map(entry).concat()].concat()
}

#[test]
fn a_file_keeps_its_acl_and_attributes_and_gains_none() -> Result<()> {
    const ACCESS: &str = "system.posix_acl_access";
    let folder = Folder::of(&[("own.yaml", looped("own")), ("plain.yaml", looped("plain"))])?;
    let (own, plain) = (folder.path("own.yaml"), folder.path("plain.yaml"));
    let user = std::os::unix::fs::MetadataExt::uid(&fs::metadata(&own)?);
    if xattr::set(&own, "user.k", b"v").and_then(|()| xattr::set(&own, ACCESS, &acl(user))).is_err()
    {
        skip("the temporary folder has no ACLs or extended attributes");
        return Ok(());
    }
    xattr::set(folder.path(""), "system.posix_acl_default", &acl(user))?;
    assert_eq!(folder.run("check . --fix")?.status, Some(0));
    assert_eq!(xattr::get(&own, "user.k")?, Some(b"v".to_vec()));
    assert_eq!((xattr::get(&own, ACCESS)?, xattr::get(&plain, ACCESS)?), (Some(acl(user)), None));
    Ok(())
}

#[test]
fn sigterm_leaves_no_temporary_file_and_no_half_of_the_edits() -> Result<()> {
    const FILES: usize = 100;
    if !has_programs(&["sh"]) {
        return Ok(());
    }
    // On a fast disk, a run can end before the signal comes.
    for _ in 0..20 {
        let folder = Folder::of(&[("0.yaml", "")])?;
        (0..FILES)
            .try_for_each(|at| folder.write(&format!("{at}.yaml"), looped(&format!("r{at}"))))?;
        let mut command = Command::new(built("waitknot")?);
        command
            .args(["check", ".", "--fix"])
            .current_dir(folder.path(""))
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut child = command.spawn()?;
        let count = || fs::read_dir(folder.path("")).map(Iterator::count);
        while count()? == FILES && child.try_wait()?.is_none() {
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
        if child.try_wait()?.is_none() {
            run(Command::new("sh").args(["-c", &format!("kill {}", child.id())]))?;
        }
        let status = child.wait()?;
        let is_edited = |at: &usize| {
            folder.text(&format!("{at}.yaml")).is_ok_and(|text| !text.contains("dependsOn"))
        };
        assert_eq!(count()?, FILES);
        assert!([0, FILES].contains(&(0..FILES).filter(is_edited).count()));
        if status.signal() == Some(15) {
            return Ok(());
        }
    }
    skip("every run ended before the signal came");
    Ok(())
}
