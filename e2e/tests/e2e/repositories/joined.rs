//! One cluster from several repositories.

use anyhow::Result;
use serde_json::json;

use super::{Checked, Repo, URL, chart_repository, git_repository, knot, layer};

const INFRA: &str = "https://git.example.org/team/infra.git";

/// `fleet` applies `deploy` of the other repository, which is in `checkout` and holds a knot.
fn side_by_side() -> Result<Repo> {
    let repo = Repo::new()?;
    let sync =
        git_repository("flux-system", URL) + &layer("flux-system", "clusters/prod", json!({}));
    let infra =
        layer("infra", "deploy", json!({"sourceRef": {"kind": "GitRepository", "name": "infra"}}));
    repo.write("fleet/clusters/prod/flux-system/gotk-sync.yaml", &(sync + &chart_repository()))?;
    repo.write("fleet/clusters/prod/infra.yaml", &(git_repository("infra", INFRA) + &infra))?;
    repo.write("fleet/.git/config", &format!("[remote \"origin\"]\nurl = {URL}\n"))?;
    repo.write("checkout/deploy/all.yaml", &knot())?;
    Ok(repo)
}

#[track_caller]
fn assert_is_joined(checked: &Checked) {
    checked.only("error", "wait-cycle");
    assert_eq!(checked.report["coverage"]["content"]["read"], 2, "{:#}", checked.report);
}

#[test]
fn checkouts_given_together_are_joined_by_their_remotes() -> Result<()> {
    let repo = side_by_side()?;
    Checked::by(&mut repo.command(&["fleet"])?)?.assert_gap("is not this checkout");
    repo.write(
        "checkout/.git/config",
        "[remote \"origin\"]\nurl = git@git.example.org:team/infra\n",
    )?;
    assert_is_joined(&Checked::by(&mut repo.command(&["fleet", "checkout"])?)?);
    assert_is_joined(&Checked::by(&mut repo.command(&["checkout", "fleet"])?)?);
    Ok(())
}

#[test]
fn the_sources_setting_names_a_checkout_but_a_committed_one_not_just_any_folder() -> Result<()> {
    let (repo, far) = (side_by_side()?, Repo::new()?);
    repo.write("fleet/waitknot.yaml", &format!("sources: {{'{INFRA}': ../checkout}}"))?;
    assert_is_joined(&Checked::by(&mut repo.command(&["fleet"])?)?);

    far.write("deploy/all.yaml", &knot())?;
    repo.write(
        "fleet/waitknot.yaml",
        &format!("sources: {{'{INFRA}': '{}'}}", far.path().display()),
    )?;
    let refused = Checked::by(&mut repo.command(&["fleet"])?)?;
    assert!(
        refused.status == Some(2) && refused.complaints.contains("nor beside it"),
        "{}",
        refused.complaints
    );
    assert_is_joined(&Checked::by(&mut repo.command(&["fleet", "--config=fleet/waitknot.yaml"])?)?);
    Ok(())
}

#[test]
fn another_repository_s_path_that_is_named_like_a_folder_here_makes_no_entry_point() -> Result<()> {
    let repo = side_by_side()?;
    let from_infra = |name, path| {
        layer(name, path, json!({"sourceRef": {"kind": "GitRepository", "name": "infra"}}))
    };
    repo.write("fleet/clusters/prod/update/sync.yaml", &from_infra("update", "update"))?;
    let checked = Checked::by(&mut repo.command(&["fleet"])?)?;
    checked.assert_clean();
    checked.assert_gap("is not this checkout");
    Ok(())
}
