import assert from "node:assert/strict";
import test from "node:test";
import * as latency from "../src/latency.js";

test("mean", () => {
  assert.equal(latency.mean([10, 20, 60]), 30);
});
