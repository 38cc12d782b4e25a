import { messageOf } from "../../util/errors.js";
import type { ListedServer } from "../config/server-list.js";
import { type ServerSpec, specOf } from "../config/server-spec.js";
import type { McpSettings } from "../settings.js";
import type { Definition } from "../upstream/definitions.js";
import { Upstream } from "../upstream/upstream.js";

export interface Surveyed {
  spec: ServerSpec;
  definitions: Definition[];
}

export interface Survey {
  reached: Surveyed[];
  failed: { name: string; fault: string }[];
}

/** Starts each server once, lists its tools, and ends it. No tool is called. */
export async function survey(
  servers: ListedServer[],
  settings: McpSettings,
  warn: (message: string) => void,
): Promise<Survey> {
  const ignore = (): void => {};
  const inspect = async (server: ListedServer): Promise<Surveyed> => {
    const spec = await specOf(server);
    const upstream = new Upstream(spec, settings, { warn, onLog: ignore, onListed: ignore, onNotification: ignore });
    try {
      await upstream.start();
      // Some servers add tools just after they start.
      await upstream.ready();
      return { spec, definitions: [...upstream.definitions.values()] };
    } finally {
      await upstream.close();
    }
  };
  const found = await Promise.all(
    servers.map((server) => inspect(server).catch((error) => ({ name: server.name, fault: messageOf(error) }))),
  );
  return { reached: found.filter((each) => "spec" in each), failed: found.filter((each) => "fault" in each) };
}
