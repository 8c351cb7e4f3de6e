//! A compiled policy module, and the three operations that Kubewarden asks of it.

use std::thread;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use wasmtime::{
    Config, Engine, InstancePre, Module, OptLevel, RegallocAlgorithm, StoreLimitsBuilder,
};

use crate::wapc::{self, Exchange};
use crate::{Callbacks, Error};

/// How often deadlines are checked.
const TICK: Duration = Duration::from_millis(50);

/// What compiling a module should save.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compilation {
    /// Start-up time: for a command that judges a few requests.
    #[default]
    Quick,
    /// Time per request: for a server or a benchmark.
    Optimized,
}

/// How a module is compiled and confined.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The time one request may take, host calls included; 10 s by default. A host call is never interrupted.
    pub deadline: Duration,
    /// The most memory that one instance may grow to; 1 GiB by default.
    pub max_memory_bytes: usize,
    /// What compiling should save.
    pub compilation: Compilation,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            deadline: Duration::from_secs(10),
            max_memory_bytes: 1 << 30,
            compilation: Compilation::default(),
        }
    }
}

/// A policy's answer to an admission request.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Response {
    /// Whether the request is allowed.
    pub accepted: bool,
    /// Why it is not.
    pub message: Option<String>,
    /// The HTTP status of a denial; 500 when the module failed to answer.
    pub code: Option<u16>,
    /// Shown to the client whatever the verdict.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub warnings: Vec<String>,
}

fn null_as_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// A module, compiled once. Every call gets a new instance, so calls share nothing and may run in parallel.
pub struct Policy {
    module: InstancePre<Exchange>,
    options: Options,
}

impl Policy {
    /// Compiles a `wasm32-unknown-unknown` waPC module.
    pub fn new(wasm: &[u8], options: Options) -> Result<Self, Error> {
        crate::metadata::sections(wasm)?;
        let module = compile(wasm, options.compilation)
            .map_err(|error| Error::Module(format!("{error:#}")))?;
        Ok(Self { module, options })
    }

    /// Judges `{request, settings}`. As in Kubewarden, a timeout or a trap is a denial with code 500.
    pub fn validate(&self, payload: &[u8], callbacks: &Callbacks) -> Response {
        self.try_validate(payload, callbacks).unwrap_or_else(|error| {
            let message = match error {
                Error::Deadline => error.to_string(),
                _ => format!("internal server error: {error}"),
            };
            Response {
                accepted: false,
                message: Some(message),
                code: Some(500),
                warnings: Vec::new(),
            }
        })
    }

    /// Like [`validate`](Self::validate), for a caller that tells a failure from a denial.
    pub fn try_validate(&self, payload: &[u8], callbacks: &Callbacks) -> Result<Response, Error> {
        self.call("validate", payload, Some(callbacks))
    }

    /// Asks the module whether it accepts these JSON settings; a refusal is [`Error::Settings`].
    pub fn validate_settings(&self, settings: &[u8]) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Reply {
            valid: bool,
            message: Option<String>,
        }
        let reply: Reply = self.call("validate_settings", settings, None)?;
        if reply.valid { Ok(()) } else { Err(Error::Settings(reply.message.unwrap_or_default())) }
    }

    /// The version of Kubewarden's protocol that the module speaks.
    pub fn protocol_version(&self) -> Result<String, Error> {
        self.call("protocol_version", &[], None)
    }

    fn call<T: DeserializeOwned>(
        &self,
        name: &str,
        payload: &[u8],
        callbacks: Option<&Callbacks>,
    ) -> Result<T, Error> {
        let limits = StoreLimitsBuilder::new().memory_size(self.options.max_memory_bytes).build();
        // One more, because the first tick may be about to fall.
        let ticks = u32::try_from(self.options.deadline.as_millis().div_ceil(TICK.as_millis()))
            .unwrap_or(u32::MAX);
        let reply = Exchange::new(name, payload, callbacks, limits)
            .run(&self.module, u64::from(ticks) + 1)?;
        serde_json::from_slice(&reply)
            .map_err(|error| Error::Guest(format!("invalid reply to {name}: {error}")))
    }
}

fn compile(wasm: &[u8], compilation: Compilation) -> wasmtime::Result<InstancePre<Exchange>> {
    let mut config = Config::new();
    config.epoch_interruption(true);
    if compilation == Compilation::Quick {
        config
            .cranelift_opt_level(OptLevel::None)
            .cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass);
        // Its frames are several times larger than Kubewarden's, which get 512 KiB. A thread has 2 MiB.
        config.max_wasm_stack(1536 << 10);
    }
    let engine = Engine::new(&config)?;
    let module = wapc::link(&engine, &Module::from_binary(&engine, wasm)?)?;

    // The clock stops by itself once the policy is dropped.
    let engine = engine.weak();
    thread::Builder::new().name("policy-clock".to_owned()).spawn(move || {
        while engine.upgrade().map(|engine| engine.increment_epoch()).is_some() {
            thread::sleep(TICK);
        }
    })?;
    Ok(module)
}
