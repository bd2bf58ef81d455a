/** Checks the inputs whenever one changes. */

import { find } from "./dom.js";
import type { Answer, Question } from "./messages.js";
import { Source } from "./source.js";
import { show, showAnswer } from "./view.js";

// The build fills these in.
declare const WORKER_SOURCE: string;
declare const EXAMPLE_BUNDLE: string;
declare const EXAMPLE_KEYS: string;

/** Long enough that typing does not start a check for each key. */
const PAUSE_MS = 150;

const workerUrl = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
const bundle = new Source("bundle", update);
const keys = new Source("keys", update);
const lists = new Source("lists", update);
const head = find("#head", HTMLInputElement);

let timer: ReturnType<typeof setTimeout> | undefined;
let worker: Worker | undefined;

function update(): void {
  clearTimeout(timer);
  worker?.terminate();
  worker = undefined;

  const [[bundleFile, ...moreBundles], [keysFile, ...moreKeys]] = [bundle.files, keys.files];
  if (moreBundles.length > 0 || moreKeys.length > 0) {
    show("caution", "Not checked", ["Give one bundle and one key set, each in its own box."]);
  } else if (bundleFile && keysFile) {
    show("", "Checking…", []);
    const commit = head.value.trim().toLowerCase() || undefined;
    const question = { bundle: bundleFile, keys: keysFile, lists: lists.files, head: commit };
    timer = setTimeout(() => ask(question), PAUSE_MS);
  } else {
    const missing = [bundleFile ? [] : "a bundle", keysFile ? [] : "the signer's key set"].flat();
    show("", "No verdict yet", [`Add ${missing.join(" and ")}, or try the example.`]);
  }
}

/** Each check has its own worker, so that one can be stopped and its memory given back. */
function ask(question: Question): void {
  const asked = (worker = new Worker(workerUrl));
  const finish = (answer: Answer) => {
    asked.terminate();
    if (asked === worker) {
      showAnswer(answer, question.head);
      // On a phone the verdict is below the form. Someone who is typing stays where they are.
      if (!document.activeElement?.matches("#head, textarea")) {
        find("#verdict", HTMLElement).scrollIntoView({ block: "nearest" });
      }
    }
  };
  asked.addEventListener("message", (event: MessageEvent<Answer>) => finish(event.data));
  asked.addEventListener("error", () => finish({ error: "this browser cannot run the verifier" }));
  asked.postMessage(question);
}

function fill(bundleFiles: File[], keysFiles: File[]): void {
  head.value = "";
  lists.set([]);
  bundle.set(bundleFiles);
  keys.set(keysFiles);
}

head.addEventListener("input", update);
find("form", HTMLFormElement).addEventListener("submit", (event) => event.preventDefault());
find("#clear", HTMLButtonElement).addEventListener("click", () => fill([], []));
find("#example", HTMLButtonElement).addEventListener("click", () => {
  fill([new File([EXAMPLE_BUNDLE], "Example bundle")], [new File([EXAMPLE_KEYS], "Example keys")]);
});
// A browser would otherwise leave the page to open a dropped file.
for (const name of ["dragover", "drop"] as const) {
  addEventListener(name, (event) => {
    if (event.dataTransfer?.types.includes("Files")) {
      event.preventDefault();
    }
  });
}
update();
