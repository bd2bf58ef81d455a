//! Reading logs on every core while what has been read is stored, in order.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use crate::log::Log;

/// A log, and whether it could be read.
pub(crate) type ReadLog<'a> = (&'a mut Log, Result<(), conduct_agent_log::Error>);

/// Calls `read` for each log, and gives `store` each run of logs that is ready. A run has at least
/// `least` events, unless it is the last.
pub(crate) fn run<'a, E>(
    logs: &'a mut [Log],
    least: usize,
    read: impl Fn(&mut Log) -> Result<(), conduct_agent_log::Error> + Sync,
    mut store: impl FnMut(Vec<ReadLog<'a>>) -> Result<(), E>,
) -> Result<(), E> {
    let changed = logs.iter().filter(|log| log.has_changed()).count();
    let readers = thread::available_parallelism()
        .map_or(1, NonZero::get)
        .min(changed);
    let read = |log: &'a mut Log| {
        let outcome = read(log);
        (log, outcome)
    };
    if readers <= 1 {
        return store(logs.iter_mut().map(read).collect());
    }

    let waiting = Mutex::new(logs.iter_mut().enumerate());
    let next = || {
        waiting
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .next()
    };
    thread::scope(|scope| {
        let (send, receive) = mpsc::channel();
        for send in vec![send; readers] {
            let (next, read) = (&next, &read);
            scope.spawn(move || {
                std::iter::from_fn(next).all(|(place, log)| send.send((place, read(log))).is_ok())
            });
        }
        let (mut early, mut ready, mut due, mut events) = (BTreeMap::new(), Vec::new(), 0, 0);
        while let Ok(first) = receive.recv() {
            early.extend([first].into_iter().chain(receive.try_iter()));
            while let Some((log, outcome)) = early.remove(&due) {
                events += log.reading.as_ref().map_or(0, |it| it.events.len());
                ready.push((log, outcome));
                due += 1;
            }
            if events >= least {
                store(std::mem::take(&mut ready))?;
                events = 0;
            }
        }
        store(ready)
    })
}
