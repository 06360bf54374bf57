import assert from "node:assert/strict";
import test from "node:test";
import { profileLoader } from "../src/profiles.js";

test("loads a profile", async () => {
  const load = profileLoader(async (id) => ({ id }));
  assert.deepEqual(await load(4), { id: 4 });
});

test("shares a request only while it is pending", async () => {
  let calls = 0;
  const load = profileLoader(async () => {
    calls += 1;
    throw new Error("down");
  });
  await Promise.allSettled([load(4), load(4)]);
  assert.equal(calls, 1);
  await assert.rejects(load(4));
  assert.equal(calls, 2);
});
