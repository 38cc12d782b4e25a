type Listener = (value: unknown) => void;

/** By the options that AI SDK gave to one call. */
const listeners = new WeakMap<object, Listener>();

/** Takes each value that the tool yields, for as long as its own call is waiting. */
export function progressListener(native: object): Listener {
  return (value) => listeners.get(native)?.(value);
}

/** An `execute` that yields the tool's values as they come, and ends as `send` does. */
export function streamed<Native extends object>(
  send: (input: unknown, native: Native) => Promise<unknown>,
): (input: unknown, native: Native) => AsyncGenerator<unknown> {
  return async function* (input, options) {
    const native = { ...options };
    const { readable, writable } = new TransformStream();
    const writer = writable.getWriter();
    // A reader that leaves early cancels the stream. The action still runs to its end.
    const ignore = (): void => {};
    listeners.set(native, (value) => void writer.write(value).catch(ignore));
    const ending = send(input, native);
    void ending.catch(ignore).then(() => {
      listeners.delete(native);
      return writer.close().catch(ignore);
    });
    let last: unknown;
    for await (last of readable) yield last;
    const result = await ending;
    if (result !== last) yield result;
  };
}
