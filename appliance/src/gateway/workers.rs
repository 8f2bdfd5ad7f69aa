//! Threads for public-key work, so that a storm of handshakes does not hold up live sessions.

use std::num::NonZero;
use std::sync::{Arc, Mutex, mpsc};
use std::{io, thread};

type Task = Box<dyn FnOnce() + Send>;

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
                    while let Some(task) = next(&tasks) {
                        task();
                    }
                })?;
        }
        Ok(Self(queue))
    }

    /// The task may block its worker while it hands over its result.
    pub fn run(&self, task: impl FnOnce() + Send + 'static) {
        // The threads outlive every sender.
        let _ = self.0.send(Box::new(task));
    }
}

fn next(tasks: &Mutex<mpsc::Receiver<Task>>) -> Option<Task> {
    tasks.lock().ok()?.recv().ok()
}

pub fn yield_to_forwarding() {
    // Elsewhere this would slow the whole process, and not one thread.
    if cfg!(target_os = "linux") {
        let _ = rustix::process::nice(5);
    }
}
