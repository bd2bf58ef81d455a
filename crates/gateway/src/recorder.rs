//! The thread that stores checkpoints. Calls that end while it is busy share its next transaction.

use std::io;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use conduct_events::{Event, EventKind, Tokens};
use conduct_ledger::Ledger;
use tokio::sync::oneshot;

use crate::failure::Failure;
use crate::monitor::Monitor;

/// Keeps each transaction short, for the other processes that write to the ledger.
const MAX_BATCH: usize = 512;
/// After a batch of this many, the next waits to fill: a commit costs as much as several calls.
const BUSY_BATCH: usize = 8;
const FILL_TIME: Duration = Duration::from_micros(800);

/// A call to store.
#[derive(Debug)]
pub struct Entry {
    pub event: Event,
    /// The tokens that it was stored with before, if it was.
    pub amends: Option<Tokens>,
}

/// Dropping the sender of the acknowledgement says that the entry was not stored.
type Job = (Entry, oneshot::Sender<()>);

/// Dropping it waits until everything handed to it has been written.
#[derive(Debug)]
pub struct Recorder {
    // Dropped in this order: the closed queue is what ends the thread.
    queue: mpsc::Sender<Job>,
    _writer: Joined,
}

#[derive(Debug)]
struct Joined(Option<JoinHandle<()>>);

impl Recorder {
    pub fn start(ledger: Ledger, monitor: Arc<Monitor>) -> io::Result<Self> {
        let (queue, jobs) = mpsc::channel();
        let writer = thread::Builder::new().name("recorder".to_owned());
        let writer = writer.spawn(move || write(ledger, &jobs, &monitor))?;
        Ok(Self {
            queue,
            _writer: Joined(Some(writer)),
        })
    }

    /// Queues `entry` at once. The future tells how that ended, and need not be awaited.
    pub fn store(&self, entry: Entry) -> impl Future<Output = Result<(), Failure>> + use<> {
        let (acknowledge, acknowledged) = oneshot::channel();
        let _ = self.queue.send((entry, acknowledge));
        async { acknowledged.await.map_err(|_| Failure::LedgerUnavailable) }
    }
}

fn write(mut ledger: Ledger, jobs: &mpsc::Receiver<Job>, monitor: &Monitor) {
    let mut is_busy = false;
    while let Ok(first) = jobs.recv() {
        if is_busy {
            thread::sleep(FILL_TIME);
        }
        let batch: Vec<_> = [first]
            .into_iter()
            .chain(jobs.try_iter())
            .take(MAX_BATCH)
            .collect();
        is_busy = (BUSY_BATCH..MAX_BATCH).contains(&batch.len());
        if let Err(error) = ledger.store(batch.iter().map(|(entry, _)| &entry.event)) {
            monitor.lost(batch.len(), &error);
            continue;
        }
        for (entry, acknowledge) in batch {
            if let EventKind::Call(call) = &entry.event.kind {
                monitor.stored(call, entry.amends.as_ref());
            }
            // Nobody waits for a call that its client has left.
            let _ = acknowledge.send(());
        }
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        // A panic there has been printed already.
        let _ = self.0.take().map(JoinHandle::join);
    }
}
