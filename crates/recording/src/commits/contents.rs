//! Both sides of changed files, one file at a time.

use conduct_git::{Error, ObjectId, Repository, Side};

/// A larger file is known only by its id.
pub(super) const LARGEST_FILE: u64 = 16 << 20;

/// A file before and after, where it exists.
pub(super) type Sides<'a> = [Option<&'a Side>; 2];

/// Calls `each` with the place and the contents of each file, in order. An absent side is empty.
pub(super) fn read(
    repository: &Repository,
    files: &[Sides],
    mut each: impl FnMut(usize, &[u8], &[u8]),
) -> Result<(), Error> {
    let sides = files.iter().flatten().flatten();
    let blobs: Vec<ObjectId> = sides.map(|side| side.blob.clone()).collect();
    if blobs.is_empty() {
        return Ok(());
    }
    let mut files = files
        .iter()
        .enumerate()
        .filter(|(_, it)| **it != [None, None]);
    let mut waiting: Option<(usize, Vec<u8>)> = None;
    repository.read_blobs(&blobs, LARGEST_FILE, |blob, bytes| {
        let bytes = bytes.unwrap_or_else(|| format!("\0{}", blobs[blob]).into_bytes());
        match waiting.take() {
            Some((place, before)) => each(place, &before, &bytes),
            None => match files.next() {
                Some((place, [Some(_), Some(_)])) => waiting = Some((place, bytes)),
                Some((place, [Some(_), None])) => each(place, &bytes, &[]),
                Some((place, [None, _])) => each(place, &[], &bytes),
                None => {}
            },
        }
    })
}
