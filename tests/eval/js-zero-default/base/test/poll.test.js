import assert from "node:assert/strict";
import test from "node:test";
import { poll } from "../src/poll.js";

test("retries until the request succeeds", async () => {
  let calls = 0;
  const request = async () => {
    calls += 1;
    if (calls < 3) throw new Error("busy");
    return "done";
  };
  assert.equal(await poll(request), "done");
});
