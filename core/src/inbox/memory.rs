use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use super::filter::plain_type;
use super::intake::object_of;
use super::wire::{WHOLE, number_of, push_line, text_of};
use super::{Operation, Status, queued_line};
use crate::UnixTime;
use crate::json_cursor::{each_child, member};
use crate::receive::{self, Claim, MemoryClaims, Signal};

#[derive(Default)]
struct Row {
    namespace: String,
    id: String,
    event_type: String,
    lane: String,
    place: u64,
    rank: Option<u64>,
    received_at: u64,
    /// `None` once it is forgotten.
    status: Option<Status>,
    /// When it is due if it is pending, and otherwise when it last was.
    time: u64,
    token: String,
    held_until: u64,
    attempts: u64,
    spent: u64,
    crash: u64,
    error: String,
    body: Option<String>,
}

impl Row {
    fn is_due(&self, now: u64) -> bool {
        self.status == Some(Status::Pending) && self.time <= now
    }

    fn may_lose_body(&self) -> bool {
        matches!(self.status, Some(Status::Done | Status::Unhandled))
    }

    fn claim<'a>(&'a self, token: &'a str) -> Claim<'a> {
        Claim { namespace: &self.namespace, id: &self.id, token }
    }
}

#[derive(Default)]
struct Namespace {
    name: String,
    direct_until: u64,
    quiet_until: u64,
}

/// An inbox in one process's memory, for tests. It answers as the SQL stores do.
#[derive(Default)]
pub struct MemoryInbox {
    /// In the order of arrival, so that an index is a row's `seq`.
    rows: Vec<Row>,
    /// The rows of each id, and of each lane. Only a lane has a tab.
    index: HashMap<String, Vec<usize>>,
    /// No row before this one is pending.
    first_pending: usize,
    namespaces: Vec<Namespace>,
}

/// One operation under way.
struct Call<'a> {
    input: &'a str,
    namespace: String,
    now: u64,
    claims: &'a mut MemoryClaims,
    answer: String,
}

impl Call<'_> {
    fn number(&self, name: &str) -> u64 {
        number_of(self.input, name).unwrap_or(u64::MAX)
    }

    fn serves(&self, row: &Row, is_prefix: bool) -> bool {
        if is_prefix { row.namespace.starts_with(&self.namespace) } else { row.namespace == self.namespace }
    }

    fn is_done(&mut self, row: &Row) -> bool {
        self.ask(receive::Operation::Confirm, row.claim(""), 0) == Signal::Done
    }

    fn ask(&mut self, operation: receive::Operation, claim: Claim, lease_millis: u64) -> Signal {
        self.claims.run(operation, claim, lease_millis as u32, UnixTime::from_millis(self.now))
    }
}

fn text(object: &str, name: &str) -> String {
    text_of(object, name).unwrap_or_default().into_owned()
}

fn items(array: &str) -> Vec<&str> {
    let mut items = Vec::new();
    each_child(array, &mut |_, item| items.push(item));
    items
}

impl MemoryInbox {
    /// Performs one operation. `claims` is the record of ids that it shares with handling during a request.
    pub fn run(&mut self, claims: &mut MemoryClaims, operation: Operation, input: &str, now: UnixTime) -> String {
        let namespace = if operation == Operation::Store { String::new() } else { text(input, "namespace") };
        let call = &mut Call { input, namespace, now: now.millis(), claims, answer: String::new() };
        match operation {
            Operation::Exists => call.answer.push_str("exists"),
            // Only a tool in another process asks.
            Operation::Namespaces => {}
            Operation::Store => items(input).into_iter().for_each(|event| self.store(call, event)),
            Operation::Peek => call.answer.push_str(if self.due(call, call.now).is_empty() { "" } else { "due" }),
            Operation::Take => self.take(call),
            Operation::Load => self.load(call),
            Operation::Renew | Operation::Record => self.renew_or_record(call, operation),
            Operation::Sweep | Operation::PassedOver => self.tidy(call, operation),
            Operation::Watch => self.watch(call),
            _ => self.filter(call, operation),
        }
        core::mem::take(&mut call.answer)
    }

