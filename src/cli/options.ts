import { type Command, InvalidArgumentError } from "commander";
import { STATUSES, type Status } from "../core/lifecycle.js";
import { parseDuration } from "../util/duration.js";
import { CountersignError } from "../util/errors.js";
import { isGlob } from "../util/text.js";
import { typedTime } from "../util/time.js";

/** Reads an option's value as a whole number within bounds. */
export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const range = most === Number.MAX_SAFE_INTEGER ? `, ${least} or more` : ` from ${least} to ${most}`;
  return (text) => {
    const value = Number(text);
    if (/^\d+$/.test(text) && value >= least && value <= most) return value;
    throw new InvalidArgumentError(`It must be a whole number${range}.`);
  };
}

/** Collects an option that may be given more than once. */
export function repeatable(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** An unset shell variable names no file. */
export function filePath(text: string): string {
  if (text === "") throw new InvalidArgumentError("It must be a file's path.");
  return text;
}

/** Reads a date, an ISO 8601 time, `now`, or a duration before now, as milliseconds since 1970. */
export function pointInTime(text: string): number {
  const age = text === "now" ? 0 : parseDuration(text);
  const time = age === undefined ? typedTime(text) : Date.now() - age;
  if (!Number.isNaN(time)) return time;
  throw new InvalidArgumentError("It must be a time such as 2030-01-31 or 2030-01-31T12:00:00Z, or an age such as 7d.");
}

export interface LocalPeriodFlags {
  since?: string;
  until?: string;
  timeZone: string;
}

/** The times are checked now, and stay text until `LocalTime` reads them in their zone. */
export function addLocalPeriod<Target extends Command>(command: Target): Target {
  const timeText = (text: string): string => {
    pointInTime(text);
    return text;
  };
  return command
    .option("--since <time>", "calls from this time: a date, an ISO 8601 time, or an age such as 30d", timeText)
    .option("--until <time>", "calls up to this time; a date includes its whole day", timeText)
    .option("--time-zone <zone>", "the zone of those times and of the dates printed, such as Europe/Berlin", "UTC");
}

/** `--since` and `--until`, as `pointInTime` reads them. */
export type Period = { since?: number; until?: number };

export function requireSinceBeforeUntil({ since = -Infinity, until = Infinity }: Period): void {
  if (since > until)
    throw new CountersignError("invalid_usage", "--since is later than --until, so nothing could match.");
}

/** Collects statuses, from one value with commas or from several values. */
export function statusList(text: string, earlier: readonly Status[] = []): Status[] {
  const given = text.split(",").map((word) => {
    const status = STATUSES.find((each) => each === word.trim());
    if (status) return status;
    throw new InvalidArgumentError(`It must be one or more of: ${STATUSES.join(", ")}.`);
  });
  return [...earlier, ...given];
}

/** The options are named after the fields of `list`'s filter. */
export function addActionFilters<Target extends Command>(command: Target): Target {
  return command
    .option("--session <id>", "only this session's")
    .option("--tenant <id>", "only this tenant's")
    .option("--tool <name>", "only this tool's", toolName);
}

/** A glob would match nothing, and so seem to say that there is nothing. */
export function toolName(text: string): string {
  if (isGlob(text)) throw new InvalidArgumentError("It must be one tool's whole name, not a glob.");
  return text;
}
