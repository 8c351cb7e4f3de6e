//! The host's half of the waPC protocol.
//!
//! Kubewarden uses the `wasmtime-provider` crate for this. That crate turns on most of wasmtime (the component model,
//! garbage collection, profilers, a disk cache), none of which a policy needs.

use wasmtime::{
    Caller, Engine, Extern, InstancePre, Linker, Memory, Module, Result, Store, StoreLimits, Trap,
};

use crate::{Callbacks, Error};

/// The state of one call into one instance.
pub(crate) struct Exchange {
    operation: String,
    payload: Vec<u8>,
    guest_reply: Option<Result<Vec<u8>, String>>,
    host_response: Vec<u8>,
    host_error: Vec<u8>,
    callbacks: Option<Callbacks>,
    limits: StoreLimits,
}

type Guest<'a> = Caller<'a, Exchange>;

impl Exchange {
    pub(crate) fn new(
        operation: &str,
        payload: &[u8],
        callbacks: Option<&Callbacks>,
        limits: StoreLimits,
    ) -> Self {
        Self {
            operation: operation.to_owned(),
            payload: payload.to_vec(),
            guest_reply: None,
            host_response: Vec::new(),
            host_error: Vec::new(),
            callbacks: callbacks.cloned(),
            limits,
        }
    }

    /// Runs the call in a new instance, for at most `ticks` of the engine's epoch.
    pub(crate) fn run(self, module: &InstancePre<Self>, ticks: u64) -> Result<Vec<u8>, Error> {
        let mut store = Store::new(module.module().engine(), self);
        store.limiter(|exchange| &mut exchange.limits);
        store.set_epoch_deadline(ticks);
        let succeeded =
            call_guest(module, &mut store).map_err(|error| match error.downcast_ref::<Trap>() {
                Some(Trap::Interrupt) => Error::Deadline,
                _ => Error::Guest(error.root_cause().to_string()),
            })?;
        match store.into_data().guest_reply {
            Some(Ok(reply)) if succeeded => Ok(reply),
            Some(Err(message)) => Err(Error::Guest(message)),
            _ => Err(Error::Guest("the module gave no reply".to_owned())),
        }
    }

    fn answer(
        &self,
        binding: &str,
        namespace: &str,
        operation: &str,
        payload: &[u8],
    ) -> Result<Vec<u8>, String> {
        match (binding, namespace, &self.callbacks) {
            ("kubewarden", "kubernetes", Some(callbacks)) => callbacks.call(operation, payload),
            ("kubewarden", ..) => Err(format!(
                "Policy has not been granted access to the '{namespace}/{operation}' host capability. \
                 The violation has been reported."
            )),
            _ => Err(format!("unknown binding: {binding}")),
        }
    }
}

fn call_guest(module: &InstancePre<Exchange>, store: &mut Store<Exchange>) -> Result<bool> {
    let instance = module.instantiate(&mut *store)?;
    for starter in ["_start", "wapc_init"] {
        if let Some(function) = instance.get_func(&mut *store, starter) {
            function.typed::<(), ()>(&*store)?.call(&mut *store, ())?;
        }
    }
    let lengths = (length(store.data().operation.as_bytes())?, length(&store.data().payload)?);
    Ok(instance
        .get_typed_func::<(u32, u32), i32>(&mut *store, "__guest_call")?
        .call(store, lengths)?
        == 1)
}

