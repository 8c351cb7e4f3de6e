//! Waits as a chain shows them.

use super::{Cause, Milestone, Model, Purpose, Wait};
use crate::catalog::Need;
use crate::graph::{Edge, MilestoneIndex, WaitIndex};

/// One wait of a chain. A need and the provider that the chain follows are one link.
#[derive(Clone, Copy)]
pub(crate) struct Link<'m> {
    pub waiter: MilestoneIndex,
    pub wait: &'m Wait,
    /// `None` for a wait that nothing can meet.
    pub provider: Option<MilestoneIndex>,
    pub need: Option<Shared<'m>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Shared<'m> {
    pub need: &'m Need,
    pub edge: &'m Edge<Wait>,
}

impl<'m> Link<'m> {
    /// Joins each wait for a need to the wait for its provider, and leaves out the steps within one object.
    pub fn along(model: &'m Model<'m>, waits: &[(WaitIndex, Option<MilestoneIndex>)]) -> Vec<Self> {
        let mut links = Vec::new();
        for (position, &(id, provider)) in waits.iter().enumerate() {
            let edge = model.graph.wait(id);
            let link = Self { waiter: edge.waiter, wait: &edge.why, provider, need: None };
            match (&edge.why.cause, provider.map(|provider| &model.milestones[provider])) {
                (Cause::Sequence | Cause::ProvidedBy, _) => {}
                (_, Some(Milestone::Has(_, need))) => {
                    let (next, provider) = waits[(position + 1) % waits.len()];
                    links.push(Self {
                        provider,
                        need: Some(Shared { need, edge: model.graph.wait(next) }),
                        ..link
                    });
                }
                _ => links.push(link),
            }
        }
        links
    }

    pub fn cause(&self) -> &'m Cause {
        &self.wait.cause
    }

    /// A chain reads best from the wait that someone is most likely to change.
    pub fn rank(&self) -> u8 {
        match self.cause() {
            Cause::Webhook(..) => 0,
            Cause::Needs(Purpose::Apply(_)) => 1,
            Cause::DependsOn => 2,
            Cause::Needs(_) | Cause::Blocks | Cause::Mentions | Cause::Source => 3,
            _ => 4,
        }
    }
}
