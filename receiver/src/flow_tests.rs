//! Runs the flows that every host must follow, on a scripted store and a paused clock.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lacre::Webhook;
use lacre::receive::{Claim, Lease, Operation, Signal};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use crate::store::{Answer, OpenTransaction, Transactions};
use crate::testing::sample_event;
use crate::{BoxError, Delivery, Receiver, Store, lock};

const LATE: Duration = Duration::from_secs(20);

#[derive(Clone)]
struct Script {
    case: Value,
    calls: Arc<Mutex<Vec<&'static str>>>,
}

impl Script {
    async fn answer(&self, call: &'static str, default: Signal) -> Result<Signal, BoxError> {
        lock(&self.calls).push(call);
        let answer = self.case["store"][call].as_str().unwrap_or(default.as_str());
        if answer.starts_with("late ") {
            sleep(LATE).await;
        }
        let signal = Signal::ALL.iter().find(|(_, name)| *name == answer.trim_start_matches("late "));
        Ok(signal.ok_or("scripted")?.0)
    }

    async fn handle(self, delivery: Delivery) -> Result<(), BoxError> {
        lock(&self.calls).push("handle");
        for step in self.case["handler"].as_str().unwrap_or_default().split_whitespace() {
            match step {
                "enlist" => delivery.enlist().map(|_| lock(&self.calls).push("enlist"))?,
                "outlast" => sleep(Duration::from_secs(1)).await,
                "cancel" => sleep(LATE).await,
                "throw" => return Err("thrown".into()),
                "enlist_late" => {
                    let (delivery, calls) = (delivery.clone(), self.calls.clone());
                    tokio::spawn(async move {
                        sleep(LATE).await;
                        delivery.enlist().map(|_| lock(&calls).push("enlist"))
                    });
                }
                unknown => unreachable!("{unknown}"),
            }
        }
        Ok(())
    }
}

impl Store for Script {
    fn run<'a>(&'a self, operation: Operation, _: Claim<'a>, _: Lease) -> Answer<'a, Signal> {
        let default = if operation == Operation::Claim { Signal::Acquired } else { Signal::Done };
        Box::pin(self.answer(operation.as_str(), default))
    }

    fn transactions(&self) -> Option<&dyn Transactions> {
        Some(self)
    }
}

impl Transactions for Script {
    fn begin<'a>(&'a self, _: Claim<'a>, _: Lease) -> Answer<'a, Result<Box<dyn OpenTransaction>, Signal>> {
        Box::pin(async {
            let signal = self.answer("begin", Signal::Acquired).await?;
            Ok(if signal == Signal::Acquired { Ok(Box::new(Open(Some(self.clone()))) as _) } else { Err(signal) })
        })
    }

    fn are_under_way(&self) -> bool {
        false
    }

    fn lends(&self, _: TypeId) -> bool {
        true
    }
}

struct Open(Option<Script>);

impl Open {
    fn end(&mut self, call: &'static str) -> Answer<'static, ()> {
        let script = self.0.take().unwrap();
        Box::pin(async move { script.answer(call, Signal::Done).await.map(drop) })
    }
}

impl OpenTransaction for Open {
    fn lend(&self) -> Option<Box<dyn Any + Send>> {
        Some(Box::new(()))
    }

    fn commit<'a>(mut self: Box<Self>, _: Claim<'a>) -> Answer<'a, ()> {
        self.end("commit")
    }

    fn rollback(mut self: Box<Self>) -> Answer<'static, ()> {
        self.end("rollback")
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.0.iter().for_each(|script| lock(&script.calls).push("abandon"));
    }
}

#[tokio::test(start_paused = true)]
async fn every_flow_makes_its_calls_and_gives_its_reply() {
    let vectors: Value = serde_json::from_str(include_str!("../../tests/vectors/flow.json")).unwrap();
    for (name, case) in vectors["cases"].as_object().unwrap() {
        let (script, reports) =
            (Script { case: case.clone(), calls: Arc::default() }, Arc::new(Mutex::new(Vec::new())));
        let (handler, heard) = (script.clone(), reports.clone());
        let builder = Receiver::builder(Webhook::new("whsec_c2VsbyBkZSBjZXJh").unwrap(), script.clone())
            .namespace("flow")
            .lease(Duration::from_millis(300))
            .on_error(move |failure| lock(&heard).push(failure.code.as_str()));
        let builder = match case["transaction"].as_bool() {
            Some(true) => builder.on_lent("*", move |delivery, (): ()| handler.clone().handle(delivery)),
            _ => builder.on("*", move |delivery| handler.clone().handle(delivery)),
        };
        let (receiver, event) = (builder.build().unwrap(), sample_event("invoice.paid").unwrap().to_string());

        let patience = if case["handler"] == "cancel" { Duration::from_millis(50) } else { LATE };
        let reply = timeout(patience, receiver.dispatch(event, None)).await.ok();
        sleep(2 * LATE).await;

        let reply = reply.map(|reply| reply.map_or_else(|error| error.code().as_str(), |outcome| outcome.as_str()));
        let mut calls = lock(&script.calls).clone();
        calls.dedup_by(|call, earlier| call == earlier && *call == "renew");
        let expected = |field: &str| case[field].as_str().unwrap_or_default().to_owned();
        assert_eq!(
            [calls.join(" "), reply.unwrap_or_default().into(), lock(&reports).join(" ")],
            ["calls", "reply", "reports"].map(expected),
            "{name}"
        );
    }
}
