/** Records signed here, for what no published one holds. */

import { generateKeyPairSync, sign } from "node:crypto";

import { statementCommitment } from "conduct-verify";

import { parsed } from "../../js/tests/data.js";

/**
 * A production record after `change`, signed under the id `kid`, and the key set for it.
 *
 * @param {string} kid
 * @param {(record: ReturnType<typeof parsed>) => void} change
 */
export function signedAfter(kid, change) {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const [record] = parsed("production/docs-688.json").statements;
  record.signing_key_id = kid;
  change(record);
  const message = Buffer.from(statementCommitment(record));
  record.signature = sign(null, message, privateKey).toString("base64url");
  const jwk = { ...publicKey.export({ format: "jwk" }), kid, alg: "EdDSA" };
  return { record: JSON.stringify(record), keys: JSON.stringify({ keys: [jwk] }) };
}
