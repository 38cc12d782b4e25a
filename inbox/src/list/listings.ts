import type { Status } from "../../../src/core/lifecycle.js";
import type { ActionFilter } from "../../../src/gate/types.js";

/** One of the pages that list actions. */
export interface Listing {
  section: string;
  title: string;
  lead: string;
  /** Absent where the person chooses it. */
  status?: Status;
  order: ActionFilter["order"];
  empty: [title: string, text: string];
}

export const LISTINGS: Listing[] = [
  {
    section: "actions",
    title: "Queue",
    lead: "Soonest to expire first",
    status: "pending",
    order: "expiry",
    empty: ["Nothing is waiting", "An action that needs a person appears here as soon as it is held."],
  },
  {
    section: "unknown",
    title: "Unknown",
    lead: "May or may not have run",
    status: "unknown",
    order: "oldest",
    empty: ["No answer is missing", "If a tool's answer is lost, its action waits here for a person to check."],
  },
  {
    section: "history",
    title: "History",
    lead: "Newest first",
    order: "newest",
    empty: ["No actions yet", "Every call that an agent proposes is recorded here."],
  },
];
