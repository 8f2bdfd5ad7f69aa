//! One connection, for callers that block. Every wait has a limit, even if the server is frozen.

use std::cell::{Cell as Flag, RefCell};
use std::collections::HashMap;
use std::future::{pending, poll_fn};
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use amphikey_model::config::database_url::{DatabaseUrl, Host, Server};
use amphikey_model::refusal::Refusal;
use anyhow::{Error, Result, anyhow};
use rusqlite::types::{Value, ValueRef};
use tokio::runtime;
use tokio::task::AbortHandle;
use tokio_postgres::config::TargetSessionAttrs;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::ToSql;
use tokio_postgres::{AsyncMessage, Client, Config, Statement};

use super::tls;
use super::values::{Cell, number_placeholders};

/// For connecting to one server, and for a command that takes no work.
pub(super) const SHORT_TIMEOUT: Duration = Duration::from_secs(5);
/// A little longer than `statement_timeout`.
pub(super) const STATEMENT_TIMEOUT: Duration = Duration::from_secs(65);
/// Filters combine into a few hundred statements at most. This only bounds a mistake.
const MAX_STATEMENTS: usize = 1000;

/// Every query is written for an index. A plan that was made while a table was small would
/// otherwise scan it all through the import that fills it.
const SETTINGS: &str = "
    SET search_path = amphikey; SET enable_seqscan = off; SET jit = off;
    SET statement_timeout = '60s'; SET lock_timeout = '10s';
    SET idle_in_transaction_session_timeout = '5min'; SET tcp_user_timeout = '20s';
    SET tcp_keepalives_idle = 60;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// Called with each notification.
pub(super) type OnChange = Arc<dyn Fn() + Send + Sync>;

pub(in crate::registry) struct Connection {
    client: Client,
    driver: AbortHandle,
    statements: RefCell<HashMap<String, Statement>>,
    /// After any error the transaction is lost, and so the connection is not used again.
    has_failed: Flag<bool>,
}

impl Connection {
    /// Connects to the first of the servers that takes writes.
    pub(super) fn open(
        url: &DatabaseUrl,
        password: Option<&str>,
        on_change: Option<OnChange>,
    ) -> Result<Self> {
        let mut causes = Vec::new();
        for server in &url.servers {
            match Self::dial(url, server, password, on_change.clone()) {
                Ok(connection) => {
                    connection.run(SETTINGS, SHORT_TIMEOUT)?;
                    return Ok(connection);
                }
                Err(cause) => causes.push(format!("{cause:#}")),
            }
        }
        Err(outage(&causes.join("; ")))
    }

    fn dial(
        url: &DatabaseUrl,
        server: &Server,
        password: Option<&str>,
        on_change: Option<OnChange>,
    ) -> Result<Self> {
        let mut config = Config::new();
        match &server.host {
            Host::Tcp(name) => config.host(name),
            Host::Unix(folder) => config.host_path(folder),
        };
        config
            .port(server.port)
            .ssl_mode(tls::negotiation(&server.protection))
            .application_name("amphikey")
            .keepalives_idle(Duration::from_secs(30))
            .tcp_user_timeout(Duration::from_secs(20))
            .target_session_attrs(TargetSessionAttrs::ReadWrite);
        url.user.as_ref().map(|user| config.user(user));
        url.database.as_ref().map(|name| config.dbname(name));
        password.map(|password| config.password(password));

        let (tls, runtime) = (tls::connector(&server.protection)?, background()?);
        let mut dialling = runtime.spawn(async move { config.connect(tls).await });
        let Some(dialled) = wait(&mut dialling, SHORT_TIMEOUT) else {
            dialling.abort();
            return Err(anyhow!(timeout_message(SHORT_TIMEOUT)));
        };
        let (client, mut socket) = dialled?.map_err(|error| anyhow!(describe(error)))?;
        let driver = runtime.spawn(async move {
            while let Some(Ok(message)) = poll_fn(|cx| socket.poll_message(cx)).await {
                if let (AsyncMessage::Notification(_), Some(notify)) = (message, &on_change) {
                    notify();
                }
            }
        });
        Ok(Self {
            client,
            driver: driver.abort_handle(),
            statements: RefCell::default(),
            has_failed: Flag::new(false),
        })
    }

    pub(super) fn is_healthy(&self) -> bool {
        !self.has_failed.get() && !self.client.is_closed()
    }

    pub(super) fn is_closed(&self) -> bool {
        self.client.is_closed()
    }

    /// Runs statements that have no parameters.
    pub(super) fn run(&self, sql: &str, limit: Duration) -> Result<()> {
        self.finish(self.client.batch_execute(sql), limit)
    }

