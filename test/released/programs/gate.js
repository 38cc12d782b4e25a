// A library gate of the package in argv[2], with its upkeep. It answers a POST of [method, ...arguments].
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import tools from "./tools.js";

const { createGate } = await import(pathToFileURL(`${process.argv[2]}/dist/index.js`));
// The lease is short, so that it tries to renew it while the test looks on.
const gate = await createGate({ policy: "countersign.yaml", tools, leaseMs: 2000, onWarning: console.error });

const server = createServer(async (request, response) => {
  const [method, ...args] = await json(request);
  response.end(JSON.stringify(await gate[method](...args).catch(({ code }) => ({ code }))));
});
server.listen(0, "127.0.0.1", () => console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })));
