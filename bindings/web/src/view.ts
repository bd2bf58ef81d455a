/** Drawing the result. Every verdict and figure in it comes from the verifier. */

import { find, make } from "./dom.js";
import type { Answer, Checked, Explanation, Genuine, Row, Section } from "./messages.js";

type Tone = "" | "valid" | "invalid" | "caution";

const ID_ROWS = ["Key", "Digest", "PR record", "Merge", "Root", "About"];
const ROW_TONES: Record<string, Tone> = {
  Cost: "",
  "Its share": "",
  Stopped: "invalid",
  Nudged: "caution",
  Flagged: "caution",
};
const ITEM_TONES: Record<string, Tone> = { bound: "valid", "not bound": "caution" };

const verdict = find("#verdict", HTMLElement);
const findings = find("#findings", HTMLElement);

/** Replaces the whole result, so that nothing of an earlier one is left. */
export function show(tone: Tone, title: string, lines: string[], cards: Node[] = []): void {
  verdict.className = tone;
  verdict.replaceChildren(make("h2", "", title), ...lines.map((line) => make("p", "", line)));
  findings.replaceChildren(...cards);
}

export function showAnswer(answer: Answer, head: string | undefined): void {
  if ("error" in answer) {
    const error = `${answer.error.charAt(0).toUpperCase()}${answer.error.slice(1)}.`;
    const isAnotherFile = answer.file === "keys" && !answer.is_not_json;
    const advice = isAnotherFile ? ["Check that the bundle and the key set are not swapped."] : [];
    show("caution", "Not checked", [error, ...advice]);
  } else if (answer.genuine === null) {
    const why = problems("invalid", "Why", answer.explanations);
    show("invalid", "Not valid", ["This does not verify, so nothing in it is shown."], [why]);
  } else if (answer.lists_matched === 0) {
    show("caution", "Not checked", ["The lists hold no page, so they would prove nothing."]);
  } else {
    showGenuine(answer, answer.genuine, head);
  }
}

function showGenuine(checked: Checked, genuine: Genuine, head: string | undefined): void {
  const lines = [`Signed by ${genuine.signers}.`];
  if (head !== undefined) {
    lines.push("It is for the commit that you gave.");
  }
  if (checked.lists_matched !== null) {
    lines.push(`Lists that match the record: ${checked.lists_matched}.`);
  }

  const [, flags] = genuine.verdict.split("with flags: ");
  if (flags !== undefined) {
    lines.push(`Flags, which say what the records do not cover: ${flags}.`);
  }

  const cards = genuine.sections.map(section);
  if (genuine.sections_left_out > 0) {
    const more = `${genuine.sections_left_out} more records are valid too. `;
    cards.push(make("p", "card", more, make("code", "", "conduct show"), " prints them all."));
  }
  const notes = [...genuine.notes].reverse().map((note) => make("p", "note", note));
  cards.push(make("section", "card", make("h2", "", "What this does not prove"), ...notes));

  if (checked.explanations.length === 0) {
    show("valid", "Valid", lines, cards);
  } else {
    const warnings = problems("caution", "Warnings", checked.explanations);
    show("caution", "Valid, with warnings", lines, [warnings, ...cards]);
  }
}

function problems(tone: Tone, title: string, explanations: Explanation[]): HTMLElement {
  const items = explanations.map(({ code, words }) => {
    const parts = words
      .split(/`([^`]+)`/)
      .map((part, at) => (at % 2 ? make("code", "", part) : part));
    return make("li", "", code === null ? "" : make("code", "reason", code), ...parts);
  });
  const list = make("ul", "", ...items);
  return make("section", `card problems ${tone}`, make("h2", "", title), list);
}

function section({ kind, title, subject, rows }: Section): HTMLElement {
  const heading = make("h2", "", title, " ", make("code", "", subject ?? ""));
  const tone = kind === "unnamed_conversation" ? "caution" : "";
  return make("section", `card ${tone}`, heading, make("dl", "", ...rows.flatMap(row)));
}

function row({ label, text, items }: Row): HTMLElement[] {
  const tone = ROW_TONES[label];
  const shown = ID_ROWS.includes(label) ? make("code", "", text) : text;
  const fact = make("dd", tone === undefined ? "" : `stands-out ${tone}`, shown);
  const listed = items.map(({ value, note }) => {
    const tag = make("span", `tag ${ITEM_TONES[note] ?? ""}`, note);
    return make("li", "", make("code", "", value), " ", tag);
  });
  if (listed.length > 0) {
    fact.append(make("ul", "", ...listed));
  }
  return [make("dt", "", label), fact];
}
