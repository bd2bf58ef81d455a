/** Verify signed conduct records offline. Every rule is in the Rust verifier, as WebAssembly. */

import { fileBytes, valueBytes } from "./bytes.js";
import { native } from "./native.js";

export * from "../generated/constants.js";
export type * from "./types.js";
export { COULD_NOT_CHECK, verify, verifyStatement } from "./verify.js";

/** The RFC 8785 form of a parsed value. It throws for a value that has none. */
export function canonicalJson(value: unknown): string {
  return native().canonicalize(valueBytes(value));
}

/** The RFC 8785 form of JSON text or a file's bytes. It throws for text that has none. */
export function canonicalize(file: string | ArrayBuffer | ArrayBufferView): string {
  return native().canonicalize(fileBytes(file));
}

/** What a statement's signature covers: its canonical form without `signature`. */
export function statementCommitment(statement: unknown): string {
  return native().commitment(fileBytes(statement));
}

/** The SHA-256 of {@link statementCommitment}, as 64 hex digits. It verifies nothing. */
export function statementDigest(statement: unknown): string {
  return native().digest(fileBytes(statement));
}
