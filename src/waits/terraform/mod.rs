//! Terraform's order, and what its providers wait for.

use super::model::Model;

/// The API group of the objects that stand for Terraform's blocks.
pub(crate) const GROUP: &str = "terraform.waitknot.dev";

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reason {}

impl Reason {
    pub fn sentence(&self, _waiter: &str, _other: &str) -> String {
        match *self {}
    }
}

pub(super) fn add(_model: &mut Model<'_>) {}
