import type { JsonObject, Path } from "../util/json.js";
import type { Problem } from "../util/problems.js";
import type { Shape } from "./shape.js";

export type Validated =
  | { value: unknown; problems?: undefined }
  | {
      problems: Problem[];
      /** Every place that a Standard Schema faulted. `problems` holds only the first ones. */
      places?: Path[];
    };

/** A Standard Schema or a JSON Schema, behind one interface. */
export interface Schema {
  json: JsonObject;
  /** False if a Standard Schema could not say what it accepts, so that `json` is only a stand-in. */
  described: boolean;
  /** A Standard Schema can take values that are not JSON. */
  standard: boolean;
  shape: Shape;
  /** Leaves `value` as it is, though the result may share parts with it. */
  validate(value: unknown): Validated | Promise<Validated>;
}
