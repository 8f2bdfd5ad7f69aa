//! Sending a [`Notice`] without wasting a metered link, and receiving one from anybody.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use amphikey_c1222::Path;
use amphikey_model::enrolment::{Notice, Piece};
use amphikey_model::throttle::Throttle;

/// The wait between a gateway's notices doubles within these bounds.
const PAUSE: [Duration; 2] = [Duration::from_secs(15), Duration::from_secs(6 * 3600)];
/// The most notices that a hub holds a part of. A gateway sends all pieces at once.
const MAX_PARTIAL: usize = 256;
const BURST: u32 = 1000;
const INTERVAL: Duration = Duration::from_millis(20);

/// When a gateway that is turned away may send its next.
#[derive(Debug, Default)]
pub struct Pacing(Option<(Instant, Duration)>);

impl Pacing {
    pub fn take_turn(&mut self, now: Instant) -> bool {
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
pub struct Letterbox {
    partial: BTreeMap<Path, Vec<Piece>>,
    throttle: Throttle,
}

impl Default for Letterbox {
    fn default() -> Self {
        Self {
            partial: BTreeMap::new(),
            throttle: Throttle::new(BURST, INTERVAL),
        }
    }
}

impl Letterbox {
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

    /// Whether one more notice may go to the registry. Ask last, so that junk takes no turn.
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
        assert_eq!(day.filter(|now| pacing.take_turn(*now)).count(), 14);
    }
}
