//! Takes one event through the core's flow table, doing the I/O of each step.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::poll_immediate;
use lacre::Code;
use lacre::receive::{
    Action, Fault, Limit, Next, POOL_TIMEOUT_MILLIS, Report, STORE_TIMEOUT_MILLIS, Signal, Step, Transition,
};
use tokio::time::timeout;

use crate::failure::because;
use crate::store::Answer;
use crate::{BoxError, Delivery, Outcome, in_background};

/// A run of steps. If it is dropped midway, the table says what goes on in the background.
pub(crate) struct Attempt {
    delivery: Delivery,
    /// The step under way.
    step: Option<Step>,
    call: Option<Answer<'static, Signal>>,
    thrown: Option<BoxError>,
    latest_error: Option<BoxError>,
    /// Whether the handler was called.
    pub has_run: bool,
    /// The text of the first thing that went wrong.
    pub failure: Option<String>,
}

impl Attempt {
    pub fn new(delivery: Delivery) -> Self {
        Self { delivery, step: None, call: None, thrown: None, latest_error: None, has_run: false, failure: None }
    }

    pub async fn finish(&mut self) -> Outcome {
        let first = if self.delivery.route().tx.is_some() { Step::Begin } else { Step::Claim };
        self.follow(first).await.unwrap_or(Outcome::Refused(Code::HandlerFailed))
    }

    async fn follow(&mut self, mut step: Step) -> Option<Outcome> {
        let mut ticks = 0;
        loop {
            self.step = Some(step);
            let answer = match self.start(step) {
                Some(signal) => Some(Ok(signal)),
                None => self.wait(step.limit(), &mut ticks).await,
            };
            self.step = None;
            let signal = self.read(step, answer, ticks);
            let transition = step.after(signal);
            self.act_on(transition);
            match transition.next {
                Next::Wait => {}
                Next::Do(next) => (step, ticks, self.call) = (next, 0, None),
                Next::Reply(outcome) => return Some(outcome),
                Next::End => return None,
            }
        }
    }

    /// Makes the step's call, unless one is under way. It gives the signal if that is known at once.
    fn start(&mut self, step: Step) -> Option<Signal> {
        if self.call.is_some() {
            return None;
        }
        let settings = self.delivery.settings();
        if let Action::Store(operation) = step.action()
            && let Some(signal) = settings.store.run_now(operation, self.delivery.claim(), settings.lease)
        {
            return Some(signal);
        }
        self.has_run |= step.action() == Action::Handle;
        self.call = Some(call(self.delivery.clone(), step.action()));
        None
    }

    /// `None` once the limit has passed.
    async fn wait(&mut self, limit: Limit, ticks: &mut u32) -> Option<Result<Signal, BoxError>> {
        let settings = self.delivery.settings();
        let is_pool_busy = || settings.store.transactions().is_some_and(|store| store.are_under_way());
        let millis = match limit {
            Limit::Store | Limit::Pool => Some(STORE_TIMEOUT_MILLIS),
            Limit::Renewal => (*ticks <= settings.lease.renewals()).then(|| settings.lease.renew_every_millis().into()),
            Limit::Lease => Some(settings.lease.millis().into()),
            Limit::Never => None,
        };
        let call = self.call.as_mut()?;
        *ticks += 1;
        if let Some(answer) = poll_immediate(&mut *call).await {
            return Some(answer);
        }
        let Some(millis) = millis else { return Some(call.await) };
        match within(millis, call).await {
            None if limit == Limit::Pool && is_pool_busy() => within(POOL_TIMEOUT_MILLIS - millis, call).await,
            answer => answer,
        }
    }

    fn read(&mut self, step: Step, answer: Option<Result<Signal, BoxError>>, ticks: u32) -> Signal {
        match answer {
            Some(Ok(signal)) => signal,
            Some(Err(error)) if step.action() == Action::Handle => {
                self.thrown = Some(error);
                if self.delivery.is_enlisted() { Signal::FailedEnlisted } else { Signal::Failed }
            }
            Some(Err(error)) => {
                self.latest_error = Some(error);
                Signal::Failed
            }
            None if step.limit() != Limit::Renewal => {
                self.latest_error = Some("it took too long".into());
                Signal::TimedOut
            }
            None if ticks > self.delivery.settings().lease.renewals() => Signal::Overdue,
            None => Signal::TimedOut,
        }
    }

