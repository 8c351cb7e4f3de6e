//! The analysis against what a real cluster did with the cases. See docs/oracle.md.

use anyhow::{Result, ensure};
use waitknot_e2e::oracle::cases::{Row, read_table, rows};
use waitknot_e2e::oracle::{Trial, isolated_test, run_round};
use waitknot_e2e::{has_programs, repository};
use waitknot_object::Json;

const RUN_LIVE: usize = 6;

#[test]
fn every_error_stuck_and_whatever_stuck_has_a_finding() -> Result<()> {
    if !has_programs(&["helm", "kustomize"]) {
        return Ok(());
    }
    let table = read_table()?;
    let place = |row: &Row| (row.case.clone(), row.input.clone());
    assert_eq!(
        Vec::from_iter(table.iter().map(place)),
        Vec::from_iter(rows()?.iter().map(place)),
        "run `make oracle`"
    );
    let mut disagreements = Vec::new();
    for row in table.iter().filter(|row| row.outcome != "not run") {
        let report = row.trial().check(&[])?;
        let has = |severity: &str| {
            report.items("findings").iter().any(|finding| finding["severity"] == severity)
        };
        if if row.outcome == "stuck" { !has("error") && !has("warning") } else { has("error") } {
            disagreements.push(format!("{} {}: {}", row.case, row.input, row.outcome));
        }
    }
    ensure!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    Ok(())
}

#[test]
fn helm_cases_end_on_a_cluster_as_the_table_says_and_scan_names_their_roots() -> Result<()> {
    isolated_test(|| {
        let is_of_helm = |row: &Row| {
            let needs = row.trial().needs();
            row.case.contains("hook")
                && row.outcome != "not run"
                && needs.is_ok_and(|needs| !needs.flux && !needs.argo_cd)
        };
        let rows: Vec<Row> = read_table()?.into_iter().filter(is_of_helm).take(RUN_LIVE).collect();
        ensure!(
            ["stuck", "converged"]
                .iter()
                .all(|outcome| rows.iter().any(|row| row.outcome == *outcome))
        );
        for (row, outcome) in
            rows.iter().zip(run_round(&Vec::from_iter(rows.iter().map(Row::trial)))?)
        {
            let is_stuck = row.outcome == "stuck";
            let seen = (outcome.is_stuck(), !outcome.roots.is_empty());
            assert_eq!(seen, (is_stuck, is_stuck), "{} {}: {outcome:?}", row.case, row.input);
        }
        Ok(())
    })
}

/// The dumps are from rounds of the oracle, each cut down to one install's namespaces.
#[test]
fn real_dumps_lead_to_their_roots() -> Result<()> {
    for (dump, roots) in [
        ("paused-deployment", &["backend"][..]),
        ("suspended-job", &["backfill"]),
        ("test-without-its-secret", &["frontend-token"]),
        ("source-without-its-login", &["registry-login"]),
        ("finished-hook", &[]),
        ("synced", &[]),
    ] {
        let folder = repository().join("e2e/oracle/dumps");
        let trial = Trial { name: dump.to_owned(), folder, args: vec![format!("{dump}.json")] };
        let report = trial.check(&[])?;
        let findings = report.items("findings").iter();
        let now: Vec<String> = findings
            .filter(|one| one["scenario"] == "now")
            .map(|one| one["chain"].to_string())
            .collect();
        let is_right = now.len() == roots.len()
            && now.iter().zip(roots).all(|(chain, root)| chain.contains(root));
        ensure!(is_right, "{dump}: {now:#?}");
    }
    Ok(())
}
