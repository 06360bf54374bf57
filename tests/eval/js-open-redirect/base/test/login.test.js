import assert from "node:assert/strict";
import test from "node:test";
import { afterLogin } from "../src/login.js";

test("goes to the dashboard by default", () => {
  assert.equal(afterLogin({}).location, "/dashboard");
});
