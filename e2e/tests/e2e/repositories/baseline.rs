//! `--baseline`.

use anyhow::Result;
use serde_json::json;

use super::{Checked, Repo, after, knot, release};

const FILE: &str = "clusters/prod/releases.yaml";

#[test]
fn only_what_a_change_adds_fails_the_check() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    repo.write(FILE, &(knot() + &release("mail", after("gone"))))?;
    let before = repo.check()?;
    assert_eq!(before.findings("error").len(), 2);
    repo.write(".baseline.json", &before.report.to_string())?;
    let against_baseline =
        || Checked::by(&mut repo.command(&[".", "--baseline", ".baseline.json"])?);

    // Lines move, and more is stuck behind the same knot.
    repo.write(FILE, &(release("web", after("api")) + &knot() + &release("mail", after("gone"))))?;
    let same = against_baseline()?;
    assert_eq!(same.status, Some(0), "{:#}", same.report);
    assert!(same.findings("error").iter().all(|finding| finding["inBaseline"] == true));

    let longer_loop =
        release("api", after("db")) + &release("db", after("web")) + &release("web", after("api"));
    for added in [
        knot() + &release("mail", after("other")),
        knot() + &release("own", after("own")),
        longer_loop,
    ] {
        repo.write(FILE, &added)?;
        let checked = against_baseline()?;
        assert_eq!(checked.status, Some(1), "{:#}", checked.report);
        assert_eq!(
            checked
                .findings("error")
                .iter()
                .filter(|finding| finding["inBaseline"].is_null())
                .count(),
            1
        );
    }
    Ok(())
}

#[test]
fn a_warning_that_became_an_error_is_new() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    repo.write(FILE, &knot())?;
    let mut before = repo.check()?.report;
    before["findings"][0]["severity"] = json!("warning");
    repo.write(".baseline.json", &before.to_string())?;
    Checked::by(&mut repo.command(&[".", "--baseline", ".baseline.json"])?)?
        .only("error", "wait-cycle");
    Ok(())
}

#[test]
fn a_file_that_is_no_report_is_refused() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    for text in ["0 errors", r#"{"version": 1}"#, r#"{"version": 2, "findings": []}"#] {
        repo.write("old.txt", text)?;
        let checked = Checked::by(&mut repo.command(&[".", "--baseline", "old.txt"])?)?;
        assert!(
            checked.status == Some(2) && checked.complaints.contains("old.txt"),
            "{}",
            checked.complaints
        );
    }
    Ok(())
}
