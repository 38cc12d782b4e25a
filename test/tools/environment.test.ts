import { execFileSync } from "node:child_process";
import { afterEach, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { OutcomeUnknownError, ToolError } from "../../src/index.js";
import { gateWith } from "./support.js";

const TOKEN = "tok_9fQ2/xLm+7Zr";
const ARGS = { to: "a", amount: 1 };
afterEach(() => vi.unstubAllEnvs());

function runCommand() {
  execFileSync(process.execPath, ["-e", "process.exit(1)", "--", "--token", process.env.BANK_TOKEN], { stdio: "pipe" });
}

/** What the ledger holds, seen from a process that does not have the variable. */
async function stored(gate) {
  vi.unstubAllEnvs();
  return JSON.stringify([await gate.list(), await gate.events()]);
}

describe("a failed command that quotes a token", () => {
  const undone = async ({ gate, call }) => gate.undo((await call(ARGS)).actionId, { by: "lead" });
  test.each([
    ["execute", { execute: runCommand }],
    ["preview", { tier: 4, preview: runCommand }],
    ["key", { key: runCommand }],
    ["a check in the schema", { input: z.looseObject({}).refine(runCommand) }],
    ["undo", { tier: 2, undo: runCommand }, undone],
    ["thrown text", { execute: () => Promise.reject(`--token ${TOKEN}`) }],
    ["a returned error", { execute: () => new Error(`--token ${encodeURIComponent(TOKEN)}`) }],
    ["a preview's own words", { tier: 4, preview: () => `Run bank --token ${TOKEN}` }],
  ])("is masked before it is stored: %s", async (_where, fields, act = ({ call }) => call(ARGS)) => {
    const made = await gateWith(fields);
    vi.stubEnv("BANK_TOKEN", TOKEN);
    for (const text of [JSON.stringify(await act(made)), await stored(made.gate)]) {
      expect(text).toContain("--token [masked]");
      expect(text).not.toContain("9fQ2");
    }
  });

  test("is masked in the warnings about reconcile and a listener", async () => {
    vi.stubEnv("BANK_TOKEN", TOKEN);
    const execute = () => Promise.reject(new OutcomeUnknownError("No answer."));
    const { gate, call, warnings } = await gateWith({ tier: 2, execute, reconcile: runCommand });
    gate.on("unknown", runCommand);
    await call(ARGS);
    await vi.waitFor(() => expect(warnings.join()).toContain("A listener"), { timeout: 60_000 });
    expect(warnings.join()).toContain("reconcile failed");
    for (const warning of warnings) expect(warning).toMatch(/--token \[masked\]$/m);
  });
});

test("a ToolError's result is masked, bytes too, and it is still a refusal", async () => {
  vi.stubEnv("BANK_TOKEN", TOKEN);
  const result = { sent: { authorization: `Bearer ${TOKEN}` }, stderr: Buffer.from(`bad ${TOKEN}`), tries: 2 };
  const { gate, call } = await gateWith({ tier: 2, execute: () => Promise.reject(new ToolError("No.", { result })) });
  const outcome = await call(ARGS);
  expect(outcome.result).toEqual({ sent: { authorization: "Bearer [masked]" }, stderr: "bad [masked]", tries: 2 });
  expect(outcome.message).toContain("did not take effect");
  expect(await stored(gate)).not.toContain("9fQ2");
});

test.each([
  [{ code: "ECONNRESET" }, "It is not known"],
  [{ status: 402 }, "did not take effect"],
  [{}, "partly done"],
])("an error with %j is judged as it would be without the secret", async (signs, words) => {
  vi.stubEnv("BANK_TOKEN", TOKEN);
  const error = Object.freeze(Object.assign(new Error(TOKEN), signs));
  const { message } = await (await gateWith({ tier: 2, execute: () => Promise.reject(error) })).call(ARGS);
  expect(message).toContain(words);
  expect(message).toContain("[masked]");
});

test("a success's result is whole for its caller and for undo, and masked in every view", async () => {
  vi.stubEnv("BANK_TOKEN", TOKEN);
  const undo = vi.fn((_args, _result) => {});
  const { gate, call } = await gateWith({ tier: 2, execute: () => `was ${TOKEN}`, undo });
  const { actionId, result } = await call(ARGS);
  expect(result).toBe(`was ${TOKEN}`);
  expect((await gate.get(actionId)).result).toBe("was [masked]");
  expect((await gate.get(actionId, { reveal: true })).result).toBe(result);
  expect(JSON.stringify([await gate.list(), await gate.events()])).not.toContain("9fQ2");
  expect((await gate.list({ search: "9fQ2" })).actions).toEqual([]);
  await gate.undo(actionId, { by: "lead" });
  expect(undo.mock.calls[0][1]).toBe(result);
});

const quoting = async (name, value, text = value) => {
  vi.stubEnv(name, value);
  const { gate, call } = await gateWith({ execute: () => Promise.reject(new Error(`<${text}>`)) });
  return (await gate.get((await call(ARGS)).actionId)).detail.slice(1, -2);
};

test.each([
  ["PGPASSWORD", "hunter2", "[masked]"],
  ["MYSQL_PWD", "hunter2", "[masked]"],
  ["stripeApiKey", "sk_test_4eC39HqLyjW", "[masked]"],
  ["AWS_SECRET_ACCESS_KEY", "/alrXUtnFEMI/K7MDENG/bPxRfiCYzzzzzzzzKEY", "[masked]"],
  ["GH_PAT", "ghp_16C7e42F292c\n", "[masked]", "ghp_16C7e42F292c"],
  ["AUTH_HEADER", "Bearer abcdef0123456789xyz", "[masked]", "abcdef0123456789xyz"],
  ["DATABASE_URL", "postgres://app:s3cr%40t-pw@db/shop", "postgres://app:[masked]@db/shop"],
  ["DATABASE_URL", "postgres://app:s3cr%40t-pw@db/shop", "bad password [masked]", "bad password s3cr@t-pw"],
  ["DATABASE_URL", "postgres://postgres:postgres@db/shop", "postgres://[masked]@db/shop"],
  ["CACHE", "redis://:p@ss-word@cache:6379", "redis://:[masked]@cache:6379"],
  ["SENTRY_DSN", "https://0123456789abcdef0123@errors.example/7", "https://[masked]@errors.example/7"],
  ["MAPS", "https://maps.example/v1?api_key=AIza0123456789&z=3", "https://maps.example/v1?api_key=[masked]&z=3"],
  ["DB", "Server=db;User Id=app;Password=hunter22;", "Server=db;User Id=app;Password=[masked];"],
  ["SERVICES", '{"db":{"name":"shop","password":"hunter22"}}', '{"db":{"name":"shop","password":"[masked]"}}'],
  ["CHAT_WEBHOOK_URL", "https://chat.example/services/T01/B02/x9Yz", "https://chat.example/[masked]"],
])("%s=%s is masked", async (name, value, expected, text) => {
  expect(await quoting(name, value, text)).toBe(expected);
});

test.each([
  ["USE_TOKEN", "true"],
  ["AUTH", "required"],
  ["MAX_TOKENS", "128000"],
  ["DB_PASSWORD", "postgres"],
  ["GOOGLE_APPLICATION_CREDENTIALS", "/etc/app/service.json"],
  ["SSH_KEY", "~/.ssh/id_ed25519"],
  ["TLS_KEY", "C:\\certs\\server.key"],
  ["TOKEN_FILE", "secrets/token"],
  ["TOKEN_URL", "https://auth.example/oauth/token"],
  ["GIT_AUTHOR_NAME", "The Project"],
  ["KEYBOARD_LAYOUT", "international"],
  ["STRIPE_PUBLISHABLE_KEY", "pk_test_TYooMQauvd"],
  ["DATABASE_URL", "postgres://app@db:5432/shop"],
])("%s=%s garbles nothing", async (name, value) => {
  expect(await quoting(name, value)).toBe(value);
});