    fn act_on(&mut self, Transition { report, meanwhile, .. }: Transition) {
        if let Some(step) = meanwhile {
            let call = if step.action() == Action::Await { self.call.take() } else { None };
            self.go_on_in_background(step, call);
        }
        let (code, error) = match report {
            None => return,
            Some(Report::Thrown) => (Code::HandlerFailed, self.thrown.take().unwrap_or_else(|| "it failed".into())),
            Some(Report::Fault(fault)) => {
                let thrown = self.thrown.take_if(|_| fault == Fault::FailedAfterCommit);
                (lacre::Error::from(fault).code(), because(fault, thrown.or(self.latest_error.take())))
            }
        };
        self.failure.get_or_insert_with(|| error.to_string());
        self.delivery.report(code, &*error);
    }

    fn go_on_in_background(&self, step: Step, call: Option<Answer<'static, Signal>>) {
        let mut flow = Self::new(self.delivery.clone());
        flow.call = call;
        in_background(async move { _ = flow.follow(step).await }.boxed());
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        let Some(step) = self.step else { return };
        let Transition { next, meanwhile, .. } = step.after(Signal::Cancelled);
        // A handler is dropped here, before its lease or transaction is given up.
        let call = self.call.take().filter(|_| step.action() != Action::Handle);
        self.delivery.end();
        match (next, meanwhile) {
            (Next::Do(next), _) => self.go_on_in_background(next, None),
            (_, Some(late)) => self.go_on_in_background(late, call),
            // A commit or a release that has started is left to land.
            _ => call.into_iter().for_each(|call| in_background(call.map(drop))),
        }
    }
}

/// Boxed, so that what answers at once pays for no timer, nor for moving a larger future.
async fn within<T>(millis: u64, call: &mut Answer<'static, T>) -> Option<Result<T, BoxError>> {
    Box::pin(timeout(Duration::from_millis(millis), call)).await.ok()
}

/// Owns all that it needs, so that it can outlive the request.
fn call(delivery: Delivery, action: Action) -> Answer<'static, Signal> {
    if action == Action::Handle {
        return Box::pin(handle(delivery));
    }
    Box::pin(async move {
        let (settings, claim) = (delivery.settings(), delivery.claim());
        if let Action::Store(operation) = action {
            return settings.store.run(operation, claim, settings.lease).await;
        }
        let store = settings.store.transactions().ok_or_else(|| because(Fault::NoOwnTransactions, None))?;
        match (action, delivery.take_transaction()) {
            (Action::Begin, _) => Ok(match store.begin(claim, settings.lease).await? {
                Ok(transaction) => delivery.keep_transaction(transaction),
                Err(signal) => signal,
            }),
            (Action::Commit, Some(transaction)) => transaction.commit(claim).await.map(|()| Signal::Done),
            (Action::Rollback, Some(transaction)) => transaction.rollback().await.map(|()| Signal::NotDone),
            // To abandon a transaction is to drop it, now that its handler has been dropped.
            _ => Ok(Signal::NotDone),
        }
    })
}

/// Runs the handler, and takes a panic as a failure.
pub(crate) async fn handle(delivery: Delivery) -> Result<Signal, BoxError> {
    let result = match catch_unwind(AssertUnwindSafe(|| (delivery.route().handler)(delivery.clone()))) {
        Ok(work) => AssertUnwindSafe(work).catch_unwind().await,
        Err(panic) => Err(panic),
    };
    delivery.end();
    result.unwrap_or_else(|_| Err("the handler panicked".into()))?;
    Ok(if delivery.is_enlisted() { Signal::Enlisted } else { Signal::Returned })
}
