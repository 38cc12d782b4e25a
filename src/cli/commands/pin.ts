import type { Command } from "commander";
import type { PinChange } from "../../mcp/setup/repin.js";
import { CountersignError } from "../../util/errors.js";
import { readText } from "../../util/files/encoding.js";
import { count } from "../../util/text.js";
import { type Context, policyOf, withContext } from "../context.js";
import { abandonWritesOnSignal, EXIT } from "../exit.js";
import { note, print, printJson } from "../output/print.js";

export function addPin(program: Command): void {
  program
    .command("pin [names...]")
    .description("accept the present definitions of MCP tools: all, or those of the named tools or servers")
    .option("--check", "only show what differs from the pins, and exit 1 if anything does")
    .hook("preAction", abandonWritesOnSignal)
    .action(withContext(pin));
}

async function pin(context: Context, names: string[], { check }: { check?: boolean }): Promise<void> {
  const { comparePins, withPins } = await import("../../mcp/setup/repin.js");
  const { replaceFile } = await import("../../mcp/setup/files.js");
  const loaded = await policyOf(context);
  const { file, policy } = loaded;
  if (file === undefined || !policy.data.mcpServers) {
    throw new CountersignError(
      "invalid_usage",
      "There is no policy with mcpServers. Write one with: countersign init --from FILE",
    );
  }
  const { changes, pins, failed } = await comparePins(loaded, names, note);
  const pinned = !check && changes.length > 0;
  if (pinned) await replaceFile(file, withPins(await readText(file, Infinity, "invalid_policy"), policy, pins));

  for (const { fault } of failed) note(fault);
  if (failed.length > 0 || (check && changes.length > 0)) process.exitCode = EXIT.failed;
  if (context.json) return printJson({ file, pinned, changes, failed });
  const total = count(changes.length, "change");
  const ending = pinned ? `Pinned ${total} in ${file}.` : `${total} to pin. To accept, run: countersign pin`;
  const none =
    failed.length > 0 ? "No tool that could be listed differs from its pin." : "No tool differs from its pin.";
  await print(changes.length === 0 ? none : [...changes.flatMap(describe), ending]);
}

function describe({ server, tool, change, definition, uncheckedPaths = [] }: PinChange): string[] {
  const { title, description, annotations, inputSchema, outputSchema } = definition ?? {};
  const parts = Object.entries({ title, description, annotations, input: inputSchema, output: outputSchema });
  return [
    `${change}: ${tool}, from ${server}`,
    ...parts.flatMap(([label, value]) => (value === undefined ? [] : `  ${label}: ${JSON.stringify(value)}`)),
    ...(uncheckedPaths.length > 0 ? [`  Not under paths in the policy: ${uncheckedPaths.join(", ")}`] : []),
  ];
}
