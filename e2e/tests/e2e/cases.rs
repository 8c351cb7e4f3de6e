//! The acceptance cases, one test per area.

use anyhow::{Result, ensure};
use waitknot_e2e::cases::{Case, load};
use waitknot_e2e::{repository, shared, skip};

macro_rules! areas {
    ($($area:ident),*) => {$(
        #[test]
        fn $area() -> Result<()> {
            check_area(stringify!($area))
        }
    )*};
}

areas!(
    core,
    helm,
    argocd,
    terraform,
    repositories,
    operations,
    semantics,
    field,
    live,
    coverage,
    history
);

fn check_area(area: &str) -> Result<()> {
    let mut cases = load(&repository().join("e2e/cases"), "")?;
    match shared() {
        Some(shared) => cases.extend(load(&shared.join("cases"), "corpus-")?),
        None => skip("the corpus-* cases only: ../shared and $WAITKNOT_SHARED are absent"),
    }
    cases.retain(|case| case.area == area);
    ensure!(!cases.is_empty(), "no case has the area {area}");

    let runs: usize = cases.iter().map(|case| case.runs.len()).sum();
    let shortfalls: Vec<String> = cases.iter().flat_map(Case::shortfalls).collect();
    ensure!(
        shortfalls.is_empty(),
        "{} of {runs} runs fall short:\n{}",
        shortfalls.len(),
        shortfalls.join("\n")
    );
    Ok(())
}
