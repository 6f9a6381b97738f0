import js from "@eslint/js";
import html from "eslint-plugin-html";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

const readonly = (...names) => Object.fromEntries(names.map((name) => [name, "readonly"]));
const WECHAT = readonly("wx", "App", "Component", "Page", "console", "setTimeout", "clearTimeout");
const HIDDEN_FIELDS = {
  selector: "CallExpression[callee.object.name='Object'][callee.property.name='assign'] > ThisExpression:first-child",
  message: "Declare each field, and assign it by name.",
};
const TOO_NEW = {
  selector: "StaticBlock, PrivateIdentifier, PropertyDefinition[static=true]",
  message: "The page uses nothing of ES2022 but public fields, so that older phones run it.",
};

export default defineConfig(
  globalIgnores([".venv/", "out/", "build/", "dist/"]),
  {
    files: ["**/*.js", "**/*.html"],
    extends: [js.configs.recommended],
    plugins: { html },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "no-restricted-syntax": ["error", HIDDEN_FIELDS] },
  },
  { files: ["**/*.html", "scene/app/serve/*.js", "tests/support/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["**/*.cjs"], extends: [js.configs.recommended], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  { files: ["scene/app/serve/*.js", "tests/**/*.html"], languageOptions: { sourceType: "script" } },
  {
    files: ["scene/export/web/templates/**/*.js"],
    languageOptions: { ecmaVersion: 2022, globals: globals.browser },
    rules: { "no-restricted-syntax": ["error", HIDDEN_FIELDS, TOO_NEW] },
  },
  // index.html holds these, and they tell a browser that is too old for the rest so.
  { files: ["scene/export/web/templates/{boot,download}.js"], languageOptions: { ecmaVersion: 2017 } },
  {
    // WeChat's older compiler is Babel 6, and a project may turn it off, so these have no class fields and no `?.`.
    files: ["scene/export/templates/*.js", "scene/export/xr_frame/**/*.js"],
    languageOptions: { ecmaVersion: 2017, globals: WECHAT },
  },
  {
    files: ["scene/export/xr_frame/templates/*.js", "tests/export/xr_frame/released/**/*.js", "examples/*.js"],
    languageOptions: { sourceType: "commonjs", globals: WECHAT },
  },
  // These files are what a release wrote, and cannot change.
  { files: ["tests/export/xr_frame/released/**/*.js"], rules: { "no-restricted-syntax": "off" } },
);
