//! Modules of HCL, evaluated as far as that can be done without providers or state.

mod chains;
pub(crate) mod expression;
pub(crate) mod functions;
pub(crate) mod paths;
pub(crate) mod scope;
pub(crate) mod source;
pub(crate) mod value;
pub(crate) mod variables;

/// Where modules are read from. Paths have `/` between their parts, and the empty path is the current folder.
pub trait Files {
    /// The names of the files in a folder, which may not exist.
    fn list(&self, folder: &str) -> Vec<String>;

    /// A file's text, or why there is none.
    fn read(&self, path: &str) -> Result<String, String>;
}
