// What the commands that decide read from their flags.
import { userInfo } from "node:os";
import type { Command } from "commander";
import type { PlanOutcome } from "../core/plan-outcome.js";
import type { Rejection } from "../gate/index.js";
import { CountersignError } from "../util/errors.js";
import { clip } from "../util/text.js";
import { repeatable } from "./options.js";

export interface VoterOptions {
  by?: string;
  role?: string[];
}

export type Voter = Pick<Rejection, "by" | "roles">;

export function addByOption<Target extends Command>(command: Target): Target {
  return command.option("--by <name>", "who decides (default: the OS user)");
}

export function addVoterOptions<Target extends Command>(command: Target): Target {
  return addByOption(command).option("--role <role>", "a role that they hold; repeat it for more", repeatable);
}

export function voterOf({ by = osUser(), role = [] }: VoterOptions): Voter {
  return { by, roles: role };
}

export function osUser(): string {
  try {
    return userInfo().username;
  } catch (error) {
    // A container may run under a user id that has no name.
    throw new CountersignError("invalid_usage", "The OS user has no name. Say who decides with --by.", {
      cause: error,
    });
  }
}

/** The positions, from 0, of steps that a person gives by their numbers, from 1: "3,7-9". */
export function positionsIn(text: string, { steps }: PlanOutcome): number[] {
  const positions = text.split(/\s*,\s*|(?<=\d)\s+(?=\d)/).flatMap((part) => {
    const [, first = "", last = first] = /^(\d+)(?:\s*-\s*(\d+))?$/.exec(part.trim()) ?? [];
    const [from, to] = [Number(first), Number(last)];
    if (from >= 1 && from <= to && to <= steps.length)
      return Array.from({ length: to - from + 1 }, (_, offset) => from - 1 + offset);
    const message = `Cannot skip "${clip(part, 40)}": give step numbers from 1 to ${steps.length}, such as 3,7-9.`;
    throw new CountersignError("invalid_usage", message);
  });
  return [...new Set(positions)];
}
