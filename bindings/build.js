/**
 * `node build.js VERSION STAGE PAGE` lays out the npm package in the folder STAGE, and writes the
 * page. `cargo xtask bindings` runs it, once js/generated has the WebAssembly module.
 */

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { buildSync, transformSync } from "esbuild";

import * as native from "./js/generated/native.js";

const MAX_GZIPPED_BYTES = 300_000;

/** @param {string} path */
const read = (path) => readFileSync(path, "utf8");

/**
 * @param {string} entry
 * @param {import("esbuild").BuildOptions} options
 */
function bundled(entry, options) {
  const all = { entryPoints: [entry], bundle: true, target: "es2022", ...options };
  return buildSync({ ...all, write: false }).outputFiles[0]?.text ?? "";
}

/** Writes the module as a string, and the constants that it has. */
function generate() {
  const module = readFileSync("js/generated/native_bg.wasm");
  const gzipped = gzipSync(module).length;
  console.error(`WebAssembly: ${module.length} bytes, ${gzipped} gzipped`);
  if (gzipped > MAX_GZIPPED_BYTES) {
    throw new Error(`the WebAssembly must stay under ${MAX_GZIPPED_BYTES} bytes gzipped`);
  }
  const base64 = module.toString("base64");
  writeFileSync("js/generated/module.ts", `export default "${base64}" as string;\n`);

  native.initSync({ module });
  const found = JSON.parse(native.constants());
  /** @param {string} code */
  const nameOf = (code) => code.replace(" since previous build", "").replaceAll(" ", "_");
  /** @param {string[]} codes */
  const byName = (codes) => Object.fromEntries(codes.map((code) => [nameOf(code), code]));
  const constants = {
    STATEMENT_TYPES: found.statement_types,
    BUNDLE_TYP: found.bundle,
    LISTS_TYP: found.lists,
    SHARE_CARD_TYP: found.share_card,
    CONDUCT_RECORD_V1_TYP: found.v1,
    CONDUCT_RECORD_V2_TYP: found.v2,
    CONDUCT_RECORD_TYPES: [found.v1, found.v2],
    CARD_LINE_CLASSES: found.card_line_classes,
    REASONS: byName(found.reasons),
    FLAGS: byName(found.flags),
    WARNINGS: byName(found.warnings),
    LISTS_MISMATCHES: byName(found.mismatches),
    DEFAULT_MAX_BYTES: found.max_bytes,
  };
  const lines = Object.entries(constants).map(
    ([name, value]) => `export const ${name} = ${JSON.stringify(value)} as const;\n`,
  );
  writeFileSync("js/generated/constants.ts", lines.join(""));
}

/**
 * @param {string} version
 * @param {string} stage
 */
function layOutPackage(version, stage) {
  rmSync(stage, { recursive: true, force: true });
  const [esm, cjs] = [join(stage, "esm"), join(stage, "cjs")];
  const tsc = ["node_modules/typescript/bin/tsc", "--project", "js", "--outDir", esm];
  execFileSync(process.execPath, tsc, { stdio: "inherit" });
  writeFileSync(join(esm, "index.d.ts"), 'export * from "./src/index.js";\n');
  cpSync(esm, cjs, { recursive: true });

  writeFileSync(join(esm, "index.js"), bundled("js/src/index.ts", { format: "esm" }));
  writeFileSync(join(cjs, "index.js"), bundled("js/src/index.ts", { format: "cjs" }));
  writeFileSync(join(cjs, "package.json"), '{ "type": "commonjs" }\n');
  const manifest = { ...JSON.parse(read("js/package.json")), version };
  writeFileSync(join(stage, "package.json"), JSON.stringify(manifest, null, 2));
  cpSync("js/README.md", join(stage, "README.md"));
  cpSync("../LICENSE", join(stage, "LICENSE"));
}

/**
 * @param {string} version
 * @returns {string}
 */
function page(version) {
  const define = {
    WORKER_SOURCE: JSON.stringify(bundled("web/src/worker.ts", { minify: true })),
    EXAMPLE_BUNDLE: JSON.stringify(read("../examples/bundle.json")),
    EXAMPLE_KEYS: JSON.stringify(read("../examples/jwks.json")),
  };
  const script = bundled("web/src/main.ts", { define });
  const style = transformSync(read("web/page.css"), { loader: "css", minify: true }).code;
  /** @param {string} text */
  const hash = (text) => `sha256-${createHash("sha256").update(text).digest("base64")}`;
  /** @type {Record<string, string>} */
  const parts = { version, script, style, scriptHash: hash(script), styleHash: hash(style) };
  return read("web/page.html").replace(/\{\{(\w+)\}\}/g, (_, name) => parts[name] ?? "");
}

const [version, stage, pageFile] = process.argv.slice(2);
if (!version || !stage || !pageFile) {
  throw new Error("give a version, a folder for the package and a file for the page");
}
generate();
layOutPackage(version, stage);
writeFileSync(pageFile, page(version));
