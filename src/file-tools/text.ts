/** A text file's content, and the way back to bytes in the same encoding. */
export interface Text {
  text: string;
  encode(text: string): Buffer;
}

const ENCODINGS = [
  { name: "utf-16le", mark: [0xff, 0xfe], encode: (text: string) => Buffer.from(text, "utf16le") },
  { name: "utf-16be", mark: [0xfe, 0xff], encode: (text: string) => Buffer.from(text, "utf16le").swap16() },
  { name: "utf-8", mark: [0xef, 0xbb, 0xbf], encode: (text: string) => Buffer.from(text) },
  { name: "utf-8", mark: [], encode: (text: string) => Buffer.from(text) },
];

/** Undefined for bytes that could not be written back unchanged. */
export function asText(bytes: Buffer): Text | undefined {
  const { name, mark, encode } = ENCODINGS.find((each) => each.mark.every((byte, i) => bytes[i] === byte)) ?? {};
  try {
    const text = new TextDecoder(name, { fatal: true }).decode(bytes);
    if (!mark || !encode || text.includes("\0")) return undefined;
    return { text, encode: (changed) => Buffer.concat([Buffer.from(mark), encode(changed)]) };
  } catch {
    return undefined;
  }
}
