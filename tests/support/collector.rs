//! A collector that shares no code with the product.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use super::foreign::{Connection, Listener};
use super::{LOCALHOST, apdu};

/// Answers for every meter, and closes each connection beyond its slots at once.
pub struct Collector {
    listener: Listener,
    counts: Arc<Counts>,
}

#[derive(Default)]
struct Counts {
    open: AtomicUsize,
    served: AtomicUsize,
    requests: AtomicUsize,
}

impl Collector {
    /// It greets each connection with `banner`.
    pub fn start(slots: usize, banner: &'static [u8]) -> Self {
        let shared = Arc::<Counts>::default();
        let counts = shared.clone();
        let listener = Listener::start(LOCALHOST, move |stream| {
            let take = |open| (open < slots).then_some(open + 1);
            if shared.open.fetch_update(SeqCst, SeqCst, take).is_err() {
                return;
            }
            shared.served.fetch_add(1, SeqCst);
            let mut connection = Connection::new(stream);
            connection.0.set_read_timeout(None).unwrap();
            connection.send(banner);
            while let Some(request) = connection.next() {
                shared.requests.fetch_add(1, SeqCst);
                connection.send(&Self::answer_to(&request));
            }
            shared.open.fetch_sub(1, SeqCst);
        });
        Self { listener, counts }
    }

    /// It holds the request's EPSEM, so that no other request has the same.
    pub fn answer_to(request: &[u8]) -> Vec<u8> {
        match apdu::epsem_of(request) {
            encrypted @ [0x88, ..] => apdu::reply_with(request, encrypted),
            epsem => apdu::reply(request, &apdu::read_result(epsem)),
        }
    }

    /// The relative ApTitle `.124.number`, for a number below 16,384.
    pub fn meter(number: u16) -> Vec<u8> {
        match number {
            0..0x80 => vec![0x7c, number as u8],
            _ => vec![0x7c, 0x80 | (number >> 7) as u8, number as u8 & 0x7f],
        }
    }

    pub fn url(&self) -> String {
        format!("tcp://{}", self.listener.address)
    }

    /// How many connections have had a slot.
    pub fn connections(&self) -> usize {
        self.counts.served.load(SeqCst)
    }

    pub fn requests(&self) -> usize {
        self.counts.requests.load(SeqCst)
    }
}
