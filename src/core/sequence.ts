import { matcher } from "../util/globs.js";
import type { ActionState } from "./action.js";
import { pauseOver } from "./pause.js";
import type { Decided, Step, World, Writes } from "./step.js";

/** Runs steps on several actions of one session, for one commit. Each sees the chain and the counters as the last left them. */
export class Sequence {
  readonly #parts: NonNullable<Writes["sequence"]> = [];
  #world: World;

  /** `world.meters` must hold the meters of every tool. */
  constructor(world: World) {
    this.#world = world;
  }

  /** `own` is what only this step sees, such as its action. A step that throws leaves the sequence as it was. */
  run<T>(subject: Pick<ActionState, "tenant" | "tool">, own: Partial<World>, step: Step<T>): T {
    const shared = this.#world;
    const meters = shared.meters.filter((meter) => meter.covers(subject.tool));
    const world = { ...shared, meters, pause: pauseOver(shared.pauses, subject, matcher), ...own };
    const { value, writes } = step(world);
    if (!writes) return value;

    this.#parts.push({ writes, snapshot: world });
    const { session = shared.session, counters = [] } = writes;
    const untouched = shared.counters.filter(({ id }) => !counters.some((counter) => counter.id === id));
    const saved = counters.map((counter) => ({ ...counter, lapsed: [] }));
    this.#world = { ...shared, session, counters: [...untouched, ...saved] };
    return value;
  }

  /** Everything that its steps wrote, as one step's result. */
  decide<T>(value: T): Decided<T> {
    return { value, writes: this.#parts.length > 0 ? { sequence: this.#parts } : undefined };
  }
}
