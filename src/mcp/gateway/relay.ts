// Prompts and resources are passed to the server that has them. The gate has no part in it.
import {
  type CompleteRequestParams,
  type Prompt,
  ProtocolError,
  ProtocolErrorCode,
  type Resource,
  ResourceNotFoundError,
  type ResourceTemplateType,
  type Result,
  UriTemplate,
} from "@modelcontextprotocol/client";
import type { Server } from "@modelcontextprotocol/server";
import { MINUTE } from "../../util/duration.js";
import { endsWithin } from "../../util/ends-within.js";
import type { Requester } from "../requester.js";
import type { Servers } from "../servers.js";
import { aboutServer, offeredName } from "../settings.js";
import { exchange } from "../upstream/exchange.js";
import { describeFault } from "../upstream/faults.js";
import type { Upstream } from "../upstream/upstream.js";
import type { Serve } from "./pending-calls.js";

const TIMEOUT_MS = 5 * MINUTE;
const LIST_MS = MINUTE / 3;

type Kind = "prompts" | "resources";
type Owned<Item> = { upstream: Upstream; item: Item };
type OfferedPrompt = Owned<Prompt> & { offered: string };

export function handlePrompts(server: Server, servers: Servers, serve: Serve): void {
  server.setRequestHandler("prompts/list", async () => {
    const named = (await promptsOf(servers)).map(({ item, offered }) => ({ ...item, name: offered }));
    return { prompts: named.filter(({ name }, index) => named.findIndex((other) => other.name === name) === index) };
  });
  server.setRequestHandler("prompts/get", ({ params }, context) =>
    serve(
      context,
      () => [params.name, params.arguments ?? {}],
      async (pending) => {
        const { upstream, item } = await promptNamed(servers, params.name);
        return send(upstream, "prompts/get", { name: item.name, arguments: params.arguments }, pending);
      },
    ),
  );
}

/** `watched` gets the URIs that the client subscribes to. */
export function handleResources(server: Server, servers: Servers, serve: Serve, watched: Set<string>): void {
  server.setRequestHandler("resources/list", async () => ({
    resources: (await resourcesOf(servers)).map(({ item }) => item),
  }));
  server.setRequestHandler("resources/templates/list", async () => ({
    resourceTemplates: (await templatesOf(servers)).map(({ item }) => item),
  }));
  server.setRequestHandler("resources/read", ({ params: { uri } }, context) =>
    serve(
      context,
      () => [uri],
      (pending) => readResource(servers, uri, pending),
    ),
  );
  server.setRequestHandler("resources/subscribe", async ({ params: { uri } }) => {
    if (await watchResource(servers, uri)) watched.add(uri);
    return {};
  });
  server.setRequestHandler("resources/unsubscribe", ({ params: { uri } }) => {
    watched.delete(uri);
    return {};
  });
}

export function handleCompletions(server: Server, servers: Servers, serve: Serve): void {
  server.setRequestHandler("completion/complete", ({ params }, context) =>
    serve(
      context,
      () => [params.ref, params.argument],
      (pending) => complete(servers, params, pending),
    ),
  );
}

async function readResource(servers: Servers, uri: string, requester: Requester): Promise<Result> {
  let fault: unknown = new ResourceNotFoundError(uri);
  for (const upstream of await mayHave(servers, uri)) {
    try {
      return await send(upstream, "resources/read", { uri }, requester);
    } catch (error) {
      fault = error;
    }
  }
  throw fault;
}

/** False if no server can watch it. */
export async function watchResource(servers: Servers, uri: string): Promise<boolean> {
  const able = (await mayHave(servers, uri)).filter(({ capabilities }) => capabilities?.resources?.subscribe);
  if (able.length === 0) return false;
  await Promise.any(able.map((each) => each.watch(uri))).catch(({ errors }) => Promise.reject(errors[0]));
  return true;
}

async function complete(
  servers: Servers,
  { ref, argument, context }: CompleteRequestParams,
  requester: Requester,
): Promise<Result> {
  const found =
    ref.type === "ref/prompt"
      ? await promptNamed(servers, ref.name)
      : (await templatesOf(servers)).find(({ item }) => item.uriTemplate === ref.uri);
  if (!found?.upstream.capabilities?.completions) return { completion: { values: [] } };
  const own = ref.type === "ref/prompt" ? { ...ref, name: found.item.name } : ref;
  return send(found.upstream, "completion/complete", { ref: own, argument, context }, requester);
}

async function promptNamed(servers: Servers, name: string): Promise<OfferedPrompt> {
  const found = (await promptsOf(servers)).find(({ offered }) => offered === name);
  if (!found) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no prompt named "${name}".`);
  return found;
}

/** The server that lists it. A link in a result may be on no list, and then any server may have it. */
async function mayHave(servers: Servers, uri: string): Promise<Upstream[]> {
  const all = having(servers, "resources");
  if (all.length < 2) return all;
  const owner =
    (await resourcesOf(servers)).find(({ item }) => item.uri === uri) ??
    (await templatesOf(servers)).find(({ item }) => fits(item.uriTemplate, uri));
  return owner ? [owner.upstream] : all;
}

async function promptsOf(servers: Servers): Promise<OfferedPrompt[]> {
  const prompts = await gather<Prompt>(servers, "prompts", "prompts/list", "prompts");
  return prompts.map((each) => ({
    ...each,
    offered: offeredName(each.upstream.name, each.item.name, servers.settings),
  }));
}

function resourcesOf(servers: Servers): Promise<Owned<Resource>[]> {
  return gather(servers, "resources", "resources/list", "resources");
}

function templatesOf(servers: Servers): Promise<Owned<ResourceTemplateType>[]> {
  return gather(servers, "resources", "resources/templates/list", "resourceTemplates");
}

function having(servers: Servers, kind: Kind): Upstream[] {
  return servers.settings[kind] ? servers.upstreams.filter(({ capabilities }) => capabilities?.[kind]) : [];
}

async function gather<Item>(servers: Servers, kind: Kind, method: string, field: string): Promise<Owned<Item>[]> {
  const lists = having(servers, kind).map(async (upstream) => {
    try {
      const listing = upstream.ready().then((connection) => connection.list(method, field));
      if (!(await endsWithin(listing, LIST_MS))) throw new Error("it was not ready in time");
      return (await listing).map((item) => ({ upstream, item: item as Item }));
    } catch (error) {
      const hasNone = error instanceof ProtocolError && error.code === ProtocolErrorCode.MethodNotFound;
      if (!hasNone)
        servers.services.warn(`${aboutServer(upstream.name)} did not answer ${method}: ${describeFault(error)}`);
      return [];
    }
  });
  return (await Promise.all(lists)).flat();
}

async function send(
  upstream: Upstream,
  method: "prompts/get" | "resources/read" | "completion/complete",
  params: object,
  requester: Requester,
): Promise<Result> {
  try {
    return await exchange(upstream, {
      send: ({ client }, extra, options) => client.request({ method, params: { ...params, ...extra } }, options),
      requester,
      signal: AbortSignal.timeout(TIMEOUT_MS),
      timeoutMs: TIMEOUT_MS,
    });
  } catch (error) {
    const { cause } = error as Error;
    throw cause instanceof ProtocolError ? cause : error;
  }
}

function fits(template: string, uri: string): boolean {
  try {
    return new UriTemplate(template).match(uri) !== null;
  } catch {
    return false;
  }
}
