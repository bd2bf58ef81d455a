import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["js/generated", "target"] },
  js.configs.recommended,
  typescript.configs.strict,
  // The type checker finds undefined names, in JavaScript too.
  { rules: { "no-undef": "off" } },
  {
    files: ["js/src/**", "web/src/**"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
);