/// Binds a module's imports. Anything but waPC's own is refused.
pub(crate) fn link(engine: &Engine, module: &Module) -> Result<InstancePre<Exchange>> {
    if let Some(name) =
        ["memory", "__guest_call"].into_iter().find(|name| module.get_export(name).is_none())
    {
        wasmtime::bail!("it does not export `{name}`");
    }
    let mut linker = Linker::new(engine);
    linker.func_wrap(
        "wapc",
        "__guest_request",
        |mut guest: Guest, operation: u32, payload: u32| {
            write(&mut guest, operation, |exchange| exchange.operation.as_bytes())?;
            write(&mut guest, payload, |exchange| &exchange.payload)
        },
    )?;
    linker.func_wrap(
        "wapc",
        "__guest_response",
        |mut guest: Guest, at: u32, len: u32| -> Result<()> {
            guest.data_mut().guest_reply = Some(Ok(read(&mut guest, at, len)?));
            Ok(())
        },
    )?;
    linker.func_wrap(
        "wapc",
        "__guest_error",
        |mut guest: Guest, at: u32, len: u32| -> Result<()> {
            guest.data_mut().guest_reply = Some(Err(read_text(&mut guest, at, len)?));
            Ok(())
        },
    )?;
    linker.func_wrap("wapc", "__host_call", host_call)?;
    linker.func_wrap("wapc", "__host_response_len", |guest: Guest| {
        length(&guest.data().host_response)
    })?;
    linker.func_wrap("wapc", "__host_response", |mut guest: Guest, at: u32| {
        write(&mut guest, at, |exchange| &exchange.host_response)
    })?;
    linker
        .func_wrap("wapc", "__host_error_len", |guest: Guest| length(&guest.data().host_error))?;
    linker.func_wrap("wapc", "__host_error", |mut guest: Guest, at: u32| {
        write(&mut guest, at, |exchange| &exchange.host_error)
    })?;
    linker.func_wrap("wapc", "__console_log", |_at: u32, _len: u32| {})?;
    linker.instantiate_pre(module)
}

#[expect(clippy::too_many_arguments, reason = "waPC fixes the signature")]
fn host_call(
    mut guest: Guest,
    binding_at: u32,
    binding_len: u32,
    namespace_at: u32,
    namespace_len: u32,
    operation_at: u32,
    operation_len: u32,
    payload_at: u32,
    payload_len: u32,
) -> Result<i32> {
    let binding = read_text(&mut guest, binding_at, binding_len)?;
    let namespace = read_text(&mut guest, namespace_at, namespace_len)?;
    let operation = read_text(&mut guest, operation_at, operation_len)?;
    let payload = read(&mut guest, payload_at, payload_len)?;

    let exchange = guest.data_mut();
    let answer = exchange.answer(&binding, &namespace, &operation, &payload);
    let succeeded = answer.is_ok();
    (exchange.host_response, exchange.host_error) = match answer {
        Ok(response) => (response, Vec::new()),
        Err(message) => (Vec::new(), message.into_bytes()),
    };
    Ok(succeeded.into())
}

fn length(bytes: &[u8]) -> Result<u32> {
    Ok(u32::try_from(bytes.len())?)
}

fn memory(guest: &mut Guest) -> Result<Memory> {
    guest
        .get_export("memory")
        .and_then(Extern::into_memory)
        .ok_or_else(|| wasmtime::Error::msg("no exported memory"))
}

fn read(guest: &mut Guest, at: u32, len: u32) -> Result<Vec<u8>> {
    let bytes =
        memory(guest)?.data(&*guest).get(at as usize..).and_then(|rest| rest.get(..len as usize));
    Ok(bytes.ok_or(Trap::MemoryOutOfBounds)?.to_vec())
}

fn read_text(guest: &mut Guest, at: u32, len: u32) -> Result<String> {
    Ok(String::from_utf8_lossy(&read(guest, at, len)?).into_owned())
}

fn write(guest: &mut Guest, at: u32, source: fn(&Exchange) -> &[u8]) -> Result<()> {
    let (memory, exchange) = memory(guest)?.data_and_store_mut(guest);
    let bytes = source(exchange);
    let target = memory.get_mut(at as usize..).and_then(|rest| rest.get_mut(..bytes.len()));
    target.ok_or(Trap::MemoryOutOfBounds)?.copy_from_slice(bytes);
    Ok(())
}
