/** Reads and checks the files, away from the thread that draws the page. */

import { DEFAULT_MAX_BYTES } from "../../js/generated/constants.js";
import { native } from "../../js/src/native.js";
import type { Answer, Question } from "./messages.js";

/** One byte past the limit is enough for the verifier to refuse a file of any size. */
async function bytesOf(file: Blob): Promise<Uint8Array> {
  return new Uint8Array(await file.slice(0, DEFAULT_MAX_BYTES + 1).arrayBuffer());
}

async function answer({ bundle, keys, lists, head }: Question): Promise<Answer> {
  const check = new (native().Check)(await bytesOf(bundle), await bytesOf(keys), false);
  for (const file of lists) {
    check.addLists(await bytesOf(file));
  }
  check.expect(head);
  return JSON.parse(check.page()) as Answer;
}

addEventListener("message", (event: MessageEvent<Question>) => {
  void answer(event.data)
    .catch((thrown: unknown) => ({ error: String(thrown) }))
    .then((found) => postMessage(found));
});
