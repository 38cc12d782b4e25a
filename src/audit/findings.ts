export interface VerifyProblem {
  code:
    | "broken_chain"
    | "altered_event"
    | "altered_action"
    | "missing_action"
    | "altered_pauses"
    | "altered_policy"
    | "bad_seal"
    | "not_as_sealed";
  message: string;
  tenant?: string;
  session?: string;
  actionId?: string;
  seq?: number;
}

const MOST_LISTED = 100;

/** Counts every problem, and keeps the first hundred. */
export class Findings {
  readonly listed: VerifyProblem[] = [];
  count = 0;

  add(problem: VerifyProblem): void {
    this.count += 1;
    if (this.count <= MOST_LISTED) this.listed.push(problem);
  }
}

export function nameChain(tenant: string, session: string): string {
  return session === ""
    ? "the chain of pauses"
    : `session ${JSON.stringify(session)} of tenant ${JSON.stringify(tenant)}`;
}

/** The object that the text holds, or undefined if it is damaged. */
export function parseStored<T extends object>(text: string): T | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? (value as T) : undefined;
  } catch {
    return undefined;
  }
}
