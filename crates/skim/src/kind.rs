//! The kinds whose objects are summarised, as the table of kinds describes them.

use std::sync::LazyLock;

use waitknot_object::kinds::{self, Meaning, Role, Row, TABLE};

/// A kind that has a summary in the table, or else the Namespace, which they all wait for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kind(u8);

pub(crate) struct Shape {
    pub row: &'static Row,
    pub fields: Fields,
    pub is_release: bool,
    pub is_chart_source: bool,
    pub is_workload: bool,
    pub is_service: bool,
}

/// The fields that are read, as a tree.
#[derive(Default)]
pub(crate) struct Fields {
    pub meaning: Option<Meaning>,
    pub below: Vec<(&'static [u8], Fields)>,
}

static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    let summarised = TABLE.iter().filter(|row| row.summary.is_some());
    kinds::row(kinds::NAMESPACE).into_iter().chain(summarised).map(Shape::of).collect()
});

type Labels = [&'static [u8]; 2];

/// Each installer, with the labels that hold its name and its namespace.
pub(crate) static OWNER_LABELS: LazyLock<Vec<(Kind, Labels)>> = LazyLock::new(|| {
    Kind::all()
        .filter_map(|kind| Some((kind, kind.shape().row.owner_labels?.map(str::as_bytes))))
        .collect()
});

impl Kind {
    pub const NAMESPACE: Self = Self(0);

    /// Those that are summarised.
    pub fn all() -> impl Iterator<Item = Self> {
        (1..SHAPES.len() as u8).map(Self)
    }

    /// `None` for a kind that is not summarised.
    pub fn of(kind: kinds::Kind<'_>) -> Option<Self> {
        Self::all().find(|own| own.name() == kind)
    }

    /// For a reference, which need not name a group.
    pub(crate) fn named(name: &[u8]) -> Option<Self> {
        let position =
            SHAPES.iter().skip(1).position(|shape| shape.row.kind.1.as_bytes() == name)?;
        Some(Self(position as u8 + 1))
    }

    pub fn name(self) -> kinds::Kind<'static> {
        self.shape().row.kind
    }

    pub fn is_installer(self) -> bool {
        self.shape().row.role == Role::Installer
    }

    /// It installs one chart, and waits for that chart's objects.
    pub fn is_release(self) -> bool {
        self.shape().is_release
    }

    /// It tells the releases that refer to it which chart they install.
    pub fn is_chart_source(self) -> bool {
        self.shape().is_chart_source
    }

    pub fn is_workload(self) -> bool {
        self.shape().is_workload
    }

    pub fn is_service(self) -> bool {
        self.shape().is_service
    }

    pub(crate) fn shape(self) -> &'static Shape {
        &SHAPES[usize::from(self.0)]
    }
}

impl Shape {
    fn of(row: &'static Row) -> Self {
        let mut fields = Fields::default();
        for &(path, meaning) in row.summary.unwrap_or_default() {
            path.split('.').fold(&mut fields, Fields::entry).meaning = Some(meaning);
        }
        Self {
            row,
            fields,
            is_release: row.has(Meaning::ReleaseName),
            is_chart_source: row.has(Meaning::Chart) && row.role == Role::Plain,
            is_workload: row.has(Meaning::Image),
            is_service: row.kind == kinds::SERVICE,
        }
    }
}

impl Fields {
    fn entry(&mut self, key: &'static str) -> &mut Self {
        let position = self
            .below
            .iter()
            .position(|(own, _)| *own == key.as_bytes())
            .unwrap_or(self.below.len());
        if position == self.below.len() {
            self.below.push((key.as_bytes(), Self::default()));
        }
        &mut self.below[position].1
    }

    #[inline(always)]
    pub fn get(&self, key: &[u8]) -> Option<&Self> {
        // Comparing bytes is a call in wasm, and the length and the first of them tell most keys apart.
        let is_it = |own: &[u8]| own.len() == key.len() && own.first() == key.first() && own == key;
        self.below.iter().find(|(own, _)| is_it(own)).map(|(_, fields)| fields)
    }
}
