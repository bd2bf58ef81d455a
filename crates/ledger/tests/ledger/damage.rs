//! Stored builds that are no longer what was signed.

use conduct_ledger::{BuildError, Error};
use rusqlite::Connection;
use serde_json::json;

use crate::stored::version_1_file;
use crate::transfer::{export, import};
use crate::{Scratch, call, calls, key, lineage, statement};

/// Flips one bit of a column of the row that `select` gives.
fn flip(file: &Connection, table: &str, column: &str, row: i64, at: impl Fn(&[u8]) -> usize) {
    let select =
        format!("SELECT CAST({column} AS BLOB), typeof({column}) FROM {table} WHERE rowid = {row}");
    let (mut bytes, typ): (Vec<u8>, String) =
        file.query_one(&select, [], |row| row.try_into()).unwrap();
    let at = at(&bytes);
    bytes[at] ^= 1;
    let update = format!("UPDATE {table} SET {column} = CAST(? AS {typ}) WHERE rowid = {row}");
    file.execute(&update, [bytes]).unwrap();
}

fn after(text: &str, skip: usize) -> impl Fn(&[u8]) -> usize {
    move |bytes| String::from_utf8_lossy(bytes).find(text).unwrap() + text.len() + skip
}

fn is_damaged(scratch: &mut Scratch) -> bool {
    let built = scratch
        .ledger
        .build(&lineage("c1"), &scratch.signer, scratch.now);
    matches!(built.unwrap(), Err(BuildError::Damaged { lineage: key }) if key == lineage("c1"))
}

#[test]
fn a_damaged_build_is_neither_handed_out_nor_extended_and_holds_up_no_other() {
    for (column, place, skip) in [
        ("body", r#""model_cost_mmu":""#, 0),
        ("body", r#""signature":""#, 9),
        ("checksum", "", 0),
        ("digest", "", 0),
    ] {
        let mut scratch = Scratch::in_file();
        scratch.record(&calls(0..1));
        scratch.record(&calls(1..2));
        let (head, file) = (scratch.build(), Connection::open(scratch.path()).unwrap());
        let newest = file.query_one("SELECT max(number) FROM conduct_builds", [], |row| {
            row.get(0)
        });
        flip(
            &file,
            "conduct_builds",
            column,
            newest.unwrap(),
            after(place, skip),
        );

        assert!(is_damaged(&mut scratch), "{column} {place}");
        let keys = scratch
            .store(&[
                call("new", json!({})),
                call("1", json!({"conversation": "c2"})),
            ])
            .lineages;
        let built = scratch
            .ledger
            .build_all(&keys, &scratch.signer, scratch.now)
            .unwrap();
        assert!(matches!(
            built[..],
            [Err(BuildError::Damaged { .. }), Ok(_)]
        ));
        assert!(matches!(
            scratch.ledger.builds(&keys[0]),
            Err(Error::DamagedBuild(_))
        ));
        let exported = scratch.ledger.export(None, None, &mut Vec::new()).unwrap();
        assert_eq!(
            (exported.damaged, exported.builds),
            (vec![lineage("c1")], 2)
        );

        let (pruned, mended) = scratch
            .ledger
            .prune_damaged(scratch.signer.published())
            .unwrap();
        assert_eq!(
            (pruned.removed, pruned.kept, mended),
            (1, 2, vec![lineage("c1")])
        );
        let next = statement(&scratch.build());
        assert_eq!(
            (&next["previous_digest"], &next["cost"]["row_count"]),
            (&json!(head.digest()), &json!(3))
        );
        assert_eq!(scratch.ledger.builds(&keys[0]).unwrap().len(), 2);
    }
}

#[test]
fn a_signature_that_was_damaged_before_the_migration_is_found_too() {
    let folder = version_1_file();
    let file = Connection::open(folder.path().join("ledger.db")).unwrap();
    let select =
        "SELECT max(seq) FROM builds JOIN lineages ON id = lineage WHERE conversation = 'c1'";
    let newest = file.query_one(select, [], |row| row.get(0)).unwrap();
    // Some letter that stays one.
    let letter = |bytes: &[u8]| {
        let start = after(r#""signature":""#, 0)(bytes);
        start
            + bytes[start..]
                .iter()
                .position(|it| (b'b'..b'y').contains(it))
                .unwrap()
    };
    flip(&file, "builds", "statement", newest, letter);
    drop(file);

    let mut scratch = Scratch::in_folder(folder);
    scratch.signer = key(1)
        .signer()
        .with_published([key(2).public_key().clone()]);
    assert!(is_damaged(&mut scratch));
    assert_eq!(
        scratch
            .ledger
            .prune_damaged(scratch.signer.published())
            .unwrap()
            .0
            .removed,
        1
    );
    assert_eq!(
        statement(&scratch.build())["checkpoints"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
}

#[test]
fn an_imported_chain_goes_on_from_a_build_that_was_damaged() {
    let (mut laptop, mut fed) = (Scratch::in_file(), Scratch::new());
    laptop.record(&calls(0..1));
    import(&mut fed, &export(&laptop));
    laptop.record(&calls(1..2));
    laptop.record(&calls(2..3));
    let lost = json!(laptop.build().digest());
    laptop.store(&calls(3..4));
    let file = Connection::open(laptop.path()).unwrap();
    let damage = "UPDATE conduct_builds SET checksum = zeroblob(8)
                  WHERE number = (SELECT max(number) FROM conduct_builds)";
    file.execute(damage, []).unwrap();
    let mut unpruned = Vec::new();
    laptop.ledger.export(None, None, &mut unpruned).unwrap();
    laptop.ledger.prune_damaged(&[]).unwrap();
    let pruned = export(&laptop);

    for (mut team, exported, builds) in [
        (Scratch::new(), str::from_utf8(&unpruned).unwrap(), 2),
        (Scratch::new(), &pruned, 2),
        (fed, &pruned, 1),
    ] {
        assert_eq!(import(&mut team, exported).builds, builds);
        let again = import(&mut team, exported);
        assert_eq!((again.builds, again.diverged), (0, vec![]));
        let next = team.record(&[]);
        assert_eq!(
            (&next["previous_digest"], &next["cost"]["row_count"]),
            (&lost, &json!(4))
        );
        assert_eq!(import(&mut Scratch::new(), &export(&team)).builds, 3);
    }
}
