import assert from "node:assert/strict";
import test from "node:test";
import { deleteProject } from "../src/projects.js";

test("an owner deletes a project", async () => {
  const services = {
    projects: { remove: async () => {} },
    directory: { rolesOf: async () => ["owner"] },
  };
  const response = await deleteProject(services, { id: 1, roles: ["owner"] }, 5);
  assert.equal(response.status, 204);
});
