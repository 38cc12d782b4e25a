import { isWrite } from "../core/action.js";
import type { Bounds } from "../core/bounds.js";
import { compileSchema, type Schema } from "../schema/compile.js";
import { withoutDefaults } from "../schema/rewrite.js";
import { secretFieldsOf } from "../schema/secret-fields.js";
import type { Shape } from "../schema/shape.js";
import { messageOf } from "../util/errors.js";
import type { Json, JsonObject } from "../util/json.js";
import { nearest } from "../util/text.js";
import type { Confinement } from "./arguments/confine.js";
import type { Reader } from "./arguments/read.js";
import type { AnyTool } from "./define.js";
import { GUESSED_PLACES, type Hints, type ResolvedSettings } from "./settings.js";

type Compiled = { reader: Reader; output: Schema | undefined; fault?: undefined } | { fault: string };

/** A `key` from the policy. It throws if its expression cannot be evaluated. */
export type PolicyKey = (args: JsonObject) => Json;

const DEEPEST_SUGGESTION = 4;

/** A tool with the policy's settings applied. Its schemas compile at first use. */
export class GatedTool {
  readonly definition: AnyTool;
  readonly settings: ResolvedSettings;
  readonly confinement: Confinement;
  readonly bounds: Bounds;
  /** It replaces the tool's own `key`. */
  readonly policyKey: PolicyKey | undefined;
  readonly #warn: (message: string) => void;
  #compiled: Compiled | undefined;
  #relayReader: Reader | undefined;

  constructor(
    definition: AnyTool,
    settings: ResolvedSettings,
    bounds: Bounds,
    warn: (message: string) => void,
    confinement: Confinement,
    policyKey?: PolicyKey,
  ) {
    this.policyKey = policyKey;
    this.confinement = confinement;
    this.definition = definition;
    // A schema is read only when it is needed, so that a gate with many tools opens quickly.
    this.settings = Object.defineProperty({ ...settings }, "sensitive", {
      get(): string[] | undefined {
        const marked = secretFieldsOf(definition.input);
        return marked.length === 0 ? settings.sensitive : [...new Set([...(settings.sensitive ?? []), ...marked])];
      },
    });
    this.bounds = bounds;
    this.#warn = warn;
  }

  get name(): string {
    return this.definition.name;
  }

  /** A schema that cannot compile, or that rules out a name in its settings, disables this tool alone, with one warning. */
  compile(): Compiled {
    this.#compiled ??= this.#compile();
    return this.#compiled;
  }

  /** How one tenant's arguments are read, or why they cannot be. */
  readerFor(tenant: string): Reader | { fault: string } {
    const compiled = this.compile();
    const { paths, tier, arePathsGuessed } = this.settings;
    if (compiled.fault !== undefined) return compiled;
    const reader = this.definition.isRelay ? this.#withoutDefaults(compiled.reader) : compiled.reader;
    if (!paths) return reader;
    const { actsOnLinks, hints } = this.definition;
    const places = arePathsGuessed ? (hints as Hints)[GUESSED_PLACES] : undefined;
    const roots = places?.roots() ?? this.confinement.roots;
    const changesFolders = isWrite(tier) && !places?.hasWorkingFolder;
    return {
      ...reader,
      pathRules: { ...this.confinement, roots, paths, tenant, isWrite: changesFolders, actsOnLinks },
    };
  }

  /** Only a server knows what an absent argument means. In an update, it often means "leave this as it is". */
  #withoutDefaults(reader: Reader): Reader {
    this.#relayReader ??= { ...reader, schema: compileSchema(withoutDefaults(reader.schema.json), "input") };
    return this.#relayReader;
  }

  /** A misspelt name would leave a secret unmasked, or a path unchecked, without a sign. */
  #strayName({ shape, standard }: Schema): string | undefined {
    const { ownNames, extraArgs } = this.settings;
    const mayHold = (each: Shape, name: string): boolean => each.mayHold(name, extraArgs === "reject");
    for (const [setting, names] of Object.entries(ownNames)) {
      for (const name of names) {
        if (mayHold(shape, name)) continue;
        // A transform may give fields that the input lacks.
        const output = standard ? compileSchema(this.definition.input, "output") : undefined;
        if (output?.described && mayHold(output.shape, name)) continue;
        const field = nearest(name, shape.fields(Math.min(name.split(".").length + 1, DEEPEST_SUGGESTION)));
        const hint = field === undefined ? "" : ` The nearest field is "${field}".`;
        return `its "${setting}" setting names "${name}", which its schema rules out.${hint} Correct the name, or remove it`;
      }
    }
    return undefined;
  }

  #disable(why: string): Compiled {
    const fault = `The tool "${this.name}" is disabled, because ${why}.`;
    this.#warn(fault);
    return { fault };
  }

  #compile(): Compiled {
    const { name, input, output } = this.definition;
    const { coerce, extraArgs } = this.settings;
    try {
      const schema = compileSchema(input, "input");
      if (!schema.shape.admits({})) throw new Error("the input must be an object, with a key for each field");
      const stray = this.#strayName(schema);
      if (stray) return this.#disable(stray);
      if (!schema.described) {
        this.#warn(
          `The input schema of "${name}" cannot describe itself as JSON Schema. It still validates, but the tool is ` +
            "declared with no fields, and its arguments get no repairs and no check for undeclared keys.",
        );
      }
      return {
        reader: { schema, coerce, extraArgs, bounds: this.bounds },
        output: output && compileSchema(output, "output"),
      };
    } catch (error) {
      return this.#disable(`its schema cannot compile: ${messageOf(error)}`);
    }
  }
}
