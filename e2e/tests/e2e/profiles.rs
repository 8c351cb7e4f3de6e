//! Which Cargo profile each target of the Makefile builds with.

use anyhow::Result;
use waitknot_e2e::{has_programs, program, repository, run};

fn dry_run(target: &str) -> Result<String> {
    // The flags and variables of the make that runs this test are not meant for this one.
    run(program("make")?
        .env_remove("MAKEFLAGS")
        .current_dir(repository())
        .args(["--dry-run", target]))
}

#[test]
fn what_ships_is_built_for_release() -> Result<()> {
    if has_programs(&["make"]) {
        for target in ["dist", "push", "bench"] {
            let commands = dry_run(target)?;
            assert!(commands.contains("release/waitknot dist/waitknot"), "{commands}");
            assert!(!commands.contains("--profile quick"), "{commands}");
        }
    }
    Ok(())
}

#[test]
fn the_tests_build_nothing_for_release() -> Result<()> {
    if has_programs(&["make"]) {
        let commands = dry_run("test")?;
        assert!(
            commands.contains("--profile quick") && !commands.contains("--profile release"),
            "{commands}"
        );
    }
    Ok(())
}
