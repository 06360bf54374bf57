import assert from "node:assert/strict";
import test from "node:test";
import { profileLoader } from "../src/profiles.js";

test("loads a profile", async () => {
  const load = profileLoader(async (id) => ({ id }));
  assert.deepEqual(await load(4), { id: 4 });
});
