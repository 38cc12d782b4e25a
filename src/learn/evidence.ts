import { isWrite, type Tier } from "../core/action.js";
import type { Shape } from "../schema/shape.js";
import type { Json, JsonObject } from "../util/json.js";
import { Count, Distribution } from "./counts.js";
import { Fields } from "./fields.js";
import { onlyComputes } from "./tiers.js";
import { namesIdentifier } from "./words.js";

/** What is known of a tool before any of its calls. */
export interface Profile {
  name: string;
  tier: Tier;
  /** What the tier was guessed from. Absent where the code or the policy gives it. */
  grounds?: string;
  /** Of the arguments as rules see them. */
  shape(): Shape | undefined;
}

export interface PastCall {
  tool: Profile;
  /** With the sensitive ones masked. */
  args: JsonObject;
  /** Only `done` is normal. A person turned down what is `rejected`, and the policy what is `denied`. */
  ending: "done" | "failed" | "rejected" | "denied";
}

/** A read, and the argument that says what to look up. */
export type Lookup = [tool: string, argument: string];

// These bound the memory, whatever the input.
const MOST_TOOLS = 1000;
const MOST_LOOKUPS = 50;
const MOST_REMEMBERED_VALUES = 10_000;
const LONGEST_IDENTIFIER = 500;

export class ToolEvidence {
  profile: Profile;
  /** False once its calls have come with different schemas, so that no rule may rely on one. */
  hasOneSchema = true;
  readonly done = new Count();
  rejected = 0;
  readonly perSession = new Distribution();
  /** By read: how many of this tool's calls came after it. */
  readonly after = new Map<string, number>();
  #fields: Fields | undefined;

  constructor(profile: Profile) {
    this.profile = profile;
  }

  get fields(): Fields {
    this.#fields ??= new Fields(this.profile.shape());
    return this.#fields;
  }
}

/** What is remembered of a session until it ends. */
interface Session {
  number: number;
  /** The writes that a limit would count. */
  writes: Map<ToolEvidence, number>;
  reads: Set<string>;
  /** By value: the lookups that were asked for it, each as JSON. */
  lookups: Map<string, Set<string>>;
}

/** Running counts of what is usual. It keeps no call. */
export class Evidence {
  readonly tools = new Map<string, ToolEvidence>();
  readonly writesPerSession = new Distribution();
  sessions = 0;
  /** Calls that went well, and all others. */
  calls = 0;
  leftOut = 0;

  /** Of two guesses at a tool's tier, the higher stands. */
  addTool(profile: Profile): ToolEvidence | undefined {
    if (!this.tools.has(profile.name) && this.tools.size < MOST_TOOLS) {
      this.tools.set(profile.name, new ToolEvidence(profile));
    }
    const tool = this.tools.get(profile.name);
    if (tool && profile.tier > tool.profile.tier) tool.profile = { ...profile, shape: tool.profile.shape };
    return tool;
  }

  /** Adds the tools that are declared and may never be called, so that they get a tier too. */
  addUnseen<Tool extends { name: string }>(
    tools: readonly Tool[],
    profileOf: (tool: Tool) => Profile | undefined,
  ): void {
    for (const tool of tools) {
      const profile = this.tools.has(tool.name) ? undefined : profileOf(tool);
      if (profile) this.addTool(profile);
    }
  }

  /** `undefined` stands for a call that says nothing of what is usual, such as an invalid one. */
  async addSession(calls: AsyncIterable<PastCall | undefined>): Promise<void> {
    const session: Session = { number: this.sessions, writes: new Map(), reads: new Set(), lookups: new Map() };
    const before = this.calls;
    for await (const call of calls) {
      const tool = call && this.#toolOf(call);
      if (tool && call?.ending === "done") this.calls += 1;
      else this.leftOut += 1;
      if (call && tool) addCall(tool, call, session);
    }
    let writes = 0;
    for (const [tool, times] of session.writes) {
      tool.perSession.add(times, session.number);
      writes += times;
    }
    if (writes > 0) this.writesPerSession.add(writes, session.number);
    if (this.calls > before || writes > 0) this.sessions += 1;
  }

  /** A call that failed or was denied does not show that its tool exists. */
  #toolOf({ tool, ending }: PastCall): ToolEvidence | undefined {
    return ending === "done" || ending === "rejected" ? this.addTool(tool) : this.tools.get(tool.name);
  }
}

function addCall(tool: ToolEvidence, { tool: profile, args, ending }: PastCall, session: Session): void {
  if (ending === "rejected") tool.rejected += 1;
  if (ending === "rejected" || ending === "denied") {
    tool.fields.walk(args, (field, value) => field.refuse(value));
    return;
  }
  const writes = isWrite(tool.profile.tier);
  if (writes) session.writes.set(tool, (session.writes.get(tool) ?? 0) + 1);
  if (ending === "failed") return;
  tool.done.add(session.number);
  tool.hasOneSchema &&= profile.shape() === tool.profile.shape();
  if (writes) addWrite(tool, args, session);
  else if (!onlyComputes(profile.name)) addRead(tool, args, session);
}

function addRead({ profile: { name }, fields }: ToolEvidence, args: JsonObject, { reads, lookups }: Session): void {
  reads.add(name);
  fields.walk(args, (field, value) => {
    const key = identifierIn(value);
    if (key === undefined || field.path.length > 1) return;
    const lookup: Lookup = [name, field.name];
    lookups.set(key, (lookups.get(key) ?? new Set<string>()).add(JSON.stringify(lookup)));
    const [oldest = ""] = lookups.keys();
    if (lookups.size > MOST_REMEMBERED_VALUES) lookups.delete(oldest);
  });
}

function addWrite({ after, fields }: ToolEvidence, args: JsonObject, { number, reads, lookups }: Session): void {
  countEach(after, reads);
  fields.walk(args, (field, value) => {
    field.add(value, number);
    const key = identifierIn(value);
    const found = key === undefined ? undefined : lookups.get(key);
    if (found && namesIdentifier(field.name)) countEach(field.lookedUp, found);
  });
}

/** As the key of a fact, where a number and its text are the same. */
function identifierIn(value: Json): string | undefined {
  const isIdentifier = typeof value === "number" || (typeof value === "string" && value.length <= LONGEST_IDENTIFIER);
  return isIdentifier ? String(value) : undefined;
}

function countEach(counts: Map<string, number>, keys: Iterable<string>): void {
  for (const key of keys)
    if (counts.has(key) || counts.size < MOST_LOOKUPS) counts.set(key, (counts.get(key) ?? 0) + 1);
}
