//! Opens the sockets.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Context, Result};
use socket2::{Domain, Socket, Type};
use tokio::net::TcpListener;

const BACKLOG: i32 = 1024;

/// The provider's socket, and the one for health and metrics.
pub struct Listeners {
    pub(crate) provider: TcpListener,
    pub(crate) health: TcpListener,
}

impl Listeners {
    /// Listens on both addresses. `[::]` means every address, of IPv4 too. Call it inside a Tokio runtime.
    pub fn bind(provider: SocketAddr, health: SocketAddr) -> Result<Self> {
        let bind = |address| {
            with_fallback(address, listen).with_context(|| format!("cannot listen on {address}"))
        };
        Ok(Self { provider: bind(provider)?, health: bind(health)? })
    }
}

/// Systems differ in the error by which they say that they have no IPv6.
fn with_fallback<T>(
    address: SocketAddr,
    listen: impl Fn(SocketAddr) -> io::Result<T>,
) -> io::Result<T> {
    match listen(address) {
        Err(error)
            if address.ip() == Ipv6Addr::UNSPECIFIED && error.kind() != ErrorKind::AddrInUse =>
        {
            listen((Ipv4Addr::UNSPECIFIED, address.port()).into())
        }
        outcome => outcome,
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    // On Windows this would let two programs share the port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    TcpListener::from_std(socket.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_ipv6_only_the_wildcard_falls_back_to_ipv4() {
        let bound = |address: &str, error: ErrorKind| {
            let listen = |tried: SocketAddr| {
                if tried.is_ipv4() { Ok(tried.to_string()) } else { Err(error.into()) }
            };
            with_fallback(address.parse().unwrap(), listen).ok()
        };
        assert_eq!(bound("[::]:8443", ErrorKind::Unsupported).as_deref(), Some("0.0.0.0:8443"));
        assert_eq!(bound("[::1]:8443", ErrorKind::Unsupported), None);
        assert_eq!(bound("[::]:8443", ErrorKind::AddrInUse), None);
    }
}
