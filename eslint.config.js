import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"];

export default [
  { ignores: ["build/", "build-*/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "no-eval": "error" } },
  {
    files: ["daemon/web/page/**"],
    languageOptions: { globals: { ...globals.browser, Chart: "readonly" } },
    rules: {
      "no-restricted-properties": ["error", ...MARKUP_SINKS.map((property) => ({ property }))],
      "no-restricted-imports": [
        "error",
        {
          patterns: [
            { regex: "^(?!\\.\\./\\w+/\\w+\\.js$)", message: "A report resolves only ../FOLDER/FILE.js." },
          ],
        },
      ],
    },
  },
  {
    files: ["tests/**", "scripts/**", "bench/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
