/** What the page and its worker say to each other. `js/native/page.rs` writes the answers. */

import type { Unchecked } from "../../js/src/native.js";

export interface Question {
  bundle: Blob;
  keys: Blob;
  lists: Blob[];
  head: string | undefined;
}

export type Answer = Checked | (Pick<Unchecked, "error"> & Partial<Unchecked>);

export interface Checked {
  explanations: Explanation[];
  lists_matched: number | null;
  /** Null for an input that is not valid. */
  genuine: Genuine | null;
}

export interface Explanation {
  code: string | null;
  words: string;
}

export interface Genuine {
  verdict: string;
  signers: string;
  sections: Section[];
  sections_left_out: number;
  notes: string[];
}

export interface Section {
  kind: "pull_request" | "conversation" | "unnamed_conversation" | "other";
  title: string;
  subject: string | null;
  rows: Row[];
}

export interface Row {
  label: string;
  text: string;
  items: { value: string; note: string }[];
}
