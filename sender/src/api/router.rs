use std::sync::LazyLock;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, any, get, on};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};

use super::operations::OPERATIONS;
use super::reply::{json_response, refusal};
use super::{openapi, serve};
use crate::actor::Right;
use crate::metrics::Standing;
use crate::{Error, Result, Sender};

pub(crate) fn router(sender: Sender) -> Router {
    static DOCUMENT: LazyLock<String> = LazyLock::new(|| openapi::document().to_string());
    let router = OPERATIONS.iter().fold(Router::new(), |router, operation| {
        let filter = MethodFilter::try_from(operation.method.clone()).expect("a standard method");
        router.route(
            operation.path,
            on(filter, move |State(sender), request: Request| serve::serve(sender, operation, request)),
        )
    });
    router
        .route("/healthz", get(health))
        .route("/metrics", get(metrics))
        .route("/openapi.json", get(async || json_response(StatusCode::OK, DOCUMENT.as_str())))
        .route("/v1/{*rest}", any(async || refusal(&Error::missing("path", "route"))))
        .method_not_allowed_fallback(async || {
            refusal(&Error::refused(405, "method_not_allowed", None, "This route has no such method."))
        })
        .with_state(sender)
}

async fn health(State(sender): State<Sender>) -> Response {
    match sender.is_healthy() {
        true => json_response(StatusCode::OK, r#"{"status":"ok"}"#),
        false => json_response(StatusCode::SERVICE_UNAVAILABLE, r#"{"status":"stuck"}"#),
    }
}

async fn metrics(State(sender): State<Sender>, headers: HeaderMap) -> Response {
    const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    match standing(&sender, &headers).await {
        Ok(standing) => ([(CONTENT_TYPE, OPEN_METRICS)], sender.0.metrics.render(&standing)).into_response(),
        Err(error) => refusal(&error),
    }
}

async fn standing(sender: &Sender, headers: &HeaderMap) -> Result<Standing> {
    let actor = serve::authenticate(sender, headers).await?;
    actor.require(Right::Monitor)?;
    let mut db = actor.read().await?;
    let (backlog, unhealthy) = (db.backlog().await?, db.count_unhealthy().await?);
    let oldest = [backlog.first_queued, backlog.first_scheduled].into_iter().flatten().map(|place| place.time()).min();
    Ok(Standing {
        open_deliveries: backlog.open,
        oldest_due: Duration::from_millis(oldest.map_or(0, |time| sender.now().millis().saturating_sub(time.millis()))),
        failing_endpoints: unhealthy.failing,
        disabled_endpoints: unhealthy.disabled,
    })
}
