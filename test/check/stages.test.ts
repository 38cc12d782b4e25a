import { expect, test } from "vitest";
import { folderWith } from "../cli/support.js";

const POLICY = `
rules:
  - { then: ask, approvers: [{ requester: true }, { role: finance, quorum: 2 }], expires: 4h }
tests:
  - given: [{ tool: pay, args: { n: 1 } }]
    tool: pay
    expect: asked
    approvers: [{ requester: true }, { role: finance, quorum: 2 }]
    expires: 4h
  - { tool: pay, expect: asked, approvers: [{ role: finance, quorum: 2 }, { requester: true }] }
  - { tool: pay, expect: asked, expires: 1d }
`;

test("a policy test passes every stage for its history, and asserts the order of stages and the expiry", async () => {
  const { code, stdout, stderr } = await folderWith({ "countersign.yaml": POLICY }).cli(["check"]);
  const output = stdout + stderr;
  expect(code).toBe(1);
  expect(output).not.toContain("tests[0]");
  expect(output).toContain("but it needs the requester's confirmation, then 2 people with the role finance");
  expect(output).toContain("expected it to wait 1d, but it waits 4h");
});
