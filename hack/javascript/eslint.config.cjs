// The paths here are relative to the checkout's root, from where hack/javascript/lint runs eslint.
"use strict";

const js = require("@eslint/js");
const globals = require("globals");

const K6_SCRIPTS = ["examples/k6/**/*.js", "benchmarks/scripts/k6*.js"];

module.exports = [
  { ignores: ["**/.*/", "build/", "dist/"] },
  js.configs.recommended,
  {
    rules: {
      "max-len": ["error", { code: 110 }],
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
    },
  },
  {
    ignores: K6_SCRIPTS,
    // `paceline` is the global that the host gives to Caliper's modules and connectors.
    languageOptions: { globals: { ...globals.node, paceline: "readonly" } },
  },
  { files: ["**/*.js"], ignores: K6_SCRIPTS, languageOptions: { sourceType: "commonjs" } },
  {
    files: K6_SCRIPTS,
    languageOptions: { globals: { __ENV: "readonly", __ITER: "readonly", __VU: "readonly" } },
  },
];
