//! The crate against real repositories.
#![allow(clippy::unwrap_used)]

use conduct_git::{ObjectId, Repository};
use conduct_test_support::Repo;

mod changes;
mod history;
mod merges;
mod patches;
mod reading;
mod reflogs;
mod work_trees;

fn open(repo: &Repo) -> Repository {
    Repository::discover(repo.dir()).unwrap()
}

fn id(text: &str) -> ObjectId {
    ObjectId::parse(text).unwrap()
}
