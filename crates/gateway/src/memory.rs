//! The memory that all open connections and requests share.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use crate::failure::Failure;
use crate::held::Held;

/// A body is held in blocks that double up to this size, so that none is ever copied to grow.
const MAX_BLOCK_BYTES: usize = 256 << 10;
const MIN_BLOCK_BYTES: usize = 1 << 10;

/// Hands out memory at once or not at all. Large requests cannot take the last of it, and those
/// that are still arriving give way to smaller ones.
#[derive(Debug)]
pub struct Budget {
    total: usize,
    free: AtomicUsize,
    /// By their addresses.
    arriving: Mutex<HashMap<usize, Arc<Mutex<Blocks>>>>,
}

/// Memory that is given back on drop.
#[derive(Debug)]
pub struct Lease {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Budget {
    pub fn new(total: usize) -> Arc<Self> {
        Arc::new(Self {
            total,
            free: total.into(),
            arriving: Mutex::default(),
        })
    }

    pub fn used(&self) -> usize {
        self.total - self.free.load(Ordering::Relaxed)
    }

    pub fn lease(self: &Arc<Self>, bytes: usize) -> Result<Lease, Failure> {
        self.lease_part(bytes, bytes, bytes)
    }

    /// Takes `bytes` for a request of this `size` in all, if there is room for the `rest` of it.
    fn lease_part(
        self: &Arc<Self>,
        bytes: usize,
        rest: usize,
        size: usize,
    ) -> Result<Lease, Failure> {
        let for_others = size.saturating_mul(8).min(self.total / 4);
        let take = |free: usize| (free >= rest.saturating_add(for_others)).then(|| free - bytes);
        let order = Ordering::Relaxed;
        while self.free.fetch_update(order, order, take).is_err() {
            self.evict_one_above(size.saturating_mul(2))?;
        }
        let budget = self.clone();
        Ok(Lease { budget, bytes })
    }

    fn evict_one_above(&self, size: usize) -> Result<(), Failure> {
        let arriving = lock(&self.arriving);
        // One that is locked is the caller's own, or may itself be waiting here.
        let idle = arriving.values().filter_map(|it| it.try_lock().ok());
        let largest = idle.max_by_key(|blocks| blocks.length);
        let largest = largest.filter(|blocks| blocks.length > size);
        *largest.ok_or(Failure::Overloaded)? = Blocks {
            is_evicted: true,
            ..Blocks::default()
        };
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.budget.free.fetch_add(self.bytes, Ordering::Relaxed);
    }
}

/// A body that is still arriving. Memory is taken as bytes come, and not for what is only announced.
#[derive(Debug)]
pub struct Arriving {
    budget: Arc<Budget>,
    announced: usize,
    blocks: Arc<Mutex<Blocks>>,
    can_be_evicted: bool,
}

#[derive(Debug, Default)]
struct Blocks {
    all: Vec<Block>,
    length: usize,
    is_evicted: bool,
}

#[derive(Debug)]
struct Block(
    Vec<u8>,
    #[allow(dead_code, reason = "it is held to be dropped")] Lease,
);

impl AsRef<[u8]> for Block {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Arriving {
    /// A body of the `announced` length, which is 0 if it is not known.
    pub fn new(budget: &Arc<Budget>, announced: usize) -> Self {
        Self {
            budget: budget.clone(),
            announced,
            blocks: Arc::default(),
            can_be_evicted: false,
        }
    }

    pub fn push(&mut self, mut chunk: &[u8]) -> Result<(), Failure> {
        let mut body = lock(&self.blocks);
        if body.is_evicted {
            return Err(Failure::Overloaded);
        }
        while !chunk.is_empty() {
            let room = |block: &Block| block.0.capacity() - block.0.len();
            let Some(block) = body.all.last_mut().filter(|block| room(block) > 0) else {
                let block = self.new_block(body.length, chunk.len())?;
                body.all.push(block);
                continue;
            };
            let fitting;
            (fitting, chunk) = chunk.split_at(room(block).min(chunk.len()));
            block.0.extend_from_slice(fitting);
            body.length += fitting.len();
        }
        let is_large = body.length > MAX_BLOCK_BYTES;
        drop(body);
        if is_large && !std::mem::replace(&mut self.can_be_evicted, true) {
            lock(&self.budget.arriving).insert(self.address(), self.blocks.clone());
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Held, Failure> {
        let body = std::mem::take(&mut *lock(&self.blocks));
        if body.is_evicted {
            return Err(Failure::Overloaded);
        }
        Ok(body.all.into_iter().map(Bytes::from_owner).collect())
    }

    fn new_block(&self, length: usize, needed: usize) -> Result<Block, Failure> {
        let mut bytes = length.clamp(MIN_BLOCK_BYTES, MAX_BLOCK_BYTES).max(needed);
        let announced_rest = self.announced.saturating_sub(length);
        if announced_rest > 0 {
            bytes = bytes.min(announced_rest);
        }
        let rest = announced_rest.max(bytes);
        let lease = self.budget.lease_part(bytes, rest, length + rest)?;
        Ok(Block(Vec::with_capacity(bytes), lease))
    }

    fn address(&self) -> usize {
        Arc::as_ptr(&self.blocks).addr()
    }
}

impl Drop for Arriving {
    fn drop(&mut self) {
        if self.can_be_evicted {
            lock(&self.budget.arriving).remove(&self.address());
        }
    }
}

/// Locks `mutex`, whatever became of the last thread that did.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    fn arrived(budget: &Arc<Budget>, bytes: usize) -> Result<Arriving, Failure> {
        let mut body = Arriving::new(budget, 0);
        let chunks = vec![7; bytes];
        chunks.chunks(10_000).try_for_each(|it| body.push(it))?;
        Ok(body)
    }

    #[test]
    fn a_body_keeps_its_memory_until_its_last_copy_is_dropped() {
        let budget = Budget::new(16 * MIB);
        let held = arrived(&budget, 3 * MIB).unwrap().finish().unwrap();
        let copy = held.clone();
        drop(held);
        assert_eq!((copy.len(), budget.used() / MIB), (3 * MIB, 3));
        drop(copy);
        assert_eq!(budget.used(), 0);
    }

    #[test]
    fn what_is_announced_takes_nothing_but_must_fit() {
        let budget = Budget::new(16 * MIB);
        let mut fitting = Arriving::new(&budget, 12 * MIB);
        fitting.push(b"{").unwrap();
        assert_eq!(budget.used(), MIN_BLOCK_BYTES);
        assert_eq!(
            Arriving::new(&budget, 13 * MIB).push(b"{"),
            Err(Failure::Overloaded)
        );
    }

    #[test]
    fn an_unfinished_upload_gives_way_to_a_small_request_and_not_to_its_like() {
        let budget = Budget::new(16 * MIB);
        let mut stalled = arrived(&budget, 11 * MIB).unwrap();
        assert!(Arriving::new(&budget, 6 * MIB).push(b"{").is_err());
        stalled.push(b" ").unwrap();
        arrived(&budget, 2 * MIB).unwrap();
        assert_eq!(stalled.push(b" "), Err(Failure::Overloaded));
        assert_eq!(budget.used(), 0);
    }
}
