//! The registry in PostgreSQL, which several hubs share.

mod connection;
mod schema;
#[cfg(test)]
mod tests;
mod tls;
mod values;

use std::fmt;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use amphikey_model::config::database_url::{DatabaseUrl, Password};
use amphikey_model::refusal::Refusal;
use anyhow::{Context, Result, anyhow};

pub(super) use self::connection::Connection;
use self::connection::{OnChange, SHORT_TIMEOUT, STATEMENT_TIMEOUT, outage};
use self::values::Cell;
use super::tables::Put;
use super::{LOCK_TIMEOUT, SHORT_LOCK_TIMEOUT};

/// Of one process, besides the one on which a running hub listens.
const MAX_CONNECTIONS: usize = 16;
const MAX_IDLE: usize = 4;
/// The rows of one statement in a bulk write.
const BULK_ROWS: usize = 2000;

const BEGIN_READ: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
/// READ COMMITTED lets each statement see what the previous lock holder wrote. The timeout keeps a
/// frozen hub from holding the write lock.
const BEGIN_WRITE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '20s'";
/// The advisory lock that writers take: "AmKy".
const WRITE_LOCK: u32 = 0x416d_4b79;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    WritePromptly,
    /// Without the write lock.
    WriteUnlocked,
}

/// A database, and the connections to it. Its clones share them.
#[derive(Clone)]
pub struct Postgres(Arc<Shared>);

struct Shared {
    url: DatabaseUrl,
    password: Box<dyn Fn() -> Result<Option<Password>> + Send + Sync>,
    pool: Mutex<Pool>,
    returned: Condvar,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Connection>,
    lent: usize,
}

/// A permit for one of the pool's connections.
struct Permit<'a>(&'a Postgres);

/// Receives notifications of changes, until it is dropped or its connection is lost.
pub struct Subscription(Connection);

