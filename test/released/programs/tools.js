// Tools that list their effects in the file `effects`. They import no Countersign, so any version can run them.
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export function toolsIn(folder) {
  const act = (effect) => appendFileSync(join(folder, "effects"), `${effect}\n`);
  const untilExists = async (file) => {
    while (!existsSync(join(folder, file))) await sleep(10);
  };
  const tool = (name, tier, { after, ...more } = {}) => ({
    name,
    tier,
    input: { type: "object" },
    execute() {
      act(name);
      return after?.();
    },
    ...more,
  });
  return [
    tool("read", 1),
    tool("write", 2),
    tool("book", 2, { undo: () => act("unbook") }),
    tool("pay", 3),
    tool("slow", 2, { after: () => untilExists("finish") }),
    tool("sync", 2, {
      retrySafe: true,
      async after() {
        if (existsSync(join(folder, "reset"))) return;
        await untilExists("reset");
        throw Object.assign(new Error("socket hang up"), { code: "ECONNRESET" });
      },
    }),
  ];
}

export default toolsIn(process.cwd());
