import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "out/"] },
  js.configs.recommended,
  { files: ["*.js", "bench/**", "e2e/**", "scripts/**"], languageOptions: { globals: globals.node } },
  { files: ["crates/page/src/*.js", "examples/site/js/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  {
    files: ["crates/theme/runtime/js/*.js"],
    languageOptions: { sourceType: "script", globals: { ...globals.browser, wp: "readonly" } },
  },
];
