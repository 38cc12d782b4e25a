import picomatch from "picomatch";
import { z } from "zod";
import type { SentRequest } from "../core/doubt.js";

const SHAPE = 'must be a host, or a host and a path, such as "auth.example.com/oauth/token", with no scheme or query';

export const harmlessGlobs = z.array(
  z.string(SHAPE).regex(/^(?![a-z]+:\/\/)[^\s/?#@]+(\/[^\s?#]*)?$/i, SHAPE),
  "must be a list of hosts and paths",
);

/** A glob with no port covers every port, and one with no path covers every path. */
export function harmlessMatcher(globs: readonly string[] = []): (request: SentRequest) => boolean {
  const options = { dot: true, nonegate: true, windows: false };
  const tests = globs.map((glob) => {
    const [host = "", ...path] = glob.split("/");
    const isHost = picomatch(host.toLowerCase(), options);
    const isPath = path.length === 0 ? () => true : picomatch(`/${path.join("/")}`, options);
    return (request: SentRequest): boolean =>
      (isHost(request.host) || isHost(request.host.replace(/:\d+$/, ""))) && isPath(request.path);
  });
  return (request) => tests.some((test) => test(request));
}
