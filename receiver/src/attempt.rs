//! Takes one event through the core's claim rules, doing the I/O of each step.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{Either, poll_immediate, select};
use lacre::receive::{Action, Fault, MAX_HOLD_MILLIS, Next, Operation, Report, STORE_TIMEOUT_MILLIS, Signal, Step};
use lacre::{Code, Error};
use tokio::time::{sleep, timeout};

use crate::receiver::Handler;
use crate::{BoxError, Delivery, Failure, Outcome};

pub(crate) async fn finish(delivery: &Delivery, handler: &Handler) -> Outcome {
    let mut step = Step::Claim;
    loop {
        let signal = match step.action() {
            Action::Store(operation) => ask(delivery, operation).await,
            _ => run(delivery, handler).await,
        };
        let transition = step.after(signal);
        if let Some(Report::Fault(fault)) = transition.report
            && fault != Fault::StoreUnavailable
        {
            let error = Error::from(fault);
            report(delivery, error.code(), error.into());
        }
        match transition.next {
            Next::Do(following) => step = following,
            Next::Reply(outcome) => return outcome,
            Next::Wait | Next::End => unreachable!("no signal that leads there is given"),
        }
    }
}

async fn ask(delivery: &Delivery, operation: Operation) -> Signal {
    let settings = delivery.settings();
    let mut asking = settings.store.run(operation, delivery.claim(), settings.lease);
    let answer = match poll_immediate(&mut asking).await {
        Some(answer) => answer,
        // Boxed, so that what answers at once pays for no timer, nor for moving a larger future.
        None => {
            let in_time = Box::pin(timeout(Duration::from_millis(STORE_TIMEOUT_MILLIS), asking));
            in_time.await.unwrap_or_else(|late| Err(late.into()))
        }
    };
    answer.unwrap_or_else(|error| report(delivery, Code::StoreUnavailable, error))
}

async fn run(delivery: &Delivery, handler: &Handler) -> Signal {
    let mut work = pin!(AssertUnwindSafe(async { handler(delivery.clone()).await }).catch_unwind());
    let result = match poll_immediate(&mut work).await {
        Some(result) => result,
        None => match select(work, Box::pin(keep_renewing(delivery))).await {
            Either::Left((result, _)) => result,
            Either::Right((never, _)) => match never {},
        },
    };
    match result.unwrap_or_else(|_| Err("the handler panicked".into())) {
        Ok(()) if delivery.is_enlisted() => Signal::Enlisted,
        Ok(()) => Signal::Returned,
        Err(error) => report(delivery, Code::HandlerFailed, error),
    }
}

async fn keep_renewing(delivery: &Delivery) -> std::convert::Infallible {
    let every = u64::from(delivery.settings().lease.renew_every_millis());
    for _ in 0..MAX_HOLD_MILLIS / every {
        sleep(Duration::from_millis(every)).await;
        ask(delivery, Operation::Renew).await;
    }
    std::future::pending().await
}

fn report(delivery: &Delivery, code: Code, error: BoxError) -> Signal {
    (delivery.settings().on_error)(Failure { code, id: Some(delivery.id()), error: &*error });
    Signal::Failed
}
