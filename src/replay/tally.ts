import type { Approvers } from "../core/action.js";

export const VERDICTS = ["allowed", "asked", "denied", "invalid", "duplicate"] as const;

export type ReplayVerdict = (typeof VERDICTS)[number];
export type VerdictCounts = Record<ReplayVerdict, number>;

export interface Ruling {
  verdict: ReplayVerdict;
  /** The rule or limit that decided. */
  rule?: string;
  /** For a held call that not just any one person can approve. */
  approvers?: Approvers[];
  /** For a held call that its own proposer may approve. */
  self?: true;
}

export interface JudgedCall extends Ruling {
  /** Its conversation, or its session in the ledger. */
  conversation: string | number;
  /** Its place in its conversation, from 0. */
  call: number;
  tool: string;
  /** For a call from the ledger: its action's id, and the verdict that it got then. */
  action?: string;
  recorded?: ReplayVerdict;
}

/** Judges inputs under one policy. Give it one at a time: limits and keys reach across them, so order matters. */
export type Judge<Input> = (input: Input) => AsyncGenerator<JudgedCall>;

export interface ReplaySummary {
  conversations: number;
  calls: number;
  /** Rows that could not be read. */
  broken: number;
  verdicts: VerdictCounts;
  byTool: Record<string, VerdictCounts>;
  byRule: Record<string, VerdictCounts>;
  /** For the ledger: actions that could not be replayed, and those whose verdict is not the recorded one. */
  skipped?: number;
  differing?: number;
}

/** The running counts of a replay. */
export class Tally {
  conversations = 0;
  broken = 0;
  skipped = 0;
  differing = 0;
  readonly #verdicts = noVerdicts();
  readonly #byTool = new Map<string, VerdictCounts>();
  readonly #byRule = new Map<string, VerdictCounts>();

  get calls(): number {
    return totalOf(this.#verdicts);
  }

  add({ tool, verdict, rule, recorded = verdict }: JudgedCall): void {
    if (recorded !== verdict) this.differing += 1;
    this.#verdicts[verdict] += 1;
    countsFor(this.#byTool, tool)[verdict] += 1;
    if (rule !== undefined) countsFor(this.#byRule, rule)[verdict] += 1;
  }

  summary(): ReplaySummary {
    const { conversations, calls, broken } = this;
    const [byTool, byRule] = [Object.fromEntries(this.#byTool), Object.fromEntries(this.#byRule)];
    return { conversations, calls, broken, verdicts: this.#verdicts, byTool, byRule };
  }
}

export function totalOf(counts: VerdictCounts): number {
  return VERDICTS.reduce((total, verdict) => total + counts[verdict], 0);
}

export function noVerdicts(): VerdictCounts {
  return { allowed: 0, asked: 0, denied: 0, invalid: 0, duplicate: 0 };
}

function countsFor(groups: Map<string, VerdictCounts>, name: string): VerdictCounts {
  const counts = groups.get(name) ?? noVerdicts();
  groups.set(name, counts);
  return counts;
}
