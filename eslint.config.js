import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";

export default defineConfig({
  files: ["server/**/static/**/*.js", "normstudy/study/responses/*.js", "templates/report/**/*.js"],
  extends: [js.configs.recommended],
  languageOptions: { globals: globals.browser },
});
