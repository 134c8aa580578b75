//! The events of one object that a worker holds.

use alloc::string::String;
use alloc::vec::Vec;

use crate::inbox::wire::{Object, array, fields, lines, number};
use crate::inbox::{Latest, State};

/// What is known of an event's part in a worker's death. The stores keep it as a number.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Crash {
    #[default]
    None = 0,
    /// It was with a worker that died, so it runs alone.
    Suspect = 1,
    /// It is running alone. Found in a store, this means that it killed its worker.
    Alone = 2,
}

#[derive(Clone, Default)]
pub(super) struct Job {
    /// Its row in the store's queue.
    pub seq: u64,
    pub place: u64,
    pub id: String,
    pub is_loaded: bool,
    pub route: Option<usize>,
    pub attempts: u64,
    /// How much of the retry schedule it has used.
    pub spent: u64,
    pub crash: Crash,
    pub body: String,
}

pub(super) struct Running {
    pub job: Job,
    pub number: u32,
    pub started_at: u64,
}

#[derive(Clone, Default)]
pub(super) struct Hold {
    pub namespace: String,
    pub lane: String,
    pub token: String,
}

impl Hold {
    pub fn lane_json(&self) -> Object {
        let mut json = Object::new();
        json.text("namespace", &self.namespace).text("lane", &self.lane).text("token", &self.token);
        json
    }

    pub fn job_json(&self, job: &Job) -> Object {
        let mut json = Object::new();
        json.number("seq", job.seq).text("namespace", &self.namespace).text("id", &job.id).text("token", &self.token);
        json
    }
}

#[derive(Default)]
pub(super) struct Lane {
    pub hold: Hold,
    /// In the order to run them.
    pub waiting: Vec<Job>,
    pub running: Option<Running>,
    /// What has not started by then is given back.
    pub start_by: u64,
    /// Whether another process is handling one of its events, without the inbox.
    pub is_busy: bool,
    /// Each state's rank, arrival and body.
    states: Vec<(u64, u64, String)>,
    direct_until: u64,
}

impl Lane {
    /// The event that could start now.
    pub fn head(&self) -> Option<&Job> {
        self.waiting.first().filter(|_| self.running.is_none())
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.running.iter().map(|running| &running.job).chain(&self.waiting)
    }

    pub fn latest(&self) -> Option<Latest> {
        let states = self.states.iter().map(|(rank, arrival, body)| State { rank: *rank, arrival: *arrival, body });
        Latest::of(&states.collect::<Vec<_>>(), self.direct_until)
    }
}

pub(super) fn load_input(lanes: &[Lane], most_states: usize) -> String {
    let named = array(&mut (0..).zip(lanes).map(|(index, lane)| lane.hold.lane_json().number("number", index).end()));
    let events = array(&mut lanes.iter().flat_map(Lane::jobs).map(|job| alloc::format!("{}", job.seq)));
    Object::new().raw("lanes", &named).raw("events", &events).number("states", most_states as u64).end()
}

/// Fills in the lanes that [`load_input`] named, and gives the types that have no route. A state whose event was
/// loaded does not repeat its body.
pub(super) fn load<'a>(lanes: &mut [Lane], answer: &'a str, route: &dyn Fn(&str) -> Option<usize>) -> Vec<&'a str> {
    let mut unhandled = Vec::new();
    let rows: Vec<_> = lines(answer).map(fields).collect();
    for &[_, seq, attempts, spent, crash, event_type, body, ..] in rows.iter().filter(|[kind, ..]| *kind == "event") {
        let seq = number(seq);
        let Some(job) = lanes.iter_mut().flat_map(|lane| &mut lane.waiting).find(|job| job.seq == seq) else {
            continue;
        };
        (job.attempts, job.spent, job.route) = (number(attempts), number(spent), route(event_type));
        job.crash = [Crash::None, Crash::Suspect, Crash::Alone][number(crash).min(2) as usize];
        (job.body, job.is_loaded) = (body.into(), true);
        unhandled.extend(job.route.is_none().then_some(event_type));
    }
    for &[_, index, arrival, rank, direct_until, id, body, ..] in rows.iter().filter(|[kind, ..]| *kind == "state") {
        let Some(lane) = lanes.get_mut(number(index) as usize) else { continue };
        let loaded = lane.waiting.iter().find(|job| body == "loaded" && job.id == id);
        lane.states.push((number(rank), number(arrival), loaded.map_or(body, |job| &job.body).into()));
        lane.direct_until = number(direct_until);
    }
    // Where the newest bodies have gone, the events in hand are the best guess.
    for lane in
        lanes.iter_mut().filter(|lane| !lane.states.is_empty() && lane.states.iter().all(|state| state.2.is_empty()))
    {
        for state in lane.waiting.iter().filter_map(|job| State::new(&job.body, job.seq)) {
            lane.states.push((state.rank, state.arrival, state.body.into()));
        }
    }
    unhandled
}
