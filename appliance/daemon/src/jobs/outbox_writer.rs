//! Writes the engine's pages to the outbox folder.

use std::time::Duration;

use amphikey_engine::{Input, OutboxPage};
use amphikey_store::outbox::OutboxFolder;

use crate::inbox::Inbox;
use crate::runner::{Job, Round};

pub struct OutboxWriter {
    folder: OutboxFolder,
    /// Why the folder could not be read. Nothing is written then, or unread pages would be replaced.
    problem: Option<String>,
    inbox: Inbox,
}

impl OutboxWriter {
    /// Also returns what the folder holds.
    pub fn open(folder: OutboxFolder, inbox: Inbox) -> (Self, Vec<OutboxPage>) {
        let read = folder.read();
        let problem = read.as_ref().err().map(|error| {
            let path = folder.0.display();
            format!("{path} could not be read at the start ({error}), so mend that and restart")
        });
        problem.iter().for_each(|it| tracing::warn!("{it}"));
        let pages = read.into_iter().flatten();
        let pages = pages.map(|(number, bytes)| OutboxPage { number, bytes });
        let writer = Self {
            folder,
            problem,
            inbox,
        };
        (writer, pages.collect())
    }

    fn write(&self, pages: &[OutboxPage]) -> Result<(), String> {
        self.problem.clone().map_or(Ok(()), Err)?;
        let pages = pages.iter().map(|page| (page.number, &page.bytes[..]));
        let path = self.folder.0.display();
        (self.folder.write(pages)).map_err(|error| format!("cannot write {path}: {error}"))
    }
}

impl Job for OutboxWriter {
    type Tasks = Vec<OutboxPage>;
    const THREAD: &str = "outbox";
    const DOES: &str = "stores meters' own messages";

    fn round(&mut self, pages: Self::Tasks) -> Round {
        if !pages.is_empty() {
            self.inbox
                .blocking_send(Input::OutboxStored(self.write(&pages)));
        }
        Round::Done(Duration::MAX)
    }

    fn finish(self, pages: Self::Tasks) {
        if !pages.is_empty()
            && let Err(problem) = self.write(&pages)
        {
            tracing::error!("what the outbox held only in memory is lost: {problem}");
        }
    }
}
