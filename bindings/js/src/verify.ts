/** Verifying. Like Mnemom's functions, these give a result for any input and never reject. */

import { REASONS } from "../generated/constants.js";
import { fileBytes } from "./bytes.js";
import { native, type Unchecked } from "./native.js";
import type {
  RecordVerificationResult,
  RecordVerifyOptions,
  StatementVerificationResult,
  StatementVerifyOptions,
} from "./types.js";

/** The one reason of a result that is no verdict. Its `error` says why. */
export const COULD_NOT_CHECK = "could_not_check";

/** What `native/result.rs` writes. */
interface Found extends Omit<RecordVerificationResult, "statements" | "verified_at"> {
  statements: (Omit<StatementVerificationResult, "flags"> & { flags: [number, number] })[];
}

const NO_KEYS = '{"keys":[]}';

/**
 * Checks a bundle or a bare statement against the keys that you trust.
 *
 * Give both as text or bytes if you can: a parsed value has already lost the repeated names and
 * inexact numbers that would make a file invalid.
 */
export function verify(
  input: unknown,
  jwks: unknown,
  options?: RecordVerifyOptions,
): Promise<RecordVerificationResult> {
  return Promise.resolve(resultOf(input, jwks, options ?? {}, false));
}

/** Checks one statement on its own. Its reasons have no index. */
export function verifyStatement(
  statement: unknown,
  jwks: unknown,
  options?: StatementVerifyOptions,
): Promise<StatementVerificationResult> {
  const expected = { expected_typ: options?.expectedTyp, expected_digest: options?.expectedDigest };
  const { statements, reasons, error } = resultOf(statement, jwks, expected, true);
  const unread = { valid: false, typ: null, digest: null, signing_key_id: null, flags: [] };
  const found = statements[0] ?? { ...unread, reasons };
  return Promise.resolve(error === undefined ? found : { ...found, error });
}

function resultOf(
  input: unknown,
  jwks: unknown,
  options: RecordVerifyOptions,
  isBare: boolean,
): RecordVerificationResult {
  const now = new Date().toISOString();
  const refusal = (reason: string, error: string): RecordVerificationResult => ({
    valid: false,
    reasons: [reason],
    flags: [],
    statements: [],
    warnings: [],
    verified_at: now,
    conversations: [],
    error,
  });

  let answer;
  try {
    answer = check(input, jwks, options, isBare);
  } catch (thrown) {
    if (thrown instanceof WebAssembly.RuntimeError) {
      // Later calls would otherwise never get that memory back.
      native().__wbg_reset_state();
      return refusal(COULD_NOT_CHECK, "the check needs more memory than WebAssembly has");
    }
    return refusal(COULD_NOT_CHECK, String(thrown));
  }
  if (!("file" in answer)) {
    const { flags } = answer;
    const statements = answer.statements.map((one) => ({
      ...one,
      flags: flags.slice(...one.flags),
    }));
    return { ...answer, statements, verified_at: now };
  }
  // The two answers that Mnemom's verifier has for the wrong kind of value.
  if (answer.file === "keys" && jwks !== NO_KEYS) {
    return { ...resultOf(input, NO_KEYS, options, isBare), error: answer.error };
  }
  if (answer.file === "input" && answer.is_not_json && typeof input === "string") {
    return refusal(isBare ? REASONS.not_an_object : REASONS.bundle_not_an_object, answer.error);
  }
  return refusal(COULD_NOT_CHECK, answer.error);
}

function check(
  input: unknown,
  jwks: unknown,
  { expected_head_sha, expected_typ, expected_digest, lists, limits }: RecordVerifyOptions,
  isBare: boolean,
): Found | Unchecked {
  const listsFiles = filesOf(lists).map(fileBytes);
  const request = new (native().Check)(fileBytes(input), fileBytes(jwks), isBare);
  for (const file of listsFiles) {
    request.addLists(file);
  }
  request.expect(expected(expected_head_sha), expected(expected_typ), expected(expected_digest));
  request.limit(limits?.max_bytes, limits?.max_depth, limits?.max_statements);
  return JSON.parse(request.result()) as Found | Unchecked;
}

function filesOf(lists: unknown): unknown[] {
  if (lists === undefined) {
    return [];
  }
  return Array.isArray(lists) && lists.length > 0 ? lists : [lists];
}

/** An expectation of another type, such as a null from a failed lookup, must match nothing. */
function expected(value: unknown): string | undefined {
  return value === undefined || typeof value === "string" ? value : "";
}
