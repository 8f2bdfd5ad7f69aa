//! Which connections have something to do, in the order in which they said so.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Wake, Waker};

use amphikey_engine::ConnectionId;

use crate::lock;

/// A connection stands in it at most once.
#[derive(Debug, Default, Clone)]
pub(super) struct Turns(Arc<Mutex<Line>>);

#[derive(Debug, Default)]
struct Line {
    waiting: VecDeque<Arc<Place>>,
    engine: Option<Waker>,
}

/// The waker of one connection.
#[derive(Debug)]
struct Place {
    id: ConnectionId,
    is_in_line: AtomicBool,
    line: Weak<Mutex<Line>>,
}

impl Turns {
    /// Waking this gets the connection a turn.
    pub(super) fn waker_for(&self, id: ConnectionId) -> Waker {
        Waker::from(Arc::new(Place {
            id,
            is_in_line: AtomicBool::new(false),
            line: Arc::downgrade(&self.0),
        }))
    }

    pub(super) fn poll_next(&self, cx: &mut Context<'_>) -> Poll<ConnectionId> {
        let mut line = lock(&self.0);
        let Some(place) = line.waiting.pop_front() else {
            line.engine = Some(cx.waker().clone());
            return Poll::Pending;
        };
        Poll::Ready(place.leave())
    }

    /// The next in line, if nobody is behind it.
    pub(super) fn take_lone(&self) -> Option<ConnectionId> {
        let waiting = &mut lock(&self.0).waiting;
        let is_lone = waiting.len() == 1;
        waiting.pop_front_if(|_| is_lone).map(|place| place.leave())
    }
}

impl Place {
    fn leave(&self) -> ConnectionId {
        self.is_in_line.store(false, SeqCst);
        self.id
    }
}

impl Wake for Place {
    fn wake(self: Arc<Self>) {
        if !self.is_in_line.swap(true, SeqCst)
            && let Some(line) = self.line.upgrade()
        {
            let mut line = lock(&line);
            line.waiting.push_back(self);
            let engine = line.engine.take();
            drop(line);
            engine.into_iter().for_each(Waker::wake);
        }
    }
}
