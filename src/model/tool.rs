//! What the model asks of a tool. No method has a default, so a new tool answers every question.

use std::time::Duration;

use serde_json::Value;
use waitknot_object::kinds::Kind;
use waitknot_object::{FieldPath, Id, Object};

use super::{DraftFix, Failure, Model, ObjectIndex, Stage, View};
use crate::input::Facts;

/// A program or a controller that installs things.
pub(crate) trait Tool: Sync {
    /// Whether objects of this kind are the tool's own.
    fn owns(&self, kind: Kind<'_>) -> bool;

    /// How one of its own objects installs others, if it does.
    fn installer_kind(&self, own: &Object) -> Option<&'static dyn InstallerKind>;

    /// The installer that the tool's labels or annotations on an object name, whether or not it is in view.
    fn stamp(&self, object: &Object) -> Option<Id>;

    /// Gives an installer to those of the loose objects that a run of the tool applies; a stand-in is made for it.
    /// What it takes out of the list is kept from the tools that follow.
    fn adopt(&self, loose: &mut Vec<&mut Object>, facts: &Facts);

    /// The objects that one of its own holds as templates. `all` is the input, which may hold more for them.
    fn generate(&self, own: &Object, all: &[Object]) -> Vec<Object>;

    /// Adds what the tool's labels and annotations say of an object of any kind.
    fn mark(&self, object: &Object, marks: &mut Marks);

    /// Whether the status of one of its own objects shows it ready.
    fn is_ready(&self, own: &Object) -> bool;

    /// Whether its status shows that it has applied its objects once, whatever has happened since.
    fn has_succeeded(&self, own: &Object) -> bool;

    /// Why it may not be getting anywhere. It counts only if the object is not ready.
    fn failure(&self, view: &View, own: ObjectIndex) -> Option<Failure>;

    /// Whether kstatus takes one of its own objects for unready before any controller has seen it.
    fn starts_unready(&self, own: &Object) -> bool;

    /// Adds the waits of one of its own objects.
    fn add_object(&self, model: &mut Model<'_>, own: ObjectIndex);

    /// Adds the waits that can be told only once every object has its own.
    fn add_remaining(&self, model: &mut Model<'_>);
}

/// One kind of object that applies others.
pub(crate) trait InstallerKind: Sync {
    fn profile(&self) -> &'static Profile;

    fn behaviour(&self, installer: &Object) -> Behaviour;

    /// The namespace that it gives to objects that name none.
    fn namespace<'o>(&self, installer: &'o Object) -> Option<&'o str>;

    /// What tells the cluster that it applies to from others, unless that is the one that it is in.
    fn remote_cluster(&self, installer: &Object) -> Option<String>;

    /// The chart that it installs, if its object names one.
    fn chart<'o>(&self, installer: &'o Object) -> Option<ChartName<'o>>;

    /// Whether an object that it renders is part of an install, as a test hook is not.
    fn takes_part(&self, member: &Object, installer: &Object) -> bool;

    /// The labels that it adds to an object when it creates that.
    fn labels(&self, member: &Object, installer: &Object) -> Vec<(String, String)>;

    /// When it deletes an object as it is uninstalled: the lowest first, and equal ones at once. `None` if it does not.
    fn deletion_turn(&self, member: &Object, installer: &Object) -> Option<i64>;

    /// How long it tries. `None` if its object does not say.
    fn timing(&self, installer: &Object) -> Option<Timing>;

    /// The changes that would get the installer to do what a rule asks for.
    fn advise(&self, model: &Model<'_>, installer: ObjectIndex, goal: Goal<'_>) -> Advice;
}

/// What holds for every installer of a kind.
pub(crate) struct Profile {
    /// It is a controller's object, so the cluster that it is in runs pods already.
    pub runs_in_cluster: bool,
    /// The kinds that are served wherever it runs.
    pub serves: fn(Kind<'_>) -> bool,
    /// With no member in view, it may still apply objects.
    pub may_be_unread: bool,
    /// It installs one package, and stands for the objects of that which are not in view.
    pub is_release: bool,
    /// Installers of the kind run one at a time, in an order that the input does not show.
    pub runs_in_turn: bool,
    /// The field that holds a chart's values.
    pub values_field: Option<&'static str>,
    /// The field that says which cluster it applies to.
    pub cluster_field: Option<&'static str>,
    /// Where a fix may move objects to, for one object and for several.
    pub sibling: Option<[&'static str; 2]>,
    /// The kind whose names people put among its dependencies by mistake.
    pub mistaken_for: Option<Kind<'static>>,
    /// The kind that the usual layout wraps it in, under the same name. A picture draws the two as one.
    #[cfg_attr(not(feature = "pictures"), expect(dead_code))]
    pub wrapped_by: Option<Kind<'static>>,
    /// How to tell its releases from their records, if it is a controller's object and has those kept.
    pub records: Option<Records>,
    /// It renders charts without asking the cluster, so that every lookup finds nothing.
    pub renders_offline: bool,
    /// The fields of its spec that change what it applies, and that are not modelled. They make its waits unproven.
    pub unmodelled: &'static [&'static str],
}

/// For a kind of installer whose releases are recorded in the cluster before they are installed.
#[derive(Clone, Copy)]
pub(crate) struct Records {
    /// Whether the record is of this installer's release.
    pub is_of: fn(&Recorded<'_>, &Object) -> bool,
    /// The installer at the moment of the record: its prerequisites are behind it, and this run's outcome ahead.
    pub as_started: fn(&Recorded<'_>, &Object) -> Object,
    /// A name this long may have been shortened, and need not end in the installer's.
    pub shortened_from: usize,
}

/// What the record of a release says of it.
pub(crate) struct Recorded<'r> {
    pub name: &'r str,
    /// Where the record is kept.
    pub storage_namespace: &'r str,
    pub chart: &'r str,
    pub values: &'r Value,
    pub is_upgrade: bool,
}

/// What one installer's settings make it do.
#[derive(Clone, Copy, Default)]
pub(crate) struct Behaviour {
    /// It is ready only once its workloads are.
    pub awaits_workloads: bool,
    /// It tries a failed install again.
    pub retries: bool,
    /// It deletes and creates again what it cannot change.
    pub recreates: bool,
    /// It puts back what is deleted.
    pub restores: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Timing {
    /// Of one attempt.
    pub timeout: Duration,
    /// The timeout is written in its object, and is no default.
    pub is_chosen: bool,
    /// At least one. Retrying for ever counts as two.
    pub attempts: u32,
    /// Between two attempts.
    pub pause: Duration,
    /// How long it may take to notice that a dependency is ready.
    pub recheck: Duration,
}

pub(crate) struct ChartName<'o> {
    pub name: &'o str,
    /// `None` is the latest.
    pub version: Option<&'o str>,
}

/// What tools' labels and annotations say of an object.
#[derive(Default)]
pub(crate) struct Marks {
    pub is_hook: bool,
    /// It is deleted and created again when it cannot be changed.
    pub is_recreated: bool,
    /// It is put back when it is deleted.
    pub is_restored: bool,
    /// It stays when its installer goes.
    pub is_kept: bool,
    /// It is a hook that runs before its installer deletes the ordinary objects.
    pub runs_before_delete: bool,
    pub runs_after_delete: bool,
    /// The field that has it deleted once it has succeeded.
    pub expires_by: Option<FieldPath>,
}

/// What a rule wants of an installer.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'g> {
    /// Create these in time for the objects of a stage.
    CreateBefore(&'g [ObjectIndex], Stage),
    /// Create this once the objects of a stage are there.
    CreateAfter(ObjectIndex, Stage),
    /// Create a claim together with its consumer, which the installer creates in this stage.
    CreateWithConsumer(ObjectIndex, Stage),
    /// Do not check these objects' kinds before `provider` has brought their CRDs.
    DeferKinds { objects: &'g [ObjectIndex], provider: ObjectIndex },
    /// Replace a Job whose template has changed.
    ReplaceJob(ObjectIndex),
    /// Keep these until that one has been deleted.
    Outlast(&'g [ObjectIndex], ObjectIndex),
    /// Try a failed install again.
    Retry,
    /// Start once another installer is ready.
    Follow(ObjectIndex),
}

#[derive(Default)]
pub(crate) struct Advice {
    pub fixes: Vec<DraftFix>,
    /// What the reader needs to know of the tool to follow the finding.
    pub note: Option<&'static str>,
}

impl<F: IntoIterator<Item = DraftFix>> From<F> for Advice {
    fn from(fixes: F) -> Self {
        Self { fixes: Vec::from_iter(fixes), note: None }
    }
}

/// Every tool. Where two could answer, the first does.
#[derive(Clone, Copy)]
pub(crate) struct Tools(pub &'static [&'static dyn Tool]);

impl Tools {
    pub fn all(self) -> impl Iterator<Item = &'static dyn Tool> {
        self.0.iter().copied()
    }

    pub fn owner(self, object: &Object) -> Option<&'static dyn Tool> {
        self.all().find(|tool| tool.owns(object.id.kind()))
    }

