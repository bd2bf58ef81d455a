//! The thread that stores calls. Those that end while it is busy share its next transaction.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, iter};

use conduct_events::{Event, EventKind, Tokens};
use conduct_ledger::{Error, Ledger};
use tokio::sync::oneshot;

use crate::failure::Failure;
use crate::ledgers::Ledgers;
use crate::memory::lock;
use crate::monitor::Monitor;

/// Keeps each transaction short, for the other processes that write to the ledger.
const MAX_BATCH: usize = 512;
/// A call that cannot be stored has been paid for, so it is kept. This many take some 30 MB.
const MAX_WAITING: usize = 50_000;
const RETRY_TIME: Duration = Duration::from_secs(1);
/// A write that takes longer than this makes the gateway unhealthy.
const STUCK_TIME: Duration = Duration::from_secs(10);

/// A call to store.
#[derive(Debug)]
pub struct CallToStore {
    pub event: Event,
    /// The tokens that it was stored with before, if it was.
    pub amends: Option<Tokens>,
    /// Whether it may only add to a call that is stored.
    pub is_follow_up: bool,
}

/// Dropping the sender of the acknowledgement says that the entry was not stored.
type Queued = (CallToStore, oneshot::Sender<()>);

/// Dropping it waits until everything handed to it has been written.
#[derive(Debug)]
pub struct Recorder {
    pub monitor: Arc<Monitor>,
    state: Arc<Mutex<WriterState>>,
    // Dropped in this order: the closed queue is what ends the thread.
    queue: mpsc::Sender<Queued>,
    _writer: Joined,
}

#[derive(Debug, Default)]
struct WriterState {
    writing_since: Option<Instant>,
    is_failing: bool,
}

#[derive(Debug)]
struct Joined(Option<JoinHandle<()>>);

struct Writer {
    ledgers: Arc<Ledgers>,
    monitor: Arc<Monitor>,
    state: Arc<Mutex<WriterState>>,
    /// The calls that could not be stored, oldest first.
    waiting: Vec<CallToStore>,
}

impl Recorder {
    pub fn start(ledgers: Arc<Ledgers>, monitor: Arc<Monitor>) -> io::Result<Self> {
        let ((queue, jobs), state) = (mpsc::channel(), Arc::default());
        let writer = Writer {
            ledgers,
            monitor: monitor.clone(),
            state: Arc::clone(&state),
            waiting: Vec::new(),
        };
        let thread = thread::Builder::new().name("recorder".to_owned());
        Ok(Self {
            monitor,
            state,
            queue,
            _writer: Joined(Some(thread.spawn(move || writer.run(&jobs))?)),
        })
    }

    /// Queues `entry` at once. The future tells how that ended, and need not be awaited.
    pub fn store(&self, entry: CallToStore) -> impl Future<Output = Result<(), Failure>> + use<> {
        let (acknowledge, acknowledged) = oneshot::channel();
        let _ = self.queue.send((entry, acknowledge));
        async { acknowledged.await.map_err(|_| Failure::LedgerUnavailable) }
    }

    /// Whether the last write succeeded, and none is stuck. Writes that failed are tried again, so
    /// this mends without new calls.
    pub fn is_healthy(&self) -> bool {
        let state = lock(&self.state);
        !state.is_failing
            && state
                .writing_since
                .is_none_or(|it| it.elapsed() < STUCK_TIME)
    }
}

