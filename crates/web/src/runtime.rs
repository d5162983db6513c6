//! The background thread that drives every socket, and the listeners on it.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::LazyLock;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::task::{AbortHandle, JoinSet};
use trimsail_base::{Code, Error, Result};

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("trimsail-web").enable_io().enable_time();
    builder.build().expect("the system can start one more thread")
});

/// A free loopback port that is served until this is dropped, which also ends its connections.
pub struct Listener {
    pub address: SocketAddr,
    task: AbortHandle,
}

impl Listener {
    pub fn start<Served>(serve: impl Fn(TcpStream) -> Served + Send + 'static) -> Result<Self>
    where
        Served: Future<Output: Send> + Send + 'static,
    {
        let (listener, address) = bind_free_port()?;
        let task = RUNTIME.spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        let _ = stream.set_nodelay(true);
                        connections.spawn(serve(stream));
                    }
                    // Out of descriptors, most likely: let some connections end.
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                }
                while connections.try_join_next().is_some() {}
            }
        });
        Ok(Self { address, task: task.abort_handle() })
    }
}

fn bind_free_port() -> Result<(TcpListener, SocketAddr)> {
    let bind = || {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let _inside = RUNTIME.enter();
        Ok((TcpListener::from_std(listener)?, address))
    };
    bind().map_err(|cause: std::io::Error| Error::new(Code::IoError, format!("cannot open a loopback port: {cause}")))
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
    }
}
