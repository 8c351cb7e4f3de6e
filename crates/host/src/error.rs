/// Why a module, its metadata or an object could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a module that Kubewarden could load.
    #[error("not a waPC policy module: {0}")]
    Module(String),
    /// The module ran past its deadline. The text is Kubewarden's.
    #[error("Policy execution interrupted because it exceeded the allowed execution time")]
    Deadline,
    /// The module trapped, returned an error, or replied with something unreadable.
    #[error("Guest call failure: {0}")]
    Guest(String),
    /// The module refused its settings.
    #[error("invalid settings: {0}")]
    Settings(String),
    /// The policy's metadata is not what Kubewarden accepts.
    #[error("invalid policy metadata: {0}")]
    Metadata(String),
    /// An object lacks a field that identifies it.
    #[error("cannot store an object without {0}")]
    Unidentified(&'static str),
}