    fn rows_of(&self, namespace: &str, key: &str) -> &[usize] {
        self.index.get(&queued_line(namespace, key)).map_or(&[], Vec::as_slice)
    }

    fn find(&self, namespace: &str, id: &str) -> Option<usize> {
        self.rows_of(namespace, id).last().copied().filter(|&seq| self.rows[seq].status.is_some())
    }

    fn queue(&mut self, seq: usize, now: u64) {
        let row = &mut self.rows[seq];
        row.spent *= u64::from(row.status == Some(Status::Pending));
        (row.status, row.time) = (Some(Status::Pending), now);
        self.first_pending = self.first_pending.min(seq);
    }

    fn store(&mut self, call: &mut Call, event: &str) {
        let (namespace, id) = (text(event, "namespace"), text(event, "id"));
        let seq = match self.find(&namespace, &id) {
            Some(seq) => match self.rows[seq].status {
                Some(Status::Unhandled) => seq,
                Some(Status::Failed) if member(event, "signed") == "true" => seq,
                _ => return,
            },
            None => {
                let (seq, lane) = (self.rows.len(), text(event, "lane"));
                for key in [&id, &lane] {
                    self.index.entry(queued_line(&namespace, key)).or_default().push(seq);
                }
                let (place, rank) = (number_of(event, "place").unwrap_or(0), number_of(event, "rank"));
                let (event_type, status, received_at) = (text(event, "type"), Some(Status::Done), call.now);
                self.rows.push(Row {
                    namespace,
                    id,
                    event_type,
                    lane,
                    place,
                    rank,
                    status,
                    received_at,
                    ..Row::default()
                });
                seq
            }
        };
        let row = &mut self.rows[seq];
        row.body.get_or_insert_with(|| text(event, "body"));
        if row.status != Some(Status::Done) || !call.is_done(row) {
            push_line(&mut call.answer, &[&row.namespace, &row.id]);
            self.queue(seq, call.now);
        }
    }

    /// The rows that were due by then, in lanes that no worker holds.
    fn due(&mut self, call: &Call, by: u64) -> Vec<usize> {
        let is_pending = |row: &Row| row.status == Some(Status::Pending);
        self.first_pending += self.rows[self.first_pending..].iter().take_while(|row| !is_pending(row)).count();
        let is_prefix = call.number("reach") < WHOLE;
        let mut held = HashSet::new();
        let is_wanted = |&seq: &usize| {
            let row = &self.rows[seq];
            if !row.is_due(by) || !call.serves(row, is_prefix) {
                return false;
            }
            let lane = self.rows_of(&row.namespace, &row.lane);
            let is_held = held.contains(&lane[0]) || lane.iter().any(|&seq| self.rows[seq].held_until > call.now);
            held.extend(is_held.then_some(lane[0]));
            !is_held
        };
        let most = number_of(call.input, "events").unwrap_or(1) as usize;
        (self.first_pending..self.rows.len()).filter(is_wanted).take(most).collect()
    }

    fn take(&mut self, call: &mut Call) {
        let (token, lease, depth, mut left) =
            (text(call.input, "token"), call.number("lease"), call.number("depth"), call.number("events"));
        for head in self.due(call, call.now) {
            let lane = self.rows_of(&self.rows[head].namespace, &self.rows[head].lane).to_vec();
            if lane.iter().any(|&seq| self.rows[seq].token == token) {
                continue;
            }
            for _ in 0..depth.min(left) {
                let waiting =
                    lane.iter().filter(|&&seq| self.rows[seq].is_due(call.now) && self.rows[seq].token != token);
                let Some(&seq) = waiting.min_by_key(|&&seq| self.rows[seq].place) else { break };
                let row = &mut self.rows[seq];
                let state = match call.ask(receive::Operation::Claim, row.claim(&token), lease) {
                    Signal::Acquired => "held",
                    Signal::Done => "done",
                    _ => "busy",
                };
                row.crash = row.crash.max(u64::from(!row.token.is_empty()));
                (row.token, row.held_until, left) = (token.clone(), call.now + lease, left - 1);
                push_line(&mut call.answer, &[&state, &(seq as u64), &row.place, &row.namespace, &row.id, &row.lane]);
            }
        }
    }