impl Writer {
    fn run(mut self, jobs: &mpsc::Receiver<Queued>) {
        loop {
            let first = if self.waiting.is_empty() {
                jobs.recv().map_err(RecvTimeoutError::from)
            } else {
                jobs.recv_timeout(RETRY_TIME)
            };
            let first = match first {
                Ok(job) => job,
                Err(RecvTimeoutError::Timeout) => {
                    self.retry(false);
                    continue;
                }
                Err(RecvTimeoutError::Disconnected) => break,
            };
            let batch = iter::once(first).chain(jobs.try_iter()).take(MAX_BATCH);
            let (entries, acknowledgements): (Vec<_>, Vec<_>) = batch.unzip();
            if entries.iter().any(|entry| entry.is_follow_up) {
                // The call that it adds to may be among those that wait.
                self.retry(false);
            }
            if let Err(error) = self.write(&entries) {
                let room = MAX_WAITING - self.waiting.len();
                self.monitor.lost(entries.len(), room, &error);
                self.waiting.extend(entries.into_iter().take(room));
                self.monitor.waiting(self.waiting.len());
                continue;
            }
            for acknowledge in acknowledgements {
                // Nobody waits for a call that its client has left.
                let _ = acknowledge.send(());
            }
            self.retry(true);
        }
        self.retry(false);
        if !self.waiting.is_empty() {
            let calls = self.waiting.len();
            self.monitor.note(&format!(
                "stopping, with calls that were never stored: {calls}"
            ));
        }
    }

    /// Stores the waiting calls. One that the ledger refuses while it `takes_others` is given up.
    fn retry(&mut self, takes_others: bool) {
        if self.waiting.is_empty() {
            return;
        }
        let (mut done, mut step) = (0, MAX_BATCH);
        while let Some(entries) = self.waiting[done..].chunks(step).next() {
            match self.write(entries) {
                Ok(()) => done += entries.len(),
                Err(Error::Busy | Error::Unreachable(_)) => break,
                Err(_) if !takes_others => break,
                Err(_) if step > 1 => step = 1,
                Err(error) => {
                    self.monitor.log("giving up on a call", &error);
                    done += 1;
                }
            }
        }
        self.waiting.drain(..done);
        self.monitor.waiting(self.waiting.len());
        lock(&self.state).is_failing = !self.waiting.is_empty();
        if self.waiting.is_empty() {
            self.monitor.note("the ledger takes calls again");
        }
    }

    fn write(&self, entries: &[CallToStore]) -> Result<(), Error> {
        lock(&self.state).writing_since = Some(Instant::now());
        let outcome = self.ledgers.with(|ledger| self.write_to(ledger, entries));
        *lock(&self.state) = WriterState {
            writing_since: None,
            is_failing: outcome.is_err(),
        };
        outcome
    }

    fn write_to(&self, ledger: &mut Ledger, entries: &[CallToStore]) -> Result<(), Error> {
        let calls = entries.iter().filter(|entry| !entry.is_follow_up);
        let forgotten = ledger.store(calls.clone().map(|it| &it.event))?.forgotten;
        for entry in entries.iter().filter(|entry| entry.is_follow_up) {
            self.follow_up(ledger, entry)?;
        }
        for CallToStore { event, amends, .. } in calls {
            let is_forgotten =
                !forgotten.is_empty() && forgotten.contains(&event.conversation.lineage_key());
            match &event.kind {
                EventKind::Call(call) if is_forgotten => self.monitor.left_out(call),
                EventKind::Call(call) => self.monitor.stored(call, amends.as_ref()),
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives a stored call the usage that a later request has learned.
    fn follow_up(&self, ledger: &mut Ledger, entry: &CallToStore) -> Result<(), Error> {
        let mut event = entry.event.clone();
        let stored_in = ledger.conversations_of(&[event.id])?.pop().flatten();
        let (Some(conversation), EventKind::Call(call)) = (stored_in, &mut event.kind) else {
            return Ok(());
        };
        if call.served_by.is_none() {
            // Only the stored call knows the model.
            let mut calls = ledger.calls_of(&conversation.lineage_key())?.into_iter();
            if let Some(stored) = calls.find(|it| it.reported_as.contains(&event.id)) {
                (call.substrate, call.served_by) = (stored.substrate, stored.served_by);
            }
        }
        if let (EventKind::Call(call), 1..) = (&event.kind, ledger.store([&event])?.updated) {
            let before = entry.amends.as_ref().unwrap_or(&Tokens::Unknown);
            self.monitor.stored(call, Some(before));
        }
        Ok(())
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        // A panic there has been printed already.
        let _ = self.0.take().map(JoinHandle::join);
    }
}
