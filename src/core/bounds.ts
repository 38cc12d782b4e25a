import type { ArgumentBounds } from "../util/strict-json.js";

const MIB = 1024 * 1024;

/** The stated limits on what one call may cost. The policy's `bounds` sets them. */
export interface Bounds extends ArgumentBounds {
  argsValues: number;
  previewBytes: number;
  expressionSteps: number;
  resultBytes: number;
}

export const DEFAULT_BOUNDS: Bounds = {
  argsBytes: 4 * MIB,
  argsDepth: 64,
  argsValues: 100_000,
  previewBytes: 2 * MIB,
  expressionSteps: 1_000_000,
  resultBytes: MIB,
};
