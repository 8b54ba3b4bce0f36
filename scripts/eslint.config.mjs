// Run from the root: scripts/node_modules/.bin/eslint --config scripts/eslint.config.mjs crates checks

import { readFileSync, readdirSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

const ASSETS = "crates/tieout-report/assets";

/** The report's scripts are joined into one, so each sees what the others declare. */
function declaredInAssets() {
  const scripts = readdirSync(ASSETS).filter((name) => name.endsWith(".js"));
  const text = scripts.map((name) => readFileSync(`${ASSETS}/${name}`, "utf8")).join("\n");
  const declarations = text.matchAll(/^(?:async function|function|class|const) (\w+)/gm);
  return Object.fromEntries([...declarations].map(([, name]) => [name, "readonly"]));
}

export default [
  js.configs.recommended,
  {
    files: ["**/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-implied-eval": "error",
      "no-eval": "error",
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Data must enter a page as text." })),
      ],
      "no-shadow": "error",
      "no-unused-vars": ["error", { vars: "local" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: [`${ASSETS}/*.js`], languageOptions: { globals: declaredInAssets() } },
];
