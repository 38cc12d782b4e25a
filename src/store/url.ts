export function isPostgresUrl(location: string): boolean {
  return /^postgres(ql)?:\/\//i.test(location);
}

/** A URL that is safe to show. It need not be well formed, so whatever could be part of a password is hidden. */
export function maskUrl(url: string): string {
  const start = url.indexOf("://") + 3;
  const parameter = /password=/i.exec(url);
  const shown = parameter ? url.slice(0, parameter.index + parameter[0].length) : url;
  const colon = shown.indexOf(":", start);
  const at = url.lastIndexOf("@");
  const rest = parameter ? "***" : "";
  // With the host left out by mistake, the password stands where a port would.
  if (at === -1 && /^[^:/?[]*:(?!\d*([/?]|$))/.test(shown.slice(start))) return `${shown.slice(0, colon)}:***`;
  if (colon === -1 || colon > at) return shown + rest;
  return `${shown.slice(0, colon)}:***${at < shown.length ? shown.slice(at) + rest : ""}`;
}

/** The text, with the password of each PostgreSQL URL in it hidden. */
export function maskUrls(text: string): string {
  return text.replace(/postgres(ql)?:\/\/.*/gi, maskUrl);
}

/** A `Pool` of the `pg` package, from any copy of it. */
export interface PostgresPool {
  connect(): Promise<unknown>;
  readonly totalCount: number;
}

/** A `Client` also has `connect`, but cannot be shared. */
export function isPool(value: unknown): value is PostgresPool {
  const { connect, totalCount } = (value ?? {}) as Partial<PostgresPool>;
  return typeof connect === "function" && typeof totalCount === "number";
}
