import type { OpenAI } from "openai";
import { type Connection, sdkLoadError } from "./provider.js";

export async function openaiClient({ baseUrl, apiKey }: Connection): Promise<OpenAI> {
  const { OpenAI } = await importSdk();
  const isBare = baseUrl !== undefined && new URL(baseUrl).pathname === "/";
  return new OpenAI({ apiKey, baseURL: baseUrl, maxRetries: 0, fetch: isBare ? fetchFindingV1() : undefined });
}

/** Most compatible servers answer under `/v1`, and a few at their root. A bare host is tried both ways. */
function fetchFindingV1(): typeof fetch {
  let isUnderV1 = false;
  return async (url, init) => {
    if (!isUnderV1) {
      const atRoot = await fetch(url, init);
      if (atRoot.status !== 404) return atRoot;
      await atRoot.body?.cancel();
    }
    const { origin, pathname, search } = new URL(String(url));
    const response = await fetch(`${origin}/v1${pathname}${search}`, init);
    isUnderV1 = response.status !== 404;
    return response;
  };
}

async function importSdk() {
  try {
    return await import("openai");
  } catch (error) {
    throw sdkLoadError("openai", error);
  }
}
