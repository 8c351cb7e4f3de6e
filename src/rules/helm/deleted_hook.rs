//! `hook-order`: a pod needs a hook that Helm has deleted by then.

use crate::diagnostic::Rule;
use crate::model::names::short;
use crate::model::{DraftEdit, DraftFix};
use crate::report::Harm;
use crate::rules::knot::Knot;
use crate::rules::verdict::Verdict;
use crate::tools::helm::DELETE_POLICY;
use crate::tools::helm::deleted_hooks::HookDeleted;

pub(crate) fn explain(knot: &Knot<'_>) -> Option<Verdict> {
    let (link, user) =
        knot.dead_end().filter(|(link, _)| link.cause().as_own::<HookDeleted>().is_some())?;
    let (user, hook) = (short(knot.model, user), link.wait.involves?);
    let name = short(knot.model, hook);
    let edit = DraftEdit::annotate(hook, DELETE_POLICY, "before-hook-creation");
    let fix =
        DraftFix::new(format!("set {DELETE_POLICY} to before-hook-creation on {name}"), [edit])
            .costs(
                Harm::Slight,
                format!("{name} stays in the cluster between runs, and after an uninstall"),
            );
    Some(
        Verdict::new(
            Rule::HookOrder,
            format!("{user} needs {name}, a hook that Helm has deleted by then"),
        )
        .fixes([fix]),
    )
}