    fn load(&self, call: &mut Call) {
        for seq in items(member(call.input, "events")) {
            let Some(row) = seq.parse().ok().and_then(|seq: u64| self.rows.get(seq as usize)) else { continue };
            let body = row.body.as_deref().unwrap_or_default();
            push_line(
                &mut call.answer,
                &[&"event", &seq, &row.attempts, &row.spent, &row.crash, &row.event_type, &body],
            );
        }
        for lane in items(member(call.input, "lanes")) {
            let rows = self.rows_of(&text(lane, "namespace"), &text(lane, "lane"));
            let below = |bound| rows.iter().filter_map(|&seq| self.rows[seq].rank).filter(|&rank| rank < bound).max();
            let floor = below(u64::MAX).map(|newest| below(newest).unwrap_or(newest));
            for &seq in rows.iter().filter(|&&seq| floor.is_some() && self.rows[seq].rank >= floor) {
                push_line(&mut call.answer, &[&"state", &member(lane, "number")]);
                self.push_state(&mut call.answer, seq);
            }
        }
    }

    /// Ends the last line with a state's fields.
    fn push_state(&self, answer: &mut String, seq: usize) {
        let row = &self.rows[seq];
        let known = self.namespaces.iter().find(|known| known.name == row.namespace);
        let (direct_until, mut state) = (known.map_or(0, |known| known.direct_until), String::new());
        let body = row.body.as_deref().unwrap_or_default();
        push_line(&mut state, &[&(seq as u64), &row.rank.unwrap_or(0), &direct_until, &row.id, &body]);
        answer.push_str(&queued_line("", &state));
    }

    fn renew_or_record(&mut self, call: &mut Call, operation: Operation) {
        let lease = call.number("lease");
        for event in items(member(call.input, "events")) {
            let (seq, token) = (number_of(event, "seq").unwrap_or(0), text(event, "token"));
            let Some(row) = self.rows.get_mut(seq as usize) else { continue };
            let is_ours = row.token == token;
            if operation == Operation::Renew {
                call.ask(receive::Operation::Renew, row.claim(&token), lease);
                if is_ours {
                    row.held_until = call.now + lease;
                    push_line(&mut call.answer, &[&row.namespace, &row.lane]);
                }
                continue;
            }
            let (mut status, crash) = (text(event, "status").parse().ok(), number_of(event, "crash"));
            let is_done = call.is_done(row);
            let fate = if is_done {
                "elsewhere"
            } else if is_ours {
                "recorded"
            } else {
                "lost"
            };
            push_line(&mut call.answer, &[&seq, &fate]);
            if is_done || status == Some(Status::Done) {
                call.ask(receive::Operation::Complete, row.claim(&token), 0);
                status = Some(Status::Done);
            } else if !is_ours {
                continue;
            }
            if crash != Some(2) || is_done {
                call.ask(receive::Operation::Release, row.claim(&token), 0);
                (row.token, row.held_until) = (String::new(), 0);
            }
            if let Some(crash) = crash {
                let number = |name| number_of(event, name).unwrap_or(0);
                (row.attempts, row.spent, row.crash) = (number("attempts"), number("spent"), crash);
            }
            if status.is_some() {
                (row.status, row.time) = (status, call.now + number_of(event, "wait").unwrap_or(0));
                row.error = if is_done { String::new() } else { text(event, "error") };
            }
        }
    }

    fn tidy(&mut self, call: &mut Call, operation: Operation) {
        let is_prefix = call.number("reach") < WHOLE;
        let is_sweep = operation == Operation::Sweep;
        let bound = call.now.saturating_sub(call.number(if is_sweep { "retention" } else { "within" }));
        for row in &mut self.rows {
            if row.body.is_none() || !call.serves(row, is_prefix) {
                continue;
            }
            if is_sweep && row.may_lose_body() && row.received_at < bound {
                row.body = None;
            } else if !is_sweep && row.status == Some(Status::Unhandled) && row.time > bound {
                let line = queued_line(&row.namespace, &row.event_type);
                if !super::lines(&call.answer).any(|known| known == line) {
                    push_line(&mut call.answer, &[&line]);
                }
            }
        }
    }

