//! The inbox's rules, on the inbox in memory and a clock that the test moves.

mod order;
mod queries;
mod text;
mod worker;

use lacre::UnixTime;
use lacre::inbox::{Action, Arrival, Counts, Duty, Ending, MemoryInbox, Operation, Options, Route, Run, Worker};
use lacre::receive::MemoryClaims;
use serde_json::{Value, json};

fn event(id: &str, event_type: &str, second: u64, object: Value, previous: Value) -> String {
    let (created_at, data) = (time(second), json!({ "object": object, "previous_attributes": previous }));
    json!({ "id": id, "object": "event", "type": event_type, "created_at": created_at, "livemode": true, "data": data })
        .to_string()
}

fn time(second: u64) -> String {
    format!("2026-01-01T00:00:{second:02}Z")
}

fn duty() -> Duty {
    let routes = vec![Route { pattern: "*".into(), is_transactional: false }];
    Duty { namespace: "n".into(), routes, lease_millis: 60_000, token: "t".into(), drains: true, ..Duty::default() }
}

fn new_worker(duty: Duty) -> Worker {
    Worker::new(Options::new(None, None, None).unwrap(), duty).unwrap()
}

/// A host whose store answers at once.
struct Host {
    inbox: MemoryInbox,
    claims: MemoryClaims,
    now: u64,
    is_down: bool,
    queries: Vec<Operation>,
    reports: Vec<&'static str>,
    ended: Option<(Counts, bool)>,
}

impl Host {
    fn new() -> Self {
        let (inbox, claims) = (MemoryInbox::default(), MemoryClaims::new(None, 1e9).unwrap());
        Self { inbox, claims, now: 1_000_000, is_down: false, queries: Vec::new(), reports: Vec::new(), ended: None }
    }

    fn ask(&mut self, operation: Operation, input: &str) -> String {
        self.inbox.run(&mut self.claims, operation, input, UnixTime::from_millis(self.now))
    }

    fn store(&mut self, body: &str) {
        let (id, body) = (lacre::Event::parse(body.as_bytes()).unwrap().id, body.as_bytes());
        let arrival = Arrival { namespace: "n", id: &id, body, envelope: true, type_field: None, is_signed: true };
        self.ask(Operation::Store, &format!("[{}]", arrival.row().unwrap()));
    }

    /// Does all that the worker asks until it waits or ends, and gives what it started.
    fn turn(&mut self, worker: &mut Worker) -> Vec<Run> {
        let mut started = Vec::new();
        for _ in 0..100_000 {
            match worker.next(self.now) {
                Action::Query(operation, input) => {
                    self.queries.push(operation);
                    let answer = (!self.is_down).then(|| self.ask(operation, &input));
                    worker.answer(answer.as_deref(), self.now);
                }
                Action::Run(run) => started.push(run),
                Action::Report { error, .. } => self.reports.push(error.code().as_str()),
                Action::Unhandled(_) => {}
                Action::Wait { .. } => return started,
                Action::End { counts, is_unavailable } => {
                    self.ended = Some((counts, is_unavailable));
                    return started;
                }
            }
        }
        panic!("the worker never waits");
    }

    fn drain(&mut self, duty: Duty, mut handle: impl FnMut(&Worker, &Run)) -> Counts {
        let mut worker = new_worker(duty);
        loop {
            for run in self.turn(&mut worker) {
                handle(&worker, &run);
                worker.finish(run.job, Ending::Returned, self.now);
            }
            if let Some((counts, _)) = self.ended.take() {
                return counts;
            }
            self.now += 1;
        }
    }
}
