// Each server of the differential suite, with the calls to make and how many of them are meant to fail.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { CHROMIUM } from "../inbox/chromium.js";
import { listen, reference } from "../mcp/support.js";
import { ROOT } from "../support/shared.js";

const program = (path, ...args) => ({ command: process.execPath, args: [join(ROOT, "node_modules", path), ...args] });

/** A site on loopback, which notes each request in `seen`. */
async function site(seen, answer) {
  const { url, close } = await listen(async (request) => {
    const { pathname, search } = new URL(request.url);
    if (pathname !== "/favicon.ico") seen.push([request.method, pathname + search, await request.text()]);
    return answer(request, pathname);
  });
  onTestFinished(close);
  return new URL(url).origin;
}

const PAGE = "11111111-1111-4111-8111-111111111111";
const thought = (thoughtNumber, more) => ({
  thought: "Hm",
  thoughtNumber,
  totalThoughts: 2,
  nextThoughtNeeded: true,
  ...more,
});

export const SERVERS = {
  everything: {
    entry: () => reference("everything", "stdio"),
    tasks: ["simulate-research-query"],
    errors: 1,
    async use({ call, client }) {
      await call("echo", { message: "héllo \u2028 😀" });
      await call("get-sum", { a: 0.1, b: -2e15 });
      await call("get-tiny-image");
      await call("get-structured-content", { location: "Chicago" });
      await call("get-resource-links", { count: 2 });
      await call("get-annotated-message", { messageType: "error", includeImage: true });
      await call("get-resource-reference", { resourceId: 0.5 });
      await call("trigger-long-running-operation", { duration: 0.2, steps: 2 });
      await call("trigger-sampling-request", { prompt: "Hi" });
      await call("trigger-elicitation-request");
      const { resources } = await client.listResources();
      const ref = { type: "ref/prompt", name: "completable-prompt" };
      return [
        resources,
        (await client.listResourceTemplates()).resourceTemplates,
        (await client.readResource({ uri: resources[0].uri })).contents,
        (await client.listPrompts()).prompts,
        (await client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } })).messages,
        (await client.complete({ ref, argument: { name: "department", value: "E" } })).completion,
      ];
    },
  },
  filesystem: {
    errors: 1,
    entry: ({ work }) => reference("filesystem", work),
    async use({ call, work }) {
      const [path, moved] = ["a/é.txt", "a/b.png"].map((name) => join(work, name));
      await call("create_directory", { path: join(work, "a") });
      await call("write_file", { path, content: "one\r\ntwo" });
      await call("read_text_file", { path });
      await call("edit_file", { path, edits: [{ oldText: "one", newText: "1" }] });
      await call("read_text_file", { path });
      await call("write_file", { path, content: "x".repeat(1_500_000) });
      await call("move_file", { source: path, destination: moved });
      await call("read_media_file", { path: moved });
      await call("read_text_file", { path });
      await call("directory_tree", { path: work });
      await call("search_files", { path: work, pattern: "**/*.png" });
    },
  },
  memory: {
    entry: ({ work }) => ({ ...reference("memory"), env: { MEMORY_FILE_PATH: join(work, "memory.jsonl") } }),
    async use({ call }) {
      const entities = ["A", "B"].map((name) => ({ name, entityType: "order", observations: [] }));
      await call("create_entities", { entities });
      await call("create_entities", { entities });
      await call("create_relations", { relations: [{ from: "A", to: "B", relationType: "replaces" }] });
      await call("read_graph");
      await call("delete_entities", { entityNames: ["A"] });
      await call("read_graph");
    },
  },
  "sequential-thinking": {
    entry: () => reference("sequential-thinking"),
    async use({ call }) {
      for (const args of [thought(1), thought(1), thought(2, { branchFromThought: 1, branchId: "b" })])
        await call("sequentialthinking", args);
    },
  },
  eslint: {
    entry({ work }) {
      writeFileSync(join(work, "eslint.config.mjs"), 'export default [{ rules: { "no-var": "error" } }];');
      writeFileSync(join(work, "a.js"), "var a;");
      return { ...program("@eslint/mcp/src/mcp-cli.js"), cwd: work };
    },
    async use({ call, work }) {
      await call("lint-files", { filePaths: [join(work, "a.js")] });
      writeFileSync(join(work, "a.js"), "let a;");
      await call("lint-files", { filePaths: [join(work, "a.js")] });
    },
  },
  notion: {
    async entry({ seen }) {
      const BASE_URL = await site(seen, ({ headers }, path) => {
        if (headers.get("authorization") !== "Bearer dummy") return new Response(null, { status: 401 });
        const missing = { object: "error", status: 404, code: "object_not_found" };
        return path.includes("blocks")
          ? Response.json(missing, { status: 404 })
          : Response.json({ id: PAGE, icon: null });
      });
      return { ...program("@notionhq/notion-mcp-server/bin/cli.mjs"), env: { BASE_URL, NOTION_TOKEN: "dummy" } };
    },
    async use({ call }) {
      const properties = { title: [{ text: { content: "Plan" } }], Stage: { select: null } };
      await call("API-get-self");
      await call("API-post-search", { query: "plan", filter: { property: "object", value: "page" } });
      await call("API-post-page", { parent: { page_id: PAGE }, properties });
      await call("API-patch-page", { page_id: PAGE, properties });
      await call("API-query-data-source", { data_source_id: PAGE, filter: { and: [{ property: "Stage" }] } });
      await call("API-retrieve-a-block", { block_id: PAGE });
    },
  },
  "chrome-devtools": {
    needsChromium: true,
    async entry(run) {
      const html = '<title>Shop</title><button onclick="this.textContent += 1">Buy</button>';
      run.origin = await site(run.seen, () => new Response(html, { headers: { "content-type": "text/html" } }));
      const flags = [
        "--headless",
        "--isolated",
        "--no-usage-statistics",
        "--no-performance-crux",
        `--executable-path=${CHROMIUM}`,
        "--chrome-arg=--no-sandbox",
        "--chrome-arg=--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ];
      const off = ["UPDATE_CHECKS", "USAGE_STATISTICS", "CONFIG_DISCOVERY"];
      const env = Object.fromEntries(off.map((name) => [`CHROME_DEVTOOLS_MCP_NO_${name}`, "1"]));
      return { ...program("chrome-devtools-mcp/out/Default/gen/src/bin/chrome-devtools-mcp.js", ...flags), env };
    },
    async use({ call, origin }) {
      const pageId = 1;
      await call("navigate_page", { pageId, url: origin, timeout: 50_000 });
      const [, uid] = /uid=(\S+) button/.exec((await call("take_snapshot", { pageId })).content[0].text);
      await call("click", { pageId, uid });
      await call("click", { pageId, uid });
      await call("evaluate_script", { pageId, function: "() => document.body.innerText" });
    },
  },
};