    pub fn query(&self, sql: &str, values: &[ValueRef<'_>]) -> Result<Vec<Vec<Value>>> {
        let (statement, cells) = (self.prepare(sql)?, cells(values)?);
        let params = borrow(&cells);
        let rows = self.finish(self.client.query(&statement, &params), STATEMENT_TIMEOUT)?;
        let read = |row: tokio_postgres::Row| {
            let columns = 0..row.len();
            columns
                .map(|column| Ok(row.try_get::<_, Cell>(column)?.0))
                .collect()
        };
        rows.into_iter().map(read).collect()
    }

    pub fn execute(&self, sql: &str, values: &[ValueRef<'_>]) -> Result<usize> {
        self.execute_with(sql, &cells(values)?)
    }

    pub(super) fn execute_with(&self, sql: &str, values: &[impl ToSql + Sync]) -> Result<usize> {
        let (statement, params) = (self.prepare(sql)?, borrow(values));
        let count = self.finish(self.client.execute(&statement, &params), STATEMENT_TIMEOUT)?;
        Ok(count.try_into()?)
    }

    fn prepare(&self, sql: &str) -> Result<Statement> {
        let mut statements = self.statements.borrow_mut();
        if let Some(statement) = statements.get(sql) {
            return Ok(statement.clone());
        }
        let numbered = number_placeholders(sql);
        let statement = self.finish(self.client.prepare(&numbered), STATEMENT_TIMEOUT)?;
        if statements.len() < MAX_STATEMENTS {
            statements.insert(sql.into(), statement.clone());
        }
        Ok(statement)
    }

    fn finish<T>(
        &self,
        work: impl Future<Output = Result<T, tokio_postgres::Error>>,
        limit: Duration,
    ) -> Result<T> {
        // The server would take a COMMIT for a ROLLBACK now, and report no error.
        anyhow::ensure!(!self.has_failed.get(), "an earlier step has failed");
        let outcome = match wait(work, limit) {
            Some(outcome) => outcome.map_err(classify),
            None => Err(outage(&timeout_message(limit))),
        };
        self.has_failed.set(outcome.is_err());
        outcome
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // A healthy connection closes cleanly when its client is dropped.
        if self.has_failed.get() {
            self.driver.abort();
        }
    }
}

fn cells(values: &[ValueRef<'_>]) -> Result<Vec<Cell>> {
    values.iter().map(|value| Cell::of(*value)).collect()
}

fn borrow(values: &[impl ToSql + Sync]) -> Vec<&(dyn ToSql + Sync)> {
    values.iter().map(|value| value as _).collect()
}

fn classify(error: tokio_postgres::Error) -> Error {
    // The SQLSTATE classes of transient errors: connection, resources, operator intervention,
    // system.
    const TRANSIENT: [&str; 4] = ["08", "53", "57", "58"];
    let is_transient = match error.code() {
        Some(&SqlState::LOCK_NOT_AVAILABLE) => return crate::registry::locked(),
        Some(
            &SqlState::READ_ONLY_SQL_TRANSACTION | &SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT,
        ) => true,
        Some(state) => TRANSIENT
            .iter()
            .any(|class| state.code().starts_with(class)),
        None => {
            let cause = std::error::Error::source(&error);
            error.is_closed() || cause.is_some_and(|cause| cause.is::<std::io::Error>())
        }
    };
    match is_transient {
        true => outage(&describe(error)),
        false => anyhow!("PostgreSQL reports: {}", describe(error)),
    }
}

/// Without the server's details, which quote rows.
fn describe(error: tokio_postgres::Error) -> String {
    match error.as_db_error() {
        Some(error) => error.message().into(),
        None => format!("{:#}", Error::new(error)),
    }
}

fn timeout_message(limit: Duration) -> String {
    format!("no answer within {} s", limit.as_secs())
}

pub(super) fn outage(cause: &str) -> Error {
    anyhow!(Refusal::unavailable(format!(
        "the database is unavailable, so nothing can be looked up or changed now: {cause}"
    )))
}

/// The runtime of the one thread that does the I/O of all connections.
fn background() -> Result<&'static runtime::Handle> {
    static RUNTIME: OnceLock<std::io::Result<runtime::Handle>> = OnceLock::new();
    let started = RUNTIME.get_or_init(|| {
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let handle = runtime.handle().clone();
        let thread = thread::Builder::new().name("postgres".into());
        thread.spawn(move || runtime.block_on(pending::<()>()))?;
        Ok(handle)
    });
    started
        .as_ref()
        .map_err(|error| anyhow!("cannot start a thread: {error}"))
}

/// Unlike a runtime's `block_on`, this may be called while another runtime is starting up.
fn wait<T>(work: impl Future<Output = T>, limit: Duration) -> Option<T> {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut work = pin!(tokio::task::unconstrained(work));
    let deadline = Instant::now() + limit;
    loop {
        if let Poll::Ready(outcome) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Some(outcome);
        }
        thread::park_timeout(deadline.checked_duration_since(Instant::now())?);
    }
}
