/** Types. Where Mnemom's verifier has one, it has the same name here. */

import type {
  BUNDLE_TYP,
  FLAGS,
  LISTS_MISMATCHES,
  LISTS_TYP,
  REASONS,
  STATEMENT_TYPES,
  WARNINGS,
} from "../generated/constants.js";

export type StatementTyp = (typeof STATEMENT_TYPES)[number];
export type Reason = (typeof REASONS)[keyof typeof REASONS];
export type Flag = (typeof FLAGS)[keyof typeof FLAGS];
export type Warning = (typeof WARNINGS)[keyof typeof WARNINGS];
export type ListsMismatch = (typeof LISTS_MISMATCHES)[keyof typeof LISTS_MISMATCHES];

export interface RecordJwk {
  kid: string;
  kty: string;
  crv?: string;
  x?: string;
  alg?: string;
  [member: string]: unknown;
}

export interface RecordJwks {
  keys: RecordJwk[];
}

export interface SignedStatement {
  typ: string;
  signing_key_id: string;
  signature: string;
  [member: string]: unknown;
}

export interface RecordBundle {
  typ: typeof BUNDLE_TYP;
  statements: SignedStatement[];
}

/** A page of the full lists behind a v2 record. */
export interface RecordLists {
  typ: typeof LISTS_TYP;
  statement_digest: string;
  lists_as_of: string;
  checkpoints?: unknown[];
  acts?: unknown[];
}

export interface RecordVerifyOptions {
  /** The commit that the PR record must be for: 40 or 64 lower-case hex digits. */
  expected_head_sha?: string | undefined;
  /** The `typ` that every statement must have. */
  expected_typ?: string | undefined;
  /** The digest that every statement must have. */
  expected_digest?: string | undefined;
  /** A page of lists, or an array of them in order. Each is text, bytes or a parsed value. */
  lists?: unknown;
  /** The defaults are 64 MiB a file, 128 levels and 100,000 statements. */
  limits?: { max_bytes?: number; max_depth?: number; max_statements?: number } | undefined;
}

export interface StatementVerifyOptions {
  expectedTyp?: string | undefined;
  expectedDigest?: string | undefined;
}

export interface RecordVerificationResult {
  /** True exactly when there are no reasons. */
  valid: boolean;
  /** A statement's reasons have its index in front, as in `0:signature_invalid`. */
  reasons: string[];
  /** What the records do not cover. */
  flags: StatementFlag[];
  statements: StatementVerificationResult[];
  /** Only when lists were given. */
  lists_checked?: ListsCheck[];
  /** What could mislead a reader. A subject can be a stranger's text. */
  warnings: { warning: Warning; subject: string }[];
  verified_at: string;
  /** Each conversation once. There are none unless the input is valid. */
  conversations: Conversation[];
  /** Why a file could not be used. The result is then never valid. */
  error?: string;
}

export interface StatementVerificationResult {
  valid: boolean;
  typ: string | null;
  digest: string | null;
  signing_key_id: string | null;
  reasons: string[];
  flags: StatementFlag[];
  error?: string;
}

export interface StatementFlag {
  flag: Flag;
  subject: string;
  count?: number;
}

export interface ListsCheck {
  statement_digest: string;
  part: "statement" | "checkpoints" | "acts";
  ok: boolean;
  mismatch?: ListsMismatch;
  /** No page carried this list, which is no failure. */
  not_supplied?: true;
}

/** A conversation as its newest build tells it. Null stands for what is missing or misshapen. */
export interface Conversation {
  lineage_key: string | null;
  org_id: string | null;
  digest: string;
  typ: StatementTyp;
  signing_key_id: string;
  built_at: string | null;
  earlier_builds: number;
  reaches_first_build: boolean;
  /** Whether a PR record in the input names one of its builds. */
  in_pull_request: boolean;
  calls: number | null;
  /** If this is above 0, the cost is a lower bound. */
  calls_without_cost: number;
  cost: Cost | null;
  goal: Goal | null;
  people: { messages_from_person: number | null; compactions: number } | null;
  stopped: ToolCount[] | null;
  nudged: ToolCount[] | null;
  flagged: ToolCount[] | null;
}

/** Amounts are strings of digits, in mmu. 100,000 mmu are one US dollar. */
export interface Cost {
  model_cost_mmu: string;
  row_count: number;
  mu_status: "pending" | "final" | "none";
  mu_charged_mmu: string | null;
  as_of: string;
}

export interface Goal {
  mode: "off" | "implicit" | "sealed";
  turns: number | null;
  judged: number | null;
  on_goal: number | null;
  contract_sha256: string | null;
  [member: string]: unknown;
}

export interface ToolCount {
  tool_name: string | null;
  count: number;
}
