/**
 * `time-package.js NAME BUNDLE JWKS TARGET` times the installed npm package beside a verifier built
 * as Mnemom's is, on noble's libraries. That one checks no rule. Both start from the file's bytes,
 * and then both from parsed values. Their runs alternate, and each time is a median.
 */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import * as ed25519 from "@noble/ed25519";
import { sha256, sha512 } from "@noble/hashes/sha2.js";
import { verify } from "conduct-verify";

ed25519.hashes.sha512 = sha512;

/**
 * @param {unknown} value
 * @returns {string}
 */
function canonical(value) {
  if (typeof value !== "object" || value === null) {
    return JSON.stringify(value);
  }
  if (Array.isArray(value)) {
    return `[${value.map(canonical).join(",")}]`;
  }
  const member = (/** @type {string} */ name) =>
    `${JSON.stringify(name)}:${canonical(Reflect.get(value, name))}`;
  return `{${Object.keys(value).sort().map(member).join(",")}}`;
}

/**
 * @param {import("conduct-verify").RecordBundle} bundle
 * @param {import("conduct-verify").RecordJwks} jwks
 */
function peer(bundle, jwks) {
  const valid = bundle.statements.every(({ signature, ...signed }) => {
    const bytes = new TextEncoder().encode(canonical(signed));
    const key = jwks.keys.find(({ kid }) => kid === signed.signing_key_id)?.x ?? "";
    sha256(bytes);
    return ed25519.verify(
      Buffer.from(signature, "base64url"),
      bytes,
      Buffer.from(key, "base64url"),
      { zip215: false },
    );
  });
  return { valid };
}

/** @param {(() => { valid: boolean } | Promise<{ valid: boolean }>)[]} contenders */
async function medians(contenders) {
  const times = contenders.map(() => /** @type {number[]} */ ([]));
  const end = performance.now() + 4000;
  for (let round = 0; round < 6 || performance.now() < end; round++) {
    for (const [index, contender] of contenders.entries()) {
      const start = performance.now();
      assert.ok((await contender()).valid);
      times[index]?.push(performance.now() - start);
    }
  }
  // The first rounds warm both up.
  const warm = times.map((all) => all.slice(all.length / 4).sort((a, b) => a - b));
  return warm.map((sorted) => sorted[sorted.length >> 1] ?? NaN);
}

const [name, bundleFile = "", keysFile = "", target] = process.argv.slice(2);
const [bundle, keys] = [readFileSync(bundleFile), readFileSync(keysFile)];
const parse = (/** @type {Buffer} */ bytes) => JSON.parse(bytes.toString());
const [bundleValue, keysValue] = [parse(bundle), parse(keys)];
const fromBytes = await medians([
  () => verify(bundle, keys),
  () => peer(parse(bundle), parse(keys)),
]);
const fromValues = await medians([
  () => verify(bundleValue, keysValue),
  () => peer(bundleValue, keysValue),
]);

for (const [from, [ours = NaN, theirs = NaN]] of Object.entries({
  bytes: fromBytes,
  values: fromValues,
})) {
  const measured = `ours ${ours.toFixed(2)} ms, peer ${theirs.toFixed(2)} ms`;
  const met = `≥ ${target}, ${theirs / ours >= Number(target) ? "met" : "MISSED"}`;
  const result = `${(theirs / ours).toFixed(2)}× as fast | ${from === "bytes" ? met : ""}`;
  console.log(`| npm, ${name}, from ${from} | ${measured} | ${result} |`);
}
