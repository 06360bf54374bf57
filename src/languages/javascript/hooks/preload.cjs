// Loaded into every Node process of a run: attaches a recorder where the process is a test runner.
"use strict";

const Module = require("node:module");
const { isMainThread } = require("node:worker_threads");
const { mainScript, sourceOf } = require("./process.cjs");

/** Runners that are known by the script that starts them. */
const SCRIPTS = [
  [/\/vitest\/vitest\.mjs$/, () => require("./vitest.cjs").attach()],
  [/\/ava\/(entrypoints\/)?cli\.m?js$/, () => require("./ava.cjs").attach()],
  [/\/borp\/borp\.js$/, () => require("./node-start.cjs").attachToRun()],
  [/\/(tap|@tapjs\/run)\/(bin|dist\/\w+)\/(run|index)\.m?js$/, () => require("./tap.cjs").keepGoing()],
];

/** Runners that are known by a module that they load, whichever tool starts them. */
const MODULES = [
  [/\/jest-config\/build\/index\.js$/, "./jest.cjs"],
  [/\/mocha\/lib\/mocha\.c?js$/, "./mocha.cjs"],
  [/\/jasmine\/lib\/jasmine\.js$/, "./jasmine.cjs"],
  [/\/tape\/lib\/results\.js$/, "./tape.cjs"],
  [/\/(lib)?tap\/lib\/tap\.js$/, "./tap.cjs"],
];

/** The scripts of packages that only check code. */
const LINTER = /\/node_modules\/(eslint|standard|semistandard|ts-standard|xo|jshint|tslint|stylelint|tsd)\/(?!.*node_modules)/;

/** Ends this process if it is a linter that a script of package.json starts, rather than one that a test does. */
function skipLinter(script) {
  const { ATLASBOT_SKIP_LINTERS: outer, npm_lifecycle_script: line } = process.env;
  if (!outer || !line || outer === line) return;
  if (line.split(/[\s;&|]+/).includes(LINTER.exec(script)?.[1])) process.exit(0);
  // The children of this process inherit the line, and so know that the script did not start them.
  process.env.ATLASBOT_SKIP_LINTERS = line;
}

/** Hands the exports of each runner's module to its recorder. */
function watchModules() {
  const { load } = Module.prototype;
  Module.prototype.load = function (file, ...rest) {
    const result = load.call(this, file, ...rest);
    const recorder = MODULES.find(([pattern]) => pattern.test(file))?.[1];
    if (recorder) require(recorder).adapt(this.exports);
    return result;
  };
}

function attach() {
  const script = mainScript();
  skipLinter(script);
  const known = SCRIPTS.find(([pattern]) => pattern.test(script));
  if (known) return known[1]();

  const source = sourceOf(script);
  const imports = (name) => new RegExp(`(from|require\\(|import\\()\\s*["']${name}["']`).test(source);
  if (process.execArgv.includes("--test") || imports("node:test")) {
    return require("./node-start.cjs").attach(source);
  }
  watchModules();
  // A test file can fail before it has loaded its runner.
  if (imports("tape")) require("./tape.cjs").attach();
  else if (imports("tap") || process.env.TAP_CHILD_ID) require("./tap.cjs").attach();
}

if (isMainThread) {
  if (process.env.ATLASBOT_NODE_RESULTS) require("./node-start.cjs").resume();
  else if (process.env.ATLASBOT_RESULTS) attach();
}
