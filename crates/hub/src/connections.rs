//! Accepts connections, and closes those whose clients have gone quiet.

use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::serve::Listener;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutStream;
use tower_http::timeout::RequestBodyTimeoutLayer;
use trimsail_base::Cancel;

use crate::cancelled;

/// How long a client may take to send a request's headers, and how long it may pause while it sends or receives a body.
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);

/// Serves until `cancel`, and then finishes the requests that have begun.
pub async fn serve(mut listener: TcpListener, router: Router, cancel: &Cancel) {
    raise_file_limit();
    let router = router.layer(RequestBodyTimeoutLayer::new(IDLE_TIMEOUT));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT);
    let shutdown = GracefulShutdown::new();
    let accepting = async {
        loop {
            // axum's `accept` retries after an error, where tokio's would return it.
            let (stream, peer) = Listener::accept(&mut listener).await;
            let _ = stream.set_nodelay(true);
            let mut stream = TimeoutStream::new(stream);
            stream.set_write_timeout(Some(IDLE_TIMEOUT));
            let service = TowerToHyperService::new(router.clone());
            let service = service_fn(move |mut request: Request<Incoming>| {
                request.extensions_mut().insert(ConnectInfo(peer));
                service.call(request)
            });
            tokio::spawn(shutdown.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service)));
        }
    };
    tokio::select! {
        () = accepting => {}
        () = cancelled(cancel.clone()) => {}
    }
    drop(listener);
    shutdown.shutdown().await;
}

/// Each connection is an open file, and the usual soft limit is 1,024.
fn raise_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        // macOS has no hard limit, and refuses a soft one above this.
        const OPEN_MAX: u64 = 10_240;
        let limit = getrlimit(Resource::Nofile);
        let wanted = Some(limit.maximum.unwrap_or(OPEN_MAX));
        if limit.current.is_some() && limit.current < wanted {
            let _ = setrlimit(Resource::Nofile, Rlimit { current: wanted, ..limit });
        }
    }
}
