//! One route, made from its handler's types.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use http::Method;
use serde_json::Value;
use utoipa::openapi::path::Parameter;

use super::call::Call;
use super::input::Input;
use super::reply::{Answer, Reply, Schemas, Shape};
use crate::Result;
use crate::actor::Right;
use crate::ledger::idempotency::Earlier;

type Answering = BoxFuture<'static, Result<Answer>>;
type Replay = Box<dyn Fn(Arc<Call>, Earlier) -> Answering + Send + Sync>;

pub(super) struct Operation {
    /// What a generated client calls it.
    pub name: &'static str,
    pub method: Method,
    pub path: &'static str,
    /// Checked before the request is read. The actor's method checks it again.
    pub right: Right,
    pub query: Vec<Parameter>,
    pub body: fn(&mut Schemas) -> Option<Value>,
    pub answer: fn(&mut Schemas) -> Value,
    pub run: Box<dyn Fn(Arc<Call>) -> Answering + Send + Sync>,
    /// Gives an earlier answer again, for an `Idempotency-Key`. Without one, the header is left to the handler.
    pub replay: Option<Replay>,
}

impl Operation {
    /// `route` is such as `GET /v1/events`.
    pub fn new<
        I: Input + Send + 'static,
        T: Shape + 'static,
        Work: Future<Output = Result<Reply<T>>> + Send + 'static,
    >(
        name: &'static str,
        route: &'static str,
        right: Right,
        handler: fn(Arc<Call>, I) -> Work,
    ) -> Self {
        let (method, path) = route.split_once(' ').expect("a method and a path");
        Self {
            name,
            method: method.parse().expect("a method"),
            path,
            right,
            query: I::parameters(),
            body: I::body,
            answer: T::schema,
            run: Box::new(move |call| {
                Box::pin(async move {
                    let input = I::read(&call)?;
                    Ok(handler(call, input).await?.0)
                })
            }),
            replay: None,
        }
    }

    pub fn replayed_by<T: 'static, Work: Future<Output = Result<Reply<T>>> + Send + 'static>(
        self,
        replay: fn(Arc<Call>, Earlier) -> Work,
    ) -> Self {
        let replay = move |call, earlier| -> Answering {
            Box::pin(async move { Ok(Answer { is_replay: true, ..replay(call, earlier).await?.0 }) })
        };
        Self { replay: Some(Box::new(replay)), ..self }
    }
}