    pub fn installer_kind(self, object: &Object) -> Option<&'static dyn InstallerKind> {
        self.owner(object)?.installer_kind(object)
    }

    /// What holds for the installers of a kind.
    pub fn profile_of(self, kind: Kind<'_>) -> Option<&'static Profile> {
        let blank = Object::stand_in(Id::new(kind, "", ""), Value::Null);
        Some(self.installer_kind(&blank)?.profile())
    }

    /// The installer that an object's labels and annotations name, whether or not it is in view.
    pub fn stamped_installer(self, object: &Object) -> Option<Id> {
        self.all().find_map(|tool| tool.stamp(object))
    }

    pub fn marks(self, object: &Object) -> Marks {
        let mut marks = Marks::default();
        self.all().for_each(|tool| tool.mark(object, &mut marks));
        marks
    }

    /// The namespace that an installer gives to objects that name none. For any other object, its own.
    pub fn target_namespace(self, object: &Object) -> Option<&str> {
        let namespace = match self.installer_kind(object) {
            Some(kind) => kind.namespace(object),
            None => Some(object.namespace()),
        };
        namespace.filter(|namespace| !namespace.is_empty())
    }
}

impl Model<'_> {
    /// What an installer's tool offers for a goal.
    pub fn advise(&self, installer: ObjectIndex, goal: Goal<'_>) -> Advice {
        self.view
            .installer_kind(installer)
            .map(|kind| kind.advise(self, installer, goal))
            .unwrap_or_default()
    }
}
