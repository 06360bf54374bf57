import assert from "node:assert/strict";
import test from "node:test";
import { shipping } from "../src/shipping.js";

test("is free at home from the threshold on", () => {
  assert.equal(shipping({ subtotal: 5000, country: "DE" }), 0);
  assert.equal(shipping({ subtotal: 4999, country: "DE" }), 495);
  assert.equal(shipping({ subtotal: 9000, country: "FR" }), 1495);
});
