import { type Gate, type GateServices, servicesOf } from "../gate/index.js";
import type { Tool } from "../tools/define.js";
import { sameJson } from "../util/digest.js";
import { messageOf } from "../util/errors.js";
import { gateTool, type Offer } from "./gate-tool.js";
import { pathHints } from "./likely-paths.js";
import { pinFault } from "./pins.js";
import type { Requester, Requesters } from "./requester.js";
import { aboutServer, type McpSettings, offeredName, settingsOf } from "./settings.js";
import { hintsOf } from "./upstream/definitions.js";
import type { Upstream } from "./upstream/upstream.js";

/** The tools that the servers have given the gate. */
export class Offers {
  readonly #byName = new Map<string, Offer & { remove(): void }>();
  readonly #gate: Gate;
  readonly #services: GateServices;
  readonly #settings: McpSettings;
  readonly #requesters: Requesters;
  readonly #isAvailable: () => boolean;

  constructor(gate: Gate, settings: McpSettings, requesters: Requesters, isAvailable: () => boolean) {
    this.#gate = gate;
    this.#services = servicesOf(gate);
    this.#settings = settings;
    this.#requesters = requesters;
    this.#isAvailable = isAvailable;
  }

  get names(): string[] {
    return [...this.#byName.keys()];
  }

  get(name: string): Offer | undefined {
    return this.#byName.get(name);
  }

  /** Makes the gate's tools match these servers and the policy. In a clash, the tool that had the name first keeps it. */
  sync(upstreams: Upstream[]): { changed: boolean; clashes: string[] } {
    const { policy, tools } = this.#services;
    const wanted = upstreams.flatMap((upstream) => this.#offersFrom(upstream));
    const clashes: string[] = [];
    let changed = false;
    for (const [name, present] of this.#byName) {
      if (wanted.some((offer) => isSameOffer(offer, present))) continue;
      present.remove();
      this.#byName.delete(name);
      changed = true;
    }
    for (const offer of wanted) {
      const holder = this.get(offer.name)?.upstream;
      if (holder === offer.upstream) continue;
      if (!tools.find(offer.name, {})) changed = this.#add(offer) || changed;
      else if (policy.allows(offer.name)) clashes.push(describeClash(offer, holder));
    }
    return { changed, clashes };
  }

  /** False if the gate refuses the tool. */
  #add(offer: Offer): boolean {
    const { policy, warn } = this.#services;
    const { name, upstream, definition } = offer;
    const requesterOf = (actionId: string): Requester | undefined => this.#requesters.find(actionId, name);
    try {
      const tool = gateTool(this.#services, offer, requesterOf, this.#isAvailable);
      this.#byName.set(name, { ...offer, remove: this.#gate.addTools([tool as Tool]) });
    } catch (error) {
      warn(`${aboutServer(upstream.name)} has a tool that is left out. ${messageOf(error)}`);
      return false;
    }
    const hold = pinFault(policy, upstream.name, definition);
    if (hold && policy.allows(name)) warn(`${hold} Its calls are held. Review it, then run: countersign pin`);
    return true;
  }

  #offersFrom(upstream: Upstream): Offer[] {
    const { policy } = this.#services;
    const { timeoutMs } = upstream.spec;
    return [...upstream.definitions.values()].map((definition) => {
      // The hints of a definition that nobody has reviewed are not trusted.
      const trustsHints = settingsOf(policy).hints && !pinFault(policy, upstream.name, definition);
      const hints = {
        ...(trustsHints && hintsOf(definition.tool)),
        ...pathHints(upstream.spec, definition.tool, () => this.#services.policy),
        ...(timeoutMs && { timeout: `${Math.ceil(timeoutMs)}ms` }),
      };
      return {
        name: offeredName(upstream.name, definition.tool.name, this.#settings),
        upstream,
        definition,
        hints,
      };
    });
  }
}

function isSameOffer(left: Offer, right: Offer): boolean {
  return left.definition === right.definition && sameJson(left.hints, right.hints);
}

function describeClash({ name, upstream }: Offer, holder: Upstream | undefined): string {
  const rival = holder ? aboutServer(holder.name) : "The gate itself";
  const advice = "Set mcp: { prefix: true } in the policy, or leave the name off its allowlist.";
  return `${rival} has a tool named "${name}", and so has the server "${upstream.name}". ${advice}`;
}
