/** From whatever a caller has to the bytes that the verifier reads. */

const encoder = new TextEncoder();

/** A string is JSON text, bytes are a file, and anything else is a parsed value. */
export function fileBytes(file: unknown): Uint8Array {
  if (typeof file === "string") {
    return encoder.encode(file);
  }
  if (ArrayBuffer.isView(file)) {
    return new Uint8Array(file.buffer, file.byteOffset, file.byteLength);
  }
  // Unlike `instanceof`, this holds across realms, such as a test runner's.
  if (Object.prototype.toString.call(file) === "[object ArrayBuffer]") {
    return new Uint8Array(file as ArrayBuffer);
  }
  return valueBytes(file);
}

/** The JSON of a parsed value. It throws for one that has none. */
export function valueBytes(value: unknown): Uint8Array {
  const text = JSON.stringify(value) as string | undefined;
  refuseNonFinite(value);
  return encoder.encode(text ?? "null");
}

/** `JSON.parse` reads `1e999` as infinite, and `JSON.stringify` would pass that off as null. */
function refuseNonFinite(value: unknown): void {
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new TypeError("a number is not finite");
  }
  if (typeof value === "object" && value !== null) {
    Object.values(value).forEach(refuseNonFinite);
  }
}
