//! Starts a server: what its handlers share, and its routes.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, FromRequestParts, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::routing::get;
use axum::{Json, Router, middleware};
use tokio::net::TcpListener;
use tokio::sync::Notify;
use trimsail_api::wire::Acknowledged;
use trimsail_base::{Cancel, Code, Error, Result};
use url::Url;

use crate::billing::stripe::Stripe;
use crate::billing::{self, voiding};
use crate::database::{self, Database};
use crate::failure::{Failure, Outcome};
use crate::mail::Mailer;
use crate::metrics::{self, Metrics};
use crate::pages::HumanCheck;
use crate::plans::{self, PlansFile};
use crate::secret::Secret;
use crate::storage::Storage;
use crate::worker::Worker;
use crate::{Backends, ServeOptions, api, block_on, connections, pages};

pub type HubState = State<Arc<Hub>>;

/// What all request handlers share.
pub struct Hub {
    pub database: Database,
    pub storage: Storage,
    pub secret: Secret,
    pub plans: PlansFile,
    pub stripe: Option<Stripe>,
    pub mailer: Option<Mailer>,
    pub human_check: HumanCheck,
    /// An origin, with no slash at its end.
    pub public_url: String,
    pub keep_seconds: i64,
    pub metrics: Metrics,
    /// Wakes this process's worker when a job is accepted, so that it need not wait for its next poll.
    pub new_work: Notify,
    behind_proxy: bool,
}

/// Serves until `cancel`. `on_ready` is given the public URL and the bound address once requests are taken.
pub fn serve(
    backends: &Backends,
    options: &ServeOptions,
    cancel: &Cancel,
    on_ready: impl FnOnce(&str, SocketAddr),
) -> Result<()> {
    block_on(async {
        let cannot_listen = |cause| {
            Error::new(Code::IoError, format!("cannot listen on {} ({cause}); change --listen", options.listen))
        };
        let listener = TcpListener::bind(options.listen).await.map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let hub = Arc::new(Hub::open(backends, options, address).await?);
        let worker = match options.worker.clone() {
            Some(options) => Some(Worker::open(hub.database.clone(), hub.storage.clone(), options, cancel).await?),
            None => None,
        };
        on_ready(&hub.public_url, address);
        tracing::info!(%address, public_url = hub.public_url, "listening");

        let serving = connections::serve(listener, router(hub.clone()), cancel);
        let working = async {
            if let Some(worker) = worker {
                worker.run(&hub.new_work).await;
            }
        };
        tokio::select! {
            _ = async { tokio::join!(serving, working) } => {}
            () = voiding::run_forever(&hub) => {}
        }
        Ok(())
    })
}

impl Hub {
    async fn open(backends: &Backends, options: &ServeOptions, address: SocketAddr) -> Result<Self> {
        let plans_text = match &options.plans {
            Some(path) => std::fs::read_to_string(path).map_err(|cause| Error::input(path, &cause))?,
            None => plans::BUILT_IN.to_owned(),
        };
        let plans = PlansFile::parse(&plans_text)?;
        let stripe = Stripe::from_environment()?;
        if stripe.is_none() && !billing::offers(&plans).is_empty() {
            tracing::warn!("the plans have prices, but nothing can be bought until STRIPE_SECRET_KEY is set");
        }
        let public_url = public_url(options.public_url.as_deref(), address)?;
        let database = Database::open(backends.database_url.as_deref()).await?;
        let secret = Secret::load(&database).await?;
        // `hub admin` reads these, so that it needs no flags of its own.
        let publish = async {
            let mut connection = database.write.acquire().await?;
            database::set(&mut connection, "plans", &plans_text).await?;
            database::set(&mut connection, "secret_fingerprint", &secret.fingerprint()).await?;
            database::set(&mut connection, "public_url", &public_url).await
        };
        publish.await.map_err(database::unusable)?;
        Ok(Self {
            storage: Storage::open(backends.storage_url.as_deref()).await?,
            secret,
            mailer: Mailer::from_environment()?,
            human_check: HumanCheck::from_environment()?,
            database,
            plans,
            stripe,
            public_url,
            keep_seconds: options.keep.as_secs() as i64,
            metrics: Metrics::default(),
            new_work: Notify::new(),
            behind_proxy: options.behind_proxy,
        })
    }
}

/// Links never come from a request's `Host`, which its sender chooses.
fn public_url(chosen: Option<&str>, bound: SocketAddr) -> Result<String> {
    let Some(chosen) = chosen else {
        if bound.ip().is_unspecified() {
            tracing::warn!("links lead to localhost, so they work on this machine alone; set --public-url");
            return Ok(format!("http://localhost:{}", bound.port()));
        }
        return Ok(format!("http://{bound}"));
    };
    let url = Url::parse(chosen).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.path() == "/");
    url.map(|url| url.origin().ascii_serialization())
        .ok_or_else(|| Error::invalid_argument("--public-url must be like https://hub.example.org, with no path"))
}

fn router(hub: Arc<Hub>) -> Router {
    let wrong_method = || async {
        Failure::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", "the route takes another method; see Allow")
    };
    api::router()
        .merge(pages::router(&hub))
        .route("/healthz", get(health))
        .route("/metrics", get(metrics::page))
        .fallback(|| async {
            Failure::new(StatusCode::NOT_FOUND, "not_found", "there is nothing at this address; check it")
        })
        .method_not_allowed_fallback(wrong_method)
        .layer(middleware::from_fn(pages::show_failures))
        .layer(middleware::from_fn_with_state(hub.clone(), metrics::observe))
        .with_state(hub)
}

async fn health(State(hub): HubState) -> Outcome<Json<Acknowledged>> {
    sql!("SELECT 1").execute(&hub.database.read).await?;
    Ok(Json(Acknowledged::OK))
}

/// Who a request counts against in rate limits: its IPv4 address, or its IPv6 /64, since one user holds all of that.
pub struct ClientAddress(pub String);

impl FromRequestParts<Arc<Hub>> for ClientAddress {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(parts: &mut Parts, hub: &Arc<Hub>) -> Result<Self, Self::Rejection> {
        let forwarded = if hub.behind_proxy { forwarded_address(parts) } else { None };
        let direct = parts.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip());
        Ok(Self(match forwarded.or(direct).map(|address| address.to_canonical()) {
            Some(IpAddr::V6(address)) => format!("{:x?}", &address.segments()[..4]),
            other => format!("{other:?}"),
        }))
    }
}

/// The last entry of `X-Forwarded-For`, which the proxy added. A client can write the earlier ones itself.
fn forwarded_address(parts: &Parts) -> Option<IpAddr> {
    let last_header = parts.headers.get_all("x-forwarded-for").iter().next_back()?;
    let last_entry = last_header.to_str().ok()?.rsplit(',').next()?;
    last_entry.trim().parse().ok()
}
