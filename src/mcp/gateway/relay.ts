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
import { MINUTE } from "../../util/duration.js";
import type { Requester } from "../requester.js";
import type { Servers } from "../servers.js";
import { aboutServer, offeredName } from "../settings.js";
import { describeFault } from "../upstream/connection.js";
import { exchange, within } from "../upstream/exchange.js";
import type { Upstream } from "../upstream/upstream.js";

const TIMEOUT_MS = 5 * MINUTE;
const LIST_MS = MINUTE / 3;

type Kind = "prompts" | "resources";
type Owned<Item> = { upstream: Upstream; item: Item }[];

/** Prompts and resources, passed to the server that has them. The gate has no part in it. */
export class Relay {
  readonly #servers: Servers;
  readonly #warn: (message: string) => void;

  constructor(servers: Servers, warn: (message: string) => void) {
    this.#servers = servers;
    this.#warn = warn;
  }

  async prompts(): Promise<Prompt[]> {
    const named = (await this.#prompts()).map(({ upstream, item }) => ({
      ...item,
      name: this.#nameOf(upstream, item),
    }));
    return named.filter(({ name }, index) => named.findIndex((other) => other.name === name) === index);
  }

  async resources(): Promise<Resource[]> {
    return (await this.#resources()).map(({ item }) => item);
  }

  async templates(): Promise<ResourceTemplateType[]> {
    return (await this.#templates()).map(({ item }) => item);
  }

  async getPrompt(
    { name, arguments: args }: { name: string; arguments?: object },
    requester: Requester,
  ): Promise<Result> {
    const { upstream, item } = await this.#promptNamed(name);
    return send(upstream, "prompts/get", { name: item.name, arguments: args }, requester);
  }

  async read(uri: string, requester: Requester): Promise<Result> {
    let fault: unknown = new ResourceNotFoundError(uri);
    for (const upstream of await this.#mayHave(uri)) {
      try {
        return await send(upstream, "resources/read", { uri }, requester);
      } catch (error) {
        fault = error;
      }
    }
    throw fault;
  }

  /** False if no server can watch it. */
  async watch(uri: string): Promise<boolean> {
    const able = (await this.#mayHave(uri)).filter(({ capabilities }) => capabilities?.resources?.subscribe);
    if (able.length === 0) return false;
    await Promise.any(able.map((each) => each.watch(uri))).catch(({ errors }) => Promise.reject(errors[0]));
    return true;
  }

  async complete({ ref, argument, context }: CompleteRequestParams, requester: Requester): Promise<Result> {
    const found =
      ref.type === "ref/prompt"
        ? await this.#promptNamed(ref.name)
        : (await this.#templates()).find(({ item }) => item.uriTemplate === ref.uri);
    if (!found?.upstream.capabilities?.completions) return { completion: { values: [] } };
    const own = ref.type === "ref/prompt" ? { ...ref, name: found.item.name } : ref;
    return send(found.upstream, "completion/complete", { ref: own, argument, context }, requester);
  }

  async #promptNamed(name: string): Promise<Owned<Prompt>[number]> {
    const found = (await this.#prompts()).find(({ upstream, item }) => this.#nameOf(upstream, item) === name);
    if (!found) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no prompt named "${name}".`);
    return found;
  }

  /** The server that lists it. A link in a result may be on no list, and then any server may have it. */
  async #mayHave(uri: string): Promise<Upstream[]> {
    const all = this.#having("resources");
    if (all.length < 2) return all;
    const owner =
      (await this.#resources()).find(({ item }) => item.uri === uri) ??
      (await this.#templates()).find(({ item }) => fits(item.uriTemplate, uri));
    return owner ? [owner.upstream] : all;
  }

  #nameOf(upstream: Upstream, { name }: Prompt): string {
    return offeredName(upstream.name, name, this.#servers.settings);
  }

  #prompts(): Promise<Owned<Prompt>> {
    return this.#gather("prompts", "prompts/list", "prompts");
  }

  #resources(): Promise<Owned<Resource>> {
    return this.#gather("resources", "resources/list", "resources");
  }

  #templates(): Promise<Owned<ResourceTemplateType>> {
    return this.#gather("resources", "resources/templates/list", "resourceTemplates");
  }

  #having(kind: Kind): Upstream[] {
    return this.#servers.settings[kind]
      ? this.#servers.upstreams.filter(({ capabilities }) => capabilities?.[kind])
      : [];
  }

  async #gather<Item>(kind: Kind, method: string, field: string): Promise<Owned<Item>> {
    const lists = this.#having(kind).map(async (upstream) => {
      try {
        const listing = upstream.ready().then((connection) => connection.list(method, field));
        return (await within(listing, LIST_MS)).map((item) => ({ upstream, item: item as Item }));
      } catch (error) {
        const hasNone = error instanceof ProtocolError && error.code === ProtocolErrorCode.MethodNotFound;
        if (!hasNone) this.#warn(`${aboutServer(upstream.name)} did not answer ${method}: ${describeFault(error)}`);
        return [];
      }
    });
    return (await Promise.all(lists)).flat();
  }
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
