import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** Loads a dependency at its first use, synchronously, so that programs which never need it start faster. */
export function lazy<Module>(name: string): () => Module {
  let loaded: Module | undefined;
  return () => {
    loaded ??= require(name) as Module;
    return loaded;
  };
}
