//! Threads for public-key work, so that a storm of handshakes does not hold up live sessions.

use std::num::NonZero;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, SystemTime};
use std::{io, thread};

use amphikey::SpareKeys;
use amphikey_c1222::{Finished, Job};
use amphikey_model::random;
use amphikey_service::watchdog;
use amphikey_service::watchdog::Watchdog;

/// For each of a hub's workers, the handshakes whose keys it makes while it is idle.
const SPARE_KEYS: usize = 32;
/// No older key is used, so an old copy of the hub's memory opens no new session.
const SPARE_KEY_LIFETIME: Duration = Duration::from_secs(300);

type Task = Box<dyn FnOnce(&mut SpareKeys) + Send>;

/// The queue needs no limit of its own: a server admits no handshake while 320 jobs are out, and a
/// client has one at a time. The threads end with the last clone.
#[derive(Debug, Clone)]
pub struct Workers(mpsc::Sender<Task>);

impl Workers {
    /// Starts a thread for each core but one, and no more than `most`.
    pub fn start(most: usize, watchdog: &Watchdog) -> io::Result<Self> {
        Self::with_spare_keys(most, 0, watchdog)
    }

    /// As [`start`](Self::start), with threads that make ephemeral keys ahead.
    pub fn for_hub(most: usize, watchdog: &Watchdog) -> io::Result<Self> {
        Self::with_spare_keys(most, SPARE_KEYS, watchdog)
    }

    fn with_spare_keys(most: usize, spare_keys: usize, watchdog: &Watchdog) -> io::Result<Self> {
        let (queue, tasks) = mpsc::channel::<Task>();
        let tasks = Arc::new(Mutex::new(tasks));
        let cores = thread::available_parallelism().map_or(1, NonZero::get);

        for _ in 0..(cores - 1).clamp(1, most) {
            let tasks = Arc::clone(&tasks);
            let job = watchdog.watch("makes handshakes", watchdog::LONG_TIMEOUT);
            thread::Builder::new()
                .name("handshakes".into())
                .spawn(move || {
                    crate::runner::lower_thread_priority();
                    work(&tasks, SpareKeys::new(spare_keys), &job);
                })?;
        }
        Ok(Self(queue))
    }

    /// The task may block its worker while it hands over its result.
    pub fn run(&self, task: impl FnOnce() + Send + 'static) {
        self.queue(Box::new(|_| task()));
    }

    /// Runs `job`, and gives its result to `hand_over`, which may block.
    pub fn run_job(&self, job: Job, hand_over: impl FnOnce(Finished) + Send + 'static) {
        self.queue(Box::new(|spare| {
            hand_over(job.run_with_spare_keys(spare, &mut random::system()))
        }));
    }

    fn queue(&self, task: Task) {
        // The threads outlive every sender.
        let _ = self.0.send(task);
    }
}

fn work(tasks: &Mutex<mpsc::Receiver<Task>>, mut spare: SpareKeys, job: &watchdog::Job) {
    // Unlike the monotonic clock, this one goes on while the machine is suspended.
    let mut cleared = SystemTime::now();
    while let Some(task) = next(tasks, &mut spare) {
        if !cleared.elapsed().is_ok_and(|age| age <= SPARE_KEY_LIFETIME) {
            spare.clear();
            cleared = SystemTime::now();
        }
        let _step = job.step();
        task(&mut spare);
    }
}

/// Waits for a task, and fills `spare` meanwhile.
fn next(tasks: &Mutex<mpsc::Receiver<Task>>, spare: &mut SpareKeys) -> Option<Task> {
    while !spare.is_full() {
        // Another worker that holds the lock will take the next task itself.
        if let Some(task) = tasks
            .try_lock()
            .ok()
            .and_then(|tasks| tasks.try_recv().ok())
        {
            return Some(task);
        }
        spare.make_one(&mut random::system());
    }
    tasks.lock().ok()?.recv().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_made_only_while_no_task_waits() {
        let (queue, tasks) = mpsc::channel::<Task>();
        let (tasks, mut spare) = (Mutex::new(tasks), SpareKeys::new(1));
        queue.send(Box::new(|_| ())).unwrap();
        drop(queue);

        assert!(next(&tasks, &mut spare).is_some() && !spare.is_full());
        assert!(next(&tasks, &mut spare).is_none() && spare.is_full());
    }
}
