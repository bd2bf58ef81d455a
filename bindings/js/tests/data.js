/** The files in CONDUCT_TEST_DATA. */

import { readFileSync } from "node:fs";
import { join } from "node:path";

/** @param {string} name */
export function fromEnvironment(name) {
  const value = process.env[name];
  if (!value) {
    throw new Error(`${name} is not set`);
  }
  return value;
}

/** @param {string} name */
export const pathOf = (name) => join(fromEnvironment("CONDUCT_TEST_DATA"), name);

/** @param {string} name */
export const textOf = (name) => readFileSync(pathOf(name), "utf8");

/** @param {string} name */
export const parsed = (name) => JSON.parse(textOf(name));
