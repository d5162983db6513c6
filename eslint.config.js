import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "out/", "e2e/apps/*/{dist,out,.next}/"] },
  js.configs.recommended,
  { files: ["*.js", "bench/**", "e2e/**", "node/**", "packaging/**", "scripts/**"], languageOptions: { globals: globals.node } },
  { files: ["crates/page/src/*.js", "examples/site/js/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  {
    files: ["crates/theme/runtime/js/*.js"],
    languageOptions: { sourceType: "script", globals: { ...globals.browser, wp: "readonly" } },
  },
  { files: ["crates/theme/src/capture/replay.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["crates/theme/src/capture/browser/*.js"], languageOptions: { globals: { ...globals.browser, askNetwork: "readonly" } } },
  { files: ["crates/hub/src/pages/*.js"], languageOptions: { globals: globals.browser } },
];
