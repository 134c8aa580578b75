//! Drives the core's worker.

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::{Fuse, pending};
use futures_util::{FutureExt, StreamExt, stream};
use lacre::inbox::{Action, Counts, Duty, Ending, Route, Worker};
use lacre::receive::{Fault, Signal};
use lacre::{Code, Error};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::attempt::{self, Attempt};
use crate::failure::because;
use crate::{BoxError, Delivery, Failure, Outcome, Receiver, lock};

impl Receiver {
    /// Runs the inbox's events until `stop` is ready, and then finishes what is running. Any number of
    /// workers may share an inbox. It outlasts a store that is down.
    pub async fn work(&self, stop: impl Future<Output = ()>) -> Result<(), BoxError> {
        self.serve(Duty { namespace: self.0.namespace.clone(), ..Duty::default() }, stop).await.map(drop)
    }

    /// As [`work`](Self::work), for every namespace that starts with `prefix`, such as one for each tenant.
    /// A handler tells them apart by [`Delivery::namespace`].
    pub async fn work_for_prefix(&self, prefix: &str, stop: impl Future<Output = ()>) -> Result<(), BoxError> {
        self.serve(Duty { namespace: prefix.into(), is_prefix: true, ..Duty::default() }, stop).await.map(drop)
    }

    /// Runs what is due, and starts nothing once `limit` has passed.
    pub async fn drain(&self, limit: Option<Duration>) -> Result<Counts, BoxError> {
        let (namespace, seconds) = (self.0.namespace.clone(), limit.map(|limit| limit.as_secs_f64()));
        self.serve(Duty { namespace, drains: true, seconds, ..Duty::default() }, pending()).await
    }

    async fn serve(&self, duty: Duty, stop: impl Future<Output = ()>) -> Result<Counts, BoxError> {
        let settings = &self.0;
        let (Some(options), Some(store)) = (&settings.inbox, settings.store.inbox()) else {
            return Err(Error::new(Code::OptionInvalid, "work and drain need a receiver with the inbox option.").into());
        };
        let mut notices = if duty.drains { stream::pending().boxed() } else { store.backend().listen() };
        let route = |route: &crate::settings::Route| Route {
            pattern: route.pattern.clone(),
            is_transactional: route.tx.is_some(),
        };
        let duty = Duty {
            routes: settings.routes.iter().map(route).collect(),
            connections: store.backend().connections(),
            lease_millis: settings.lease.millis().into(),
            keep_millis: settings.store.retention_millis(),
            token: format!("{:x}", fastrand::u128(..)),
            does_chores: true,
            is_local: store.backend().is_local(),
            ..duty
        };
        let worker = Arc::new(Mutex::new(Worker::new(options.clone(), duty)?));
        let (start, mut wakes, mut jobs) = (Instant::now(), store.wakes(), JoinSet::new());
        let now = move || start.elapsed().as_millis() as u64;
        let (mut stop, mut query, mut last_error) = (pin!(stop.fuse()), pin!(Fuse::terminated()), None);
        loop {
            let action = lock(&worker).next(now());
            match action {
                Action::Query(operation, input) => {
                    query.set(async move { store.query(operation, &input).await }.fuse())
                }
                Action::Run(run) => {
                    let (job, worker) = (run.job, worker.clone());
                    let delivery = Delivery::of_inbox(settings.clone(), run, worker.clone());
                    jobs.spawn(run_job(delivery, move |ending| lock(&worker).finish(job, ending, now())));
                }
                Action::Report { id, error, .. } => {
                    (settings.on_error)(Failure { code: error.code(), id: Some(&id), error: &error });
                }
                Action::Unhandled(event_type) => settings.notices.unhandled(&event_type),
                Action::End { is_unavailable: true, .. } => {
                    return Err(last_error.unwrap_or_else(|| because(Fault::StoreUnavailable, None)));
                }
                Action::End { counts, .. } => return Ok(counts),
                Action::Wait { millis } => tokio::select! {
                    answer = &mut query => {
                        lock(&worker).answer(answer.as_deref().ok(), now());
                        if let Err(cause) = answer {
                            let error = last_error.insert(because(Fault::StoreUnavailable, Some(cause)));
                            (settings.on_error)(Failure { code: Code::StoreUnavailable, id: None, error: &**error });
                        }
                    }
                    Some(_) = jobs.join_next() => while jobs.try_join_next().is_some() {},
                    Ok(()) = wakes.changed() => lock(&worker).wake(),
                    Some(is_listening) = notices.next() => lock(&worker).set_listening(is_listening),
                    () = &mut stop => lock(&worker).stop(),
                    () = sleep(Duration::from_millis(millis)) => {}
                },
            }
        }
    }
}

/// The worker holds the lease, so only a transaction of lacre's takes the steps of a request.
async fn run_job(delivery: Delivery, finish: impl FnOnce(Ending)) {
    if delivery.route().tx.is_some() {
        let mut attempt = Attempt::new(delivery);
        return finish(match attempt.finish().await {
            Outcome::Handled | Outcome::Duplicate => Ending::Committed,
            // Whether it committed is unknown, and the worker will look.
            Outcome::Refused(Code::StoreUnavailable) if attempt.has_run => Ending::Enlisted,
            _ if attempt.has_run => Ending::Failed(attempt.failure.as_deref().unwrap_or_default()),
            _ => Ending::NotRun,
        });
    }
    match attempt::handle(delivery.clone()).await {
        Ok(signal) => finish(if signal == Signal::Enlisted { Ending::Enlisted } else { Ending::Returned }),
        Err(error) => {
            finish(Ending::Failed(&error.to_string()));
            delivery.report(Code::HandlerFailed, &*error);
        }
    }
}
