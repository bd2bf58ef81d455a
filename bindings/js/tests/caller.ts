/** A typed caller. CI checks it against the installed package, as ESM and as CommonJS. */

import { FLAGS, REASONS, verify, verifyStatement } from "conduct-verify";
import type { Flag, Reason, RecordBundle, RecordJwks, StatementFlag } from "conduct-verify";

export async function summary(bundle: RecordBundle, jwks: RecordJwks): Promise<string> {
  const result = await verify(bundle, jwks, { expected_head_sha: "0".repeat(40) });
  const first = await verifyStatement(bundle.statements[0], jwks, { expectedTyp: "x" });
  const [reason, flag]: [Reason, Flag] = [REASONS.head_mismatch, FLAGS.summarized];
  const flags: StatementFlag[] = first.flags.filter((one) => one.flag === flag);
  // @ts-expect-error A misspelt option would leave the head unchecked.
  await verify(bundle, jwks, { expectedHead: "0".repeat(40) });
  const cost = result.conversations[0]?.cost?.model_cost_mmu;
  return `${result.reasons.includes(reason)} ${flags.length} ${cost}`;
}
