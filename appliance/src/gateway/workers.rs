//! Threads for public-key work, so that a storm of handshakes does not hold up live sessions.

use std::num::NonZero;
use std::sync::{Arc, Mutex, mpsc};
use std::{io, thread};

use amphikey_c1222::{Finished, Job};

type Task = (Job, Box<dyn FnOnce(Finished) + Send>);

/// The queue needs no limit of its own: a server admits no handshake while 320 jobs are out, and a
/// client has one at a time. The threads end with the last clone.
#[derive(Debug, Clone)]
pub struct Workers(mpsc::Sender<Task>);

impl Workers {
    /// Starts a thread for each core but one, and no more than `most`.
    pub fn start(most: usize) -> io::Result<Self> {
        let (queue, tasks) = mpsc::channel::<Task>();
        let tasks = Arc::new(Mutex::new(tasks));
        let cores = thread::available_parallelism().map_or(1, NonZero::get);

        for _ in 0..(cores - 1).clamp(1, most) {
            let tasks = Arc::clone(&tasks);
            thread::Builder::new()
                .name("handshakes".into())
                .spawn(move || {
                    yield_to_forwarding();
                    while let Some((job, deliver)) = next(&tasks) {
                        deliver(job.run(&mut rand::rng()));
                    }
                })?;
        }
        Ok(Self(queue))
    }

    /// `deliver` is called on a worker, and may block it.
    pub fn run(&self, job: Job, deliver: impl FnOnce(Finished) + Send + 'static) {
        // The threads outlive every sender.
        let _ = self.0.send((job, Box::new(deliver)));
    }
}

fn next(tasks: &Mutex<mpsc::Receiver<Task>>) -> Option<Task> {
    tasks.lock().ok()?.recv().ok()
}

fn yield_to_forwarding() {
    // Elsewhere this would slow the whole process, and not one thread.
    if cfg!(target_os = "linux") {
        let _ = rustix::process::nice(5);
    }
}
