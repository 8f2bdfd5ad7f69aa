//! Paces a gateway's [`Notice`]s for a metered link, and reassembles them on a hub.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use amphikey_c1222::Path;
use amphikey_model::enrolment::{Notice, Piece};
use amphikey_model::throttle::Throttle;

/// The wait between a gateway's notices doubles within these bounds.
const PAUSE: [Duration; 2] = [Duration::from_secs(15), Duration::from_secs(6 * 3600)];
/// The most incomplete notices that a hub holds. A gateway sends all pieces at once.
const MAX_PARTIAL: usize = 256;
const BURST: u32 = 1000;
const INTERVAL: Duration = Duration::from_millis(20);

/// When a refused gateway last sent a notice, and the pause before its next.
#[derive(Debug, Default)]
pub struct Pacing(Option<(Instant, Duration)>);

impl Pacing {
    pub fn is_due(&mut self, now: Instant) -> bool {
        let pause = match self.0 {
            Some((sent, pause)) if now - sent < pause => return false,
            Some((_, pause)) => PAUSE[1].min(pause * 2),
            None => PAUSE[0],
        };
        self.0 = Some((now, pause));
        true
    }
}

#[derive(Debug)]
pub struct NoticeReceiver {
    partial: BTreeMap<Path, Vec<Piece>>,
    throttle: Throttle,
}

impl Default for NoticeReceiver {
    fn default() -> Self {
        Self {
            partial: BTreeMap::new(),
            throttle: Throttle::new(BURST, INTERVAL),
        }
    }
}

impl NoticeReceiver {
    /// Returns the notice that this piece completes. One that is lost comes again.
    pub fn take(&mut self, path: Path, piece: Piece) -> Option<Notice> {
        if self.partial.len() >= MAX_PARTIAL
            && !self.partial.contains_key(&path)
            && let Some(&any) = self.partial.keys().next()
        {
            self.partial.remove(&any);
        }
        let (pieces, count) = (self.partial.entry(path).or_default(), piece.count);
        pieces.retain(|held| held.count == count && held.index != piece.index);
        pieces.push(piece);
        if pieces.len() < count.into() {
            return None;
        }
        let mut pieces = self.partial.remove(&path)?;
        pieces.sort_by_key(|piece| piece.index);
        let bytes = pieces.into_iter().flat_map(|piece| piece.bytes);
        Notice::parse(&Vec::from_iter(bytes))
    }

    /// Whether the rate limit allows one more. Check this last, so that junk does not use it up.
    pub fn admits(&mut self, now: Instant) -> bool {
        self.throttle.admit(now).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gateway_that_is_turned_away_all_day_sends_few_notices() {
        let (mut pacing, start) = (Pacing::default(), crate::time::test_start());
        let day = (0..86_400).map(|second| start + Duration::from_secs(second));
        assert_eq!(day.filter(|now| pacing.is_due(*now)).count(), 14);
    }
}