    fn watch(&mut self, call: &mut Call) {
        let has_stall = !self.due(call, call.now.saturating_sub(call.number("stall"))).is_empty();
        let index = self.namespaces.iter().position(|known| known.name == call.namespace).unwrap_or_else(|| {
            self.namespaces.push(Namespace { name: call.namespace.clone(), ..Namespace::default() });
            self.namespaces.len() - 1
        });
        let (known, direct) = (&mut self.namespaces[index], number_of(call.input, "direct"));
        known.direct_until = direct.map_or(known.direct_until, |millis| call.now + millis);
        let is_reported = has_stall && call.now >= known.quiet_until;
        if is_reported {
            known.quiet_until = call.now + call.number("quiet");
        }
        push_line(&mut call.answer, &[&direct.unwrap_or(0), &if is_reported { "stalled" } else { "quiet" }]);
    }

    fn filter(&mut self, call: &mut Call, operation: Operation) {
        let [id, object, statuses, cursor] = ["id", "object", "status", "cursor"].map(|name| text_of(call.input, name));
        let (wanted_type, is_prefix) = (text(call.input, "type"), call.number("reach") < WHOLE);
        let since = call.now.saturating_sub(call.number("within"));
        let fits = |row: &Row| {
            let (status, plain) = (row.status.map_or("forgotten", Status::as_str), || plain_type(&row.event_type));
            let splits_a_word = row.event_type.get(..wanted_type.len()).is_some_and(|start| start.ends_with('_'));
            call.serves(row, false)
                && row.status.is_some()
                && row.time >= since
                && id.as_ref().is_none_or(|id| *id == row.id)
                && object.as_deref().is_none_or(|object| object_of(&row.lane) == Some(object))
                && statuses.as_ref().is_none_or(|statuses| statuses.split(' ').any(|wanted| wanted == status))
                && if is_prefix { plain().starts_with(&wanted_type) && !splits_a_word } else { plain() == wanted_type }
        };
        let end = cursor.map_or(self.rows.len(), |cursor| self.find(&call.namespace, &cursor).unwrap_or(0));
        let is_paged = matches!(operation, Operation::List | Operation::Retry);
        let limit = if is_paged { call.number("limit").min(u32::MAX.into()) as usize } else { usize::MAX };
        for seq in (0..end).rev().filter(|&seq| fits(&self.rows[seq])).take(limit).collect::<Vec<_>>() {
            let (row, answer) = (&mut self.rows[seq], &mut call.answer);
            let status = row.status.unwrap_or(Status::Done);
            match operation {
                Operation::List => {
                    let due_at: &dyn core::fmt::Display = if status == Status::Pending { &row.time } else { &"null" };
                    let body = row.body.as_ref().map(|body| String::from("=") + body).unwrap_or_default();
                    let Row { id, event_type, lane, attempts, received_at, error, .. } = &*row;
                    push_line(
                        answer,
                        &[id, event_type, lane, &status.as_str(), attempts, received_at, due_at, error, &body],
                    );
                }
                Operation::Latest => {
                    push_line(answer, &[&row.lane]);
                    self.push_state(answer, seq);
                }
                Operation::Forget if status == Status::Done => {
                    (row.status, row.rank, row.body) = (None, None, None);
                    push_line(answer, &[&"forgotten"]);
                }
                _ if row.body.is_none() => {}
                Operation::Erase if row.may_lose_body() => {
                    row.body = None;
                    push_line(answer, &[&"erased"]);
                }
                Operation::Erase => push_line(answer, &[&"skipped"]),
                Operation::Retry if status != Status::Done && !row.is_due(call.now) => {
                    push_line(answer, &[&"queued"]);
                    self.queue(seq, call.now);
                }
                _ => {}
            }
        }
    }
}
