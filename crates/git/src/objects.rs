//! Reading files out of history.

use std::io::{self, Read};

use crate::{Error, ObjectId, Repository};

const UNEXPECTED: Error = Error::Unexpected {
    command: "cat-file",
};

impl Repository {
    /// Calls `each` with the position and bytes of every object, in order, holding one at a time.
    ///
    /// The bytes are `None` for an object that this clone lacks, or one over `max_bytes`.
    pub fn read_blobs(
        &self,
        ids: &[ObjectId],
        max_bytes: u64,
        mut each: impl FnMut(usize, Option<Vec<u8>>),
    ) -> Result<(), Error> {
        let git = self.git("cat-file");
        let git = git.args(["--batch=%(objectsize)", "--buffer"]);
        git.input_lines(ids).stream(|stdout| {
            for position in 0..ids.len() {
                let mut header = String::new();
                stdout.read_line(&mut header)?;
                if header.ends_with(" missing\n") {
                    each(position, None);
                    continue;
                }
                let size: u64 = header.trim_end().parse().map_err(|_| UNEXPECTED)?;
                if size > max_bytes {
                    io::copy(&mut stdout.take(size), &mut io::sink())?;
                    each(position, None);
                } else {
                    let mut bytes = vec![0; usize::try_from(size).map_err(|_| UNEXPECTED)?];
                    stdout.read_exact(&mut bytes)?;
                    each(position, Some(bytes));
                }
                stdout.read_exact(&mut [0])?;
            }
            Ok(())
        })
    }

    /// The bytes of the file at `path`, from the top of the repository, if `commit` has one there.
    pub fn read_file(
        &self,
        commit: &ObjectId,
        path: &str,
        max_bytes: u64,
    ) -> Result<Option<Vec<u8>>, Error> {
        let git = self.git("ls-tree");
        let entry = git.args([commit.as_str(), "--", path]).text()?;
        let [_mode, "blob", id, ..] = entry.split_whitespace().collect::<Vec<_>>()[..] else {
            return Ok(None);
        };
        let path = path.to_owned();
        let size = match self.git("cat-file").args(["-s", id]).text() {
            Err(Error::Failed { .. }) => {
                let commit = commit.clone();
                return Err(Error::FileNotFetched { commit, path });
            }
            size => size?,
        };
        if size.parse::<u64>().map_err(|_| UNEXPECTED)? > max_bytes {
            return Err(Error::FileTooLarge { path, max_bytes });
        }
        self.git("cat-file").args(["blob", id]).bytes().map(Some)
    }
}
