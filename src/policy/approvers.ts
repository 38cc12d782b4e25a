import { z } from "zod";
import type { Approvers } from "../core/action.js";
import { positive } from "../util/fields.js";
import { strictObject } from "../util/problems.js";

/** The keys of one demand, in a rule, a limit or a test. */
export const demandShape = {
  role: z.string().min(1, "must not be empty").optional(),
  quorum: positive.optional(),
  requester: z.literal(true, "must be true, or be left out").optional(),
};

export const stage = strictObject(demandShape).refine(
  ({ requester, role, quorum }) => !requester || (role === undefined && quorum === undefined),
  { path: ["requester"], error: 'cannot go with "role" or "quorum". Write a list, with a stage for each' },
);

type StageData = z.infer<typeof stage>;

export function confirmsOnce(stages: StageData | StageData[]): boolean {
  return [stages].flat().filter(({ requester }) => requester).length <= 1;
}

export function approversOf(stages: StageData | StageData[] | undefined): Approvers[] | undefined {
  return stages && [stages].flat().map(({ quorum = 1, ...who }, position) => ({ ...who, quorum, stage: position }));
}
