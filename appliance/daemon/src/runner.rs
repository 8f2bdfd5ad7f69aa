//! Runs a background job on a thread of its own, so that a hung disk or database stalls only it.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, mem, thread};

use amphikey_service::watchdog::{self, Watchdog};
use tokio::sync::oneshot;

/// How long stopping waits for a job's last round.
const STOP_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a caller waits for a task.
const TASK_TIMEOUT: Duration = Duration::from_secs(3);

/// Work that is done in rounds: when something is posted, and when its pause has passed.
pub trait Job: Send + Sized + 'static {
    /// What has been posted since the last round.
    type Tasks: Default + Send;
    const THREAD: &str;
    /// For the alarm about a stall, where it follows "the job that".
    const DOES: &str;
    /// A round that takes longer raises that alarm.
    const TIMEOUT: Duration = watchdog::LONG_TIMEOUT;
    /// Whether it runs at a lower priority than forwarding.
    const IS_LOW_PRIORITY: bool = false;

    fn round(&mut self, tasks: Self::Tasks) -> Round;

    /// Runs in place of a round when the job is stopped.
    fn finish(self, _tasks: Self::Tasks) {}
}

/// How a round went, and the pause before the next.
#[derive(Debug, Clone, Copy)]
pub enum Round {
    Done(Duration),
    Failed(Duration),
    /// More is left, and the next round follows at once.
    Unfinished,
}

/// The way to a job. It takes tasks even before the job has started.
pub struct Runner<J: Job>(Arc<(Mutex<Mailbox<J::Tasks>>, Condvar)>);

#[derive(Default)]
struct Mailbox<T> {
    tasks: T,
    waiters: Vec<oneshot::Sender<()>>,
    stop: Option<oneshot::Sender<()>>,
    is_woken: bool,
}

impl<J: Job> Runner<J> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn start(self, job: J, watchdog: &Watchdog) -> io::Result<Self> {
        let (runner, watched) = (self.clone(), watchdog.watch(J::DOES, J::TIMEOUT));
        let thread = thread::Builder::new().name(J::THREAD.into());
        thread.spawn(move || runner.run(job, &watched))?;
        Ok(self)
    }

    /// Adds to the tasks, and has a round run soon. It never blocks on the job.
    pub fn post(&self, add: impl FnOnce(&mut J::Tasks)) {
        self.wake(|mailbox| add(&mut mailbox.tasks));
    }

    /// Resolves once a round that begins after this call is done, and fails if that round does.
    pub fn catch_up(&self) -> oneshot::Receiver<()> {
        let (done, caught_up) = oneshot::channel();
        self.wake(|mailbox| {
            // So that nothing piles up behind a stall.
            mailbox.waiters.retain(|waiter| !waiter.is_closed());
            mailbox.waiters.push(done);
        });
        caught_up
    }

    /// Has tasks done now, and waits for them.
    pub async fn perform(&self, add: impl FnOnce(&mut J::Tasks)) -> anyhow::Result<()> {
        self.post(add);
        Ok(tokio::time::timeout(TASK_TIMEOUT, self.catch_up()).await??)
    }

    pub async fn stop(&self) {
        let (done, stopped) = oneshot::channel();
        self.wake(|mailbox| mailbox.stop = Some(done));
        let _ = tokio::time::timeout(STOP_TIMEOUT, stopped).await;
    }

    fn run(self, mut job: J, watched: &watchdog::Job) {
        if J::IS_LOW_PRIORITY {
            lower_thread_priority();
        }
        let (mut pause, mut waiters) = (Duration::ZERO, Vec::new());
        loop {
            let waited = (self.0.1).wait_timeout_while(self.lock(), pause, |it| !it.is_woken);
            let mailbox = mem::take(&mut *waited.unwrap_or_else(PoisonError::into_inner).0);
            let _step = watched.step();
            if let Some(_done) = mailbox.stop {
                // Before `_done` is dropped: closing the last SQLite connection checkpoints its log.
                return job.finish(mailbox.tasks);
            }
            waiters.extend(mailbox.waiters);
            pause = match job.round(mailbox.tasks) {
                Round::Done(pause) => {
                    waiters.drain(..).for_each(|it| it.send(()).unwrap_or(()));
                    pause
                }
                Round::Failed(pause) => {
                    waiters.clear();
                    pause
                }
                Round::Unfinished => Duration::ZERO,
            };
        }
    }

    fn wake(&self, change: impl FnOnce(&mut Mailbox<J::Tasks>)) {
        let mut mailbox = self.lock();
        change(&mut mailbox);
        mailbox.is_woken = true;
        drop(mailbox);
        self.0.1.notify_one();
    }

    fn lock(&self) -> MutexGuard<'_, Mailbox<J::Tasks>> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<J: Job> Clone for Runner<J> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

pub fn lower_thread_priority() {
    // Elsewhere this would slow the whole process, and not one thread.
    if cfg!(target_os = "linux") {
        let _ = rustix::process::nice(5);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    /// Does one task in each round, and fails from task 0 on.
    struct Counter(Vec<u8>, mpsc::Sender<u8>);

    impl Job for Counter {
        type Tasks = Vec<u8>;
        const THREAD: &str = "test";
        const DOES: &str = "counts";

        fn round(&mut self, tasks: Vec<u8>) -> Round {
            self.0.extend(tasks);
            match self.0.first() {
                None => Round::Done(Duration::MAX),
                Some(0) => Round::Failed(Duration::MAX),
                Some(_) => {
                    self.1.send(self.0.remove(0)).unwrap();
                    Round::Unfinished
                }
            }
        }

        fn finish(self, _: Vec<u8>) {
            self.1.send(99).unwrap();
        }
    }

    #[tokio::test]
    async fn catching_up_waits_for_all_tasks_and_fails_with_a_round() {
        let ((sender, done), runner) = (mpsc::channel(), Runner::<Counter>::new());
        runner.post(|tasks| tasks.extend([1, 2, 3]));
        let job = Counter(Vec::new(), sender);
        let runner = runner.start(job, &Watchdog::default()).unwrap();
        runner.catch_up().await.unwrap();
        assert_eq!(Vec::from_iter(done.try_iter()), [1, 2, 3]);

        runner.post(|tasks| tasks.push(0));
        assert!(runner.catch_up().await.is_err());
        runner.stop().await;
        assert_eq!(Vec::from_iter(done.iter()), [99]);
    }
}
