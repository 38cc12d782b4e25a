import { type Command, InvalidArgumentError } from "commander";
import { STATUSES, type Status } from "../core/lifecycle.js";
import { parseDuration } from "../util/duration.js";
import { isGlob } from "../util/text.js";
import { type Time, typedTime } from "../util/time.js";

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

/** As `pointInTime`, but a date or a time stays text, since what it means depends on its zone and its end of the period. */
export function periodBound(text: string): Time {
  const time = pointInTime(text);
  return Number.isNaN(typedTime(text)) ? time : text.replace(" ", "T");
}

export interface LocalPeriodFlags {
  since?: Time;
  until?: Time;
  timeZone: string;
}

export function addLocalPeriod<Target extends Command>(command: Target): Target {
  return command
    .option("--since <time>", "calls from this time: a date, an ISO 8601 time, or an age such as 30d", periodBound)
    .option("--until <time>", "calls up to this time; a date includes its whole day", periodBound)
    .option("--time-zone <zone>", "the zone of those times and of the dates printed, such as Europe/Berlin", "UTC");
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
