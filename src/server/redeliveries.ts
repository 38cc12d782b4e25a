import { MINUTE } from "../util/duration.js";

const KEPT_MS = 5 * MINUTE;
const MOST_CHARACTERS = 16 * 1024 * 1024;
const CHARACTERS_OF_UPKEEP = 200;

/** This node's latest answers, so that a proposal which is sent again gets the answer that was lost. */
export class Redeliveries {
  readonly #underWay = new Map<string, Promise<string>>();
  /** Oldest first. */
  readonly #answered = new Map<string, { text: string; at: number }>();
  #characters = 0;

  /** A job that fails is forgotten, so the next delivery tries afresh. */
  async answer(key: string, job: () => Promise<string>): Promise<string> {
    const earlier = this.#answered.get(key)?.text ?? this.#underWay.get(key);
    if (earlier !== undefined) return earlier;
    const answering = job();
    this.#underWay.set(key, answering);
    try {
      const text = await answering;
      this.#keep(key, text);
      return text;
    } finally {
      this.#underWay.delete(key);
    }
  }

  #keep(key: string, text: string): void {
    const now = performance.now();
    this.#answered.set(key, { text, at: now });
    this.#characters += text.length + CHARACTERS_OF_UPKEEP;
    for (const [oldest, answer] of this.#answered) {
      if (this.#characters <= MOST_CHARACTERS && now - answer.at < KEPT_MS) return;
      this.#answered.delete(oldest);
      this.#characters -= answer.text.length + CHARACTERS_OF_UPKEEP;
    }
  }
}
