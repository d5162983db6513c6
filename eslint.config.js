import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "out/"] },
  js.configs.recommended,
  { files: ["*.js", "bench/**", "e2e/**", "scripts/**"], languageOptions: { globals: globals.node } },
];
