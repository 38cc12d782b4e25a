const CAPACITY = 1000;

/** Keeps what `make` gives for the first thousand keys. A model can supply keys without end. */
export function remembering<Made>(make: (key: string) => Made): (key: string) => Made {
  const kept = new Map<string, Made>();
  return (key) => {
    const made = kept.get(key) ?? make(key);
    if (kept.size < CAPACITY) kept.set(key, made);
    return made;
  };
}
