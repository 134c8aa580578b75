use lacre::UnixTime;

use crate::moment;

/// Puts a time below zero, and keeps its order.
const AT_ONCE: i64 = -(1 << 60);

/// One claim on one delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lease {
    pub event: i64,
    pub endpoint: i64,
    /// Random for each claim, so that the result of an older one cannot move the schedule.
    pub token: i64,
    /// Where the delivery stood, and stands again if it is given back.
    pub place: Place,
}

/// Where an open delivery stands in its endpoint's queue: its `due_at`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place(pub i64);

impl Place {
    /// Due from that time.
    pub fn at(time: UnixTime) -> Self {
        Self(moment::stored(time))
    }

    /// Due whatever the clock says, since it may step back. The time only sets its order.
    pub fn queued(time: UnixTime) -> Self {
        Self(moment::stored(time) + AT_ONCE)
    }

    pub fn time(self) -> UnixTime {
        moment::loaded(if self.0 < 0 { self.0 - AT_ONCE } else { self.0 })
    }
}
