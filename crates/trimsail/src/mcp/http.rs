//! The Streamable HTTP transport.
//!
//! Any web page can send requests to a loopback port, so `Host` and `Origin` are checked. Anywhere else, anyone can,
//! so a token is required.

use std::convert::Infallible;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Request, Response, StatusCode, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use subtle::ConstantTimeEq;
use trimsail_base::{Cancel, Code, Error, Result};

use super::{MAX_MESSAGE_BYTES, Server};

const TOKEN_VARIABLE: &str = "TRIMSAIL_MCP_TOKEN";
const POLL: Duration = Duration::from_millis(100);

/// Serves until `stop`. `on_ready` is told the address, which has a real port where 0 was asked for.
pub fn serve(server: Server, address: SocketAddr, stop: &Cancel, on_ready: impl FnOnce(SocketAddr)) -> Result<()> {
    let token: Option<Arc<str>> = std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty()).map(Into::into);
    if token.is_none() && !address.ip().is_loopback() {
        let message =
            format!("other machines can reach {address}; set {TOKEN_VARIABLE} to a long secret, or use 127.0.0.1");
        return Err(Error::invalid_argument(message));
    }
    let failed = |cause: std::io::Error| Error::new(Code::IoError, format!("cannot serve on {address}: {cause}"));
    let listener = TcpListener::bind(address).map_err(failed)?;
    let address = listener.local_addr().map_err(failed)?;
    listener.set_nonblocking(true).map_err(failed)?;
    let service = StreamableHttpService::new(
        move || Ok(server.new_session()),
        Arc::new(LocalSessionManager::default()),
        config(address),
    );

    super::block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener).map_err(failed)?;
        on_ready(address);
        while !stop.is_cancelled() {
            let stream = match tokio::time::timeout(POLL, listener.accept()).await {
                Ok(Ok((stream, _))) => stream,
                // Out of descriptors, most likely: let some connections end.
                Ok(Err(_)) => {
                    tokio::time::sleep(POLL).await;
                    continue;
                }
                Err(_) => continue,
            };
            let _ = stream.set_nodelay(true);
            let service = service.clone();
            let token = token.clone();
            let answer = service_fn(move |request: Request<Incoming>| {
                let service = service.clone();
                let is_authorised = token.as_ref().is_none_or(|token| has_bearer_token(request.headers(), token));
                async move {
                    Ok::<_, Infallible>(if is_authorised {
                        service.handle(request).await
                    } else {
                        unauthorised().map(BodyExt::boxed)
                    })
                }
            });
            tokio::spawn(http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), answer));
        }
        Ok(())
    })
}

fn config(address: SocketAddr) -> StreamableHttpServerConfig {
    let own_names = [address.to_string(), format!("localhost:{}", address.port())];
    let config = StreamableHttpServerConfig::default()
        .with_max_request_body_bytes(MAX_MESSAGE_BYTES)
        .with_allowed_origins(own_names.map(|name| format!("http://{name}")));
    if address.ip().is_loopback() {
        config.with_allowed_hosts(["localhost", "127.0.0.1", "::1", &address.ip().to_string()])
    } else {
        // The server's names on the network are unknown. The token stops DNS rebinding instead, since no page has it.
        config.disable_allowed_hosts()
    }
}

fn has_bearer_token(headers: &HeaderMap, token: &str) -> bool {
    let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    credentials.is_some_and(|(scheme, given)| {
        scheme.eq_ignore_ascii_case("bearer") && given.trim().as_bytes().ct_eq(token.as_bytes()).into()
    })
}

fn unauthorised() -> Response<Full<hyper::body::Bytes>> {
    let response = Response::builder().status(StatusCode::UNAUTHORIZED).header(header::WWW_AUTHENTICATE, "Bearer");
    response.body("send the server's token as `Authorization: Bearer TOKEN`\n".into()).expect("the header is valid")
}