impl Postgres {
    /// Connects when first used. It asks for the password each time, so that may change.
    pub fn new(
        url: DatabaseUrl,
        password: impl Fn() -> Result<Option<Password>> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Shared {
            url,
            password: Box::new(password),
            pool: Mutex::default(),
            returned: Condvar::new(),
        }))
    }

    /// Makes the schema if there is none.
    pub(super) fn create(&self) -> Result<()> {
        let connection = self.connect(true, None)?;
        self.pool().idle.push(connection);
        Ok(())
    }

    /// Calls `notify` after each change. It must not block.
    pub fn subscribe(&self, notify: impl Fn() + Send + Sync + 'static) -> Result<Subscription> {
        let connection = self.connect(false, Some(Arc::new(notify)))?;
        connection.run("LISTEN amphikey", SHORT_TIMEOUT)?;
        Ok(Subscription(connection))
    }

    pub(super) fn transaction<T>(
        &self,
        access: Access,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let _permit = self.take_permit()?;
        let connection = self.begin(match access {
            Access::Read => BEGIN_READ,
            Access::Write | Access::WritePromptly | Access::WriteUnlocked => BEGIN_WRITE,
        })?;
        let locked = match access {
            Access::Write => take_lock(&connection),
            Access::WritePromptly => take_lock_promptly(&connection),
            Access::Read | Access::WriteUnlocked => Ok(()),
        };
        locked.inspect_err(|_| self.end_stuck_writer(&connection))?;
        let outcome = work(&connection);
        if outcome.is_ok() && access != Access::Read {
            commit(&connection)?;
        } else {
            let _ = connection.run("ROLLBACK", SHORT_TIMEOUT);
        }
        let mut pool = self.pool();
        if connection.is_healthy() && pool.idle.len() < MAX_IDLE {
            pool.idle.push(connection);
        }
        outcome
    }

    fn take_permit(&self) -> Result<Permit<'_>> {
        let is_full = |pool: &mut Pool| pool.lent >= MAX_CONNECTIONS;
        let waited = self
            .0
            .returned
            .wait_timeout_while(self.pool(), LOCK_TIMEOUT, is_full);
        let (mut pool, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if is_full(&mut pool) {
            return Err(outage("all connections to it are busy"));
        }
        pool.lent += 1;
        Ok(Permit(self))
    }

    fn begin(&self, begin: &str) -> Result<Connection> {
        let kept = self.pool().idle.pop();
        if let Some(connection) = kept {
            if connection.run(begin, SHORT_TIMEOUT).is_ok() {
                return Ok(connection);
            }
            // The server has restarted or moved, so the other idle connections are dead too.
            self.pool().idle.clear();
        }
        let connection = self.connect(false, None)?;
        connection.run(begin, SHORT_TIMEOUT)?;
        Ok(connection)
    }

    fn connect(&self, may_be_new: bool, on_change: Option<OnChange>) -> Result<Connection> {
        let Shared { url, password, .. } = &*self.0;
        let password = password()?;
        let connection = Connection::open(url, password.as_deref().map(String::as_str), on_change)?;
        schema::prepare(&connection, may_be_new).with_context(|| format!("cannot use {url}"))?;
        Ok(connection)
    }

    /// Terminates a lock holder that froze in the middle of a message, which no server timeout
    /// catches.
    fn end_stuck_writer(&self, waiter: &Connection) {
        let sql = format!(
            "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
             WHERE locktype = 'advisory' AND objid = {WRITE_LOCK} AND granted AND datname = current_database()
               AND state_change < now() - interval '90 s'"
        );
        if !waiter.is_closed() {
            let _ = self.transaction(Access::Read, |other| other.run(&sql, SHORT_TIMEOUT));
        }
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.0.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn take_lock(connection: &Connection) -> Result<()> {
    let sql = format!("SELECT pg_advisory_xact_lock({WRITE_LOCK})");
    connection.run(&sql, LOCK_TIMEOUT + SHORT_TIMEOUT)
}

fn take_lock_promptly(connection: &Connection) -> Result<()> {
    let [prompt, usual] = [SHORT_LOCK_TIMEOUT, LOCK_TIMEOUT].map(|wait| wait.as_millis());
    let sql = format!(
        "SET LOCAL lock_timeout = {prompt}; SELECT pg_advisory_xact_lock({WRITE_LOCK}); SET LOCAL lock_timeout = {usual}"
    );
    connection.run(&sql, SHORT_TIMEOUT)
}

fn commit(connection: &Connection) -> Result<()> {
    let was_healthy = connection.is_healthy();
    connection.run("COMMIT", STATEMENT_TIMEOUT).map_err(|error| {
        match was_healthy && Refusal::within(&error).is_some() {
            true => anyhow!(Refusal::unavailable(
                "the connection to the database was lost during the commit; when it is back, check whether the change was made"
            )),
            false => error.context("cannot write to the registry"),
        }
    })
}

impl Connection {
    /// Runs a statement that takes an array for each column, in batches of [`BULK_ROWS`].
    pub fn execute_bulk(&self, sql: &str, rows: impl FnOnce(Put<'_>) -> Result<()>) -> Result<()> {
        let mut columns: Vec<Vec<Cell>> = Vec::new();
        rows(&mut |row| {
            columns.resize_with(row.len(), Vec::new);
            for (column, value) in columns.iter_mut().zip(row) {
                column.push(Cell::of(value.value())?);
            }
            if columns
                .first()
                .is_some_and(|column| column.len() == BULK_ROWS)
            {
                self.execute_with(sql, &std::mem::take(&mut columns))?;
            }
            Ok(())
        })?;
        if !columns.is_empty() {
            self.execute_with(sql, &columns)?;
        }
        Ok(())
    }
}

impl Subscription {
    pub fn is_alive(&self) -> bool {
        self.0.is_healthy()
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.pool().lent -= 1;
        self.0.0.returned.notify_one();
    }
}

impl fmt::Debug for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Postgres({})", self.0.url)
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Subscription")
    }
}
