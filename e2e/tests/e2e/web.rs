//! The playground in a browser. The tests themselves are in `web/test`.

use anyhow::{Result, ensure};
use waitknot_e2e::{built, find_program, has_programs, isolated, program, repository, skip};

#[test]
fn the_playground_passes_its_tests_in_chromium() -> Result<()> {
    if !has_programs(&["chromium", "node"]) {
        return Ok(());
    }
    built("web/index.html")?;
    isolated(|| {
        let mut node = program("node")?;
        node.args(["--test", "--test-reporter=spec", "--test-concurrency=1"]);
        node.args(["test/page.test.js", "test/screens.test.js", "test/text.test.js"])
            .current_dir(repository().join("web"));
        let output =
            node.env("WAITKNOT_CHROMIUM", find_program("chromium").unwrap_or_default()).output()?;
        let report =
            String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{report}");
        if !report.contains(" skipped 0\n") {
            skip("node skipped some of the tests in web/test");
        }
        Ok(())
    })
}
