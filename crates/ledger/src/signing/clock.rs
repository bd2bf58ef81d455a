//! The time of a build, when the clock is behind the build before it.

use std::fmt;

use jiff::{SignedDuration, Timestamp};

use crate::rows::conversation::ConversationRow;

/// Two machines' clocks may differ by this much.
const SKEW: SignedDuration = SignedDuration::from_mins(5);
/// A smaller lead passes by itself soon enough.
const FAR_AHEAD: SignedDuration = SignedDuration::from_hours(7 * 24);

/// A conversation had a build that is dated after the clock's time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClockWarning {
    built_at: Timestamp,
    now: Timestamp,
    /// Whether that date is taken to be the wrong one.
    pub(super) trusts_the_clock: bool,
}

/// The time to give a new build. Builds do not go back in time, unless the last is far ahead of a
/// clock that is not behind the conversation's own events.
pub fn time_for(
    conversation: &ConversationRow,
    now: Timestamp,
) -> (Timestamp, Option<ClockWarning>) {
    let built_at = conversation.head.as_ref().map(|head| head.built_at);
    let built_at = built_at.and_then(|it| Timestamp::from_microsecond(it).ok());
    let Some(built_at) = built_at.filter(|it| *it > now) else {
        return (now, None);
    };
    let lead = built_at.duration_since(now);
    let last_event = conversation.totals.span.unwrap_or_default().1;
    let trusts_the_clock = lead > FAR_AHEAD && now.as_microsecond() >= last_event;
    let warning = (lead > SKEW).then_some(ClockWarning {
        built_at,
        now,
        trusts_the_clock,
    });
    (if trusts_the_clock { now } else { built_at }, warning)
}

impl fmt::Display for ClockWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (built_at, now) = (self.built_at, self.now);
        let outcome = if self.trusts_the_clock {
            "it is signed again with the clock's time"
        } else {
            "its builds keep that time until the clock passes it"
        };
        write!(
            f,
            "it has a build dated {built_at:.0}, but the clock says {now:.0}; {outcome}"
        )
    }
}
