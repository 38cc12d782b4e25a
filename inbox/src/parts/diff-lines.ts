export interface DiffLine {
  kind: "header" | "hunk" | "same" | "added" | "removed" | "remark";
  text: string;
  /** Its number in the old text if it was removed, and otherwise in the new. */
  number?: number;
  /** It ends in a bare line feed, among lines that end in CRLF. */
  isOddEnding?: boolean;
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

/** Every line of a unified diff. Unlike a patch parser, it neither drops nor refuses a line that does not fit. */
export function readDiff(diff: string): DiffLine[] {
  let [before, beforeEnd, after, afterEnd] = [0, 0, 0, 0];
  return diff
    .replace(/\n$/, "")
    .split("\n")
    .map((line): DiffLine => {
      const hunk = HUNK.exec(line);
      if (hunk) {
        [before, after] = [Number(hunk[1]), Number(hunk[3])];
        [beforeEnd, afterEnd] = [before + Number(hunk[2] ?? 1), after + Number(hunk[4] ?? 1)];
        return { kind: "hunk", text: line, number: after };
      }
      const text = line.slice(1);
      const isInHunk = before < beforeEnd || after < afterEnd;
      if (!isInHunk && /^(--- |\+\+\+ |Index: |={10,}$)/.test(line)) return { kind: "header", text: line };
      if (line.startsWith("+")) return { kind: "added", text, number: isInHunk ? after++ : undefined };
      if (line.startsWith("-")) return { kind: "removed", text, number: isInHunk ? before++ : undefined };
      if (!isInHunk || !/^( |$)/.test(line)) return { kind: "remark", text: line };
      before += 1;
      return { kind: "same", text, number: after++ };
    });
}

/** Where most lines end in CRLF, that is their ending and no hidden character. The lines that differ are marked. */
export function withoutCrlf(lines: DiffLine[]): { lines: DiffLine[]; isCrlf: boolean } {
  const hasEnding = ({ kind }: DiffLine, index: number): boolean =>
    ["same", "added", "removed"].includes(kind) && !lines[index + 1]?.text.startsWith("\\ No newline");
  const ended = lines.filter(hasEnding);
  const isCrlf = ended.length > 0 && 2 * ended.filter(({ text }) => text.endsWith("\r")).length >= ended.length;
  if (!isCrlf) return { lines, isCrlf };
  const trim = (line: DiffLine): DiffLine =>
    line.text.endsWith("\r") ? { ...line, text: line.text.slice(0, -1) } : { ...line, isOddEnding: true };
  return { lines: lines.map((line, index) => (hasEnding(line, index) ? trim(line) : line)), isCrlf };
}
