/** The installed package, called as Mnemom's is and as our docs say. */

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";

import * as library from "conduct-verify";

import { parsed, textOf } from "./data.js";

const { verify, verifyStatement, FLAGS, REASONS } = library;
const require = createRequire(import.meta.url);
const keys = parsed("production/jwks.json");
const bundle = () => parsed("production/docs-688.json");

test("production bundles are valid as values, text, bytes and UTF-16", async () => {
  const costs = {
    "aip-295": "54831876",
    "aip-otel-exporter-180": "194720",
    "docs-688": "102740",
    "docs-728": "81739",
  };
  for (const [name, cost] of Object.entries(costs)) {
    const text = textOf(`production/${name}.json`);
    const value = JSON.parse(text);
    const options = { expected_head_sha: value.statements.at(-1).head_sha };
    const marked = `\ufeff${text}`;
    const bytes = [
      Buffer.from(text),
      Buffer.from(marked, "utf16le"),
      new TextEncoder().encode(text).buffer,
    ];
    for (const input of [value, text, marked, ...bytes]) {
      const result = await verify(input, keys, options);
      assert.deepEqual([result.valid, result.reasons, result.warnings], [true, [], []]);
      assert.ok(result.flags.some(({ flag }) => flag === FLAGS.lineage_truncated));
      assert.deepEqual(
        result.conversations.map((one) => one.cost?.model_cost_mmu),
        [cost],
      );
    }
  }
});

test("Mnemom's tampered cases and lists give their reasons", async () => {
  const testKeys = parsed("mnemom-fixtures/jwks.json");
  for (const { input, reason, expected_head_sha } of parsed("mnemom-fixtures/tampered.json")) {
    assert.deepEqual((await verify(input, testKeys, { expected_head_sha })).reasons, [reason]);
  }
  const record = parsed("mnemom-fixtures/golden-conduct-v2.json");
  const { lists, tampered } = parsed("mnemom-fixtures/golden-lists-v2.json");
  for (const given of [lists, [lists], JSON.stringify(lists)]) {
    const { lists_checked } = await verify(record, testKeys, { lists: given });
    assert.deepEqual(
      lists_checked?.map(({ ok }) => ok),
      [true, true],
    );
  }
  for (const { lists, mismatch } of tampered) {
    const result = await verify(record, testKeys, { lists });
    assert.ok(!result.valid && result.lists_checked?.some((list) => list.mismatch === mismatch));
  }
});

test("an invalid bundle has no conversations", async () => {
  const result = await verify(bundle(), keys, { expected_head_sha: "f".repeat(40) });
  assert.deepEqual([result.reasons, result.conversations], [[REASONS.head_mismatch], []]);
});

test("only text shows a repeated name", async () => {
  const text = textOf("production/docs-688.json").replace('"org_id"', '"org_id":"x","org_id"');
  assert.deepEqual((await verify(text, keys)).reasons, [REASONS.duplicate_key]);
  assert.equal((await verify(JSON.parse(text), keys)).valid, true);
});

test("bad input gives a result", async () => {
  const cyclic = bundle();
  cyclic.statements.push(cyclic);
  const overflowing = textOf("production/docs-688.json").replace(
    /("card_hash":\s*)null/,
    "$11e999",
  );
  for (const [input, jwks, reason] of [
    [undefined, keys, "bundle_not_an_object"],
    [null, keys, "bundle_not_an_object"],
    [[], keys, "bundle_not_an_object"],
    ["not JSON", keys, "bundle_not_an_object"],
    [{ statements: [] }, keys, "bundle_unknown_typ"],
    [bundle(), undefined, "0:key_not_found"],
    [bundle(), "not JSON", "0:key_not_found"],
    [bundle(), { keys: 1 }, "0:key_not_found"],
    [cyclic, keys, "could_not_check"],
    [{ typ: 1n }, keys, "could_not_check"],
    [JSON.parse(overflowing), keys, "could_not_check"],
    [new Uint8Array([0xff]), keys, "could_not_check"],
  ]) {
    const result = await verify(input, jwks);
    assert.deepEqual([result.valid, result.reasons[0]], [false, reason]);
  }
  const noHead = await verify(bundle(), keys, JSON.parse('{"expected_head_sha":null}'));
  assert.deepEqual(noHead.reasons, [REASONS.expected_head_malformed]);
  assert.match((await verify(keys, bundle())).error ?? "", /not a key set/);
});

test("a statement is checked on its own, whatever it is", async () => {
  const [record] = bundle().statements;
  const digest = library.statementDigest(record);
  const found = await verifyStatement(record, keys, {
    expectedTyp: record.typ,
    expectedDigest: digest,
  });
  assert.deepEqual([found.valid, found.digest, found.typ], [true, digest, record.typ]);
  for (const [statement, options, reason] of [
    [record, { expectedTyp: library.SHARE_CARD_TYP }, "typ_mismatch"],
    [record, { expectedDigest: "0".repeat(64) }, "digest_mismatch"],
    [bundle(), {}, "unknown_typ"],
    [7, null, "not_an_object"],
    ["not JSON", {}, "not_an_object"],
  ]) {
    assert.deepEqual((await verifyStatement(statement, keys, options)).reasons, [reason]);
  }
});

test("the helpers give the signed bytes and their digest", () => {
  const [record, prRecord] = bundle().statements;
  const commitment = library.statementCommitment(record);
  assert.equal(createHash("sha256").update(commitment).digest("hex"), prRecord.conduct_digests[0]);
  delete record.signature;
  assert.equal(library.canonicalJson(record), commitment);
  assert.equal(library.canonicalJson("[1.50]"), '"[1.50]"');
  assert.equal(library.canonicalize("[1.50]"), "[1.5]");
  assert.throws(() => library.canonicalize('{"a":1,"a":2}'), /repeated/);
});

test("the constants have Mnemom's names", () => {
  assert.equal(library.STATEMENT_TYPES[2], "AAP-PRRecord/v1");
  assert.equal(FLAGS.checkpoints_removed, "checkpoints removed since previous build");
  assert.equal(library.LISTS_MISMATCHES.tail_mismatch, "tail_mismatch");
});

test("it works from CommonJS, and has no dependency or script", async () => {
  assert.match(require.resolve("conduct-verify"), /cjs.index\.js$/);
  assert.equal((await require("conduct-verify").verify(bundle(), keys)).valid, true);
  const manifest = JSON.parse(readFileSync(require.resolve("conduct-verify/package.json"), "utf8"));
  assert.deepEqual([manifest.dependencies, manifest.scripts], [undefined, undefined]);
});
