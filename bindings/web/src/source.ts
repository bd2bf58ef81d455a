/** One input of the form, which takes files that are picked, dropped or pasted. */

import { find } from "./dom.js";

/** A browser takes seconds to lay out megabytes in a text box. */
const LONGEST_TEXT_SHOWN = 100_000;

export class Source {
  readonly #fieldset: HTMLFieldSetElement;
  readonly #picker: HTMLInputElement;
  readonly #text: HTMLTextAreaElement;
  readonly #chosen: HTMLElement;
  readonly #remove: HTMLButtonElement;
  readonly #prompt: string;
  readonly #onChange: () => void;
  #files: File[] = [];

  constructor(id: string, onChange: () => void) {
    const fieldset = (this.#fieldset = find(`#${id}`, HTMLFieldSetElement));
    this.#picker = find("input", HTMLInputElement, fieldset);
    this.#text = find("textarea", HTMLTextAreaElement, fieldset);
    this.#chosen = find(".chosen", HTMLElement, fieldset);
    this.#remove = find(".remove", HTMLButtonElement, fieldset);
    this.#prompt = this.#chosen.textContent;
    this.#onChange = onChange;

    this.#picker.addEventListener("change", () => this.set([...(this.#picker.files ?? [])]));
    this.#remove.addEventListener("click", () => {
      this.set([]);
      this.#picker.focus();
    });
    this.#text.addEventListener("input", () => this.#hold([]));
    this.#text.addEventListener("paste", (event) => this.#paste(event));
    fieldset.addEventListener("dragover", () => fieldset.classList.add("dragged-over"));
    fieldset.addEventListener("dragleave", () => fieldset.classList.remove("dragged-over"));
    fieldset.addEventListener("drop", (event) => {
      fieldset.classList.remove("dragged-over");
      if (event.dataTransfer?.files.length) {
        this.set([...event.dataTransfer.files]);
      }
    });
  }

  /** The files, or the text as one. */
  get files(): Blob[] {
    return this.#text.value.trim() === "" ? this.#files : [new Blob([this.#text.value])];
  }

  set(files: File[]): void {
    this.#text.value = "";
    // Picking the same file again, perhaps after editing it, must count as a change.
    this.#picker.value = "";
    this.#hold(files.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })));
  }

  #paste(event: ClipboardEvent): void {
    const files = [...(event.clipboardData?.files ?? [])];
    const text = event.clipboardData?.getData("text") ?? "";
    if (files.length > 0 || text.length > LONGEST_TEXT_SHOWN) {
      event.preventDefault();
      this.set(files.length > 0 ? files : [new File([text], "Pasted text")]);
    }
  }

  #hold(files: File[]): void {
    this.#files = files;
    const names = files.map(({ name, size }) => `${name} (${sizeText(size)})`);
    this.#chosen.textContent = names.join(", ") || this.#prompt;
    this.#remove.hidden = files.length === 0;
    this.#fieldset.classList.toggle("filled", files.length > 0);
    this.#onChange();
  }
}

function sizeText(bytes: number): string {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
