/** The conformance runner's adapter: a request on each line in, and an answer on each line out. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { canonicalize, verify } from "conduct-verify";

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  /** @param {string} name */
  const read = (name) => readFileSync(join(request.folder, name));
  const input = read(request.input);
  let answer;
  if (request.operation === "verify") {
    const result = await verify(input, read(request.keys), {
      expected_head_sha: request.expected_head,
      expected_typ: request.expected_typ,
      expected_digest: request.expected_digest,
      lists: request.lists?.map(read),
      limits: request.limits,
    });
    if (result.error !== undefined && !result.valid) {
      answer = { outcome: "error", message: result.error };
    } else {
      answer = { ...result, outcome: result.valid ? "valid" : "invalid" };
    }
  } else {
    try {
      answer = { outcome: "valid", output: canonicalize(input) };
    } catch (error) {
      answer = { outcome: "error", message: String(error) };
    }
  }
  console.log(JSON.stringify(answer));
}
