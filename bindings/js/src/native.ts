/** The WebAssembly module, started by the first call that needs it. */

import moduleBase64 from "../generated/module.js";
import * as exported from "../generated/native.js";

let isStarted = false;

export function native(): typeof exported {
  if (!isStarted) {
    const characters = atob(moduleBase64);
    const module = new Uint8Array(characters.length);
    for (let index = 0; index < module.length; index++) {
      module[index] = characters.charCodeAt(index);
    }
    exported.initSync({ module });
    isStarted = true;
  }
  return exported;
}

/** What a check answers when it has no verdict. */
export interface Unchecked {
  error: string;
  file: "input" | "keys" | "lists";
  is_not_json: boolean;
}
