// A list or a map takes some 200 bytes of memory, and as little as 3 of JSON. A limit on bytes alone therefore bounds nothing
// useful, so their number is bounded too: by a count that fits the largest fan-out, or else in proportion to the JSON.
import { ValueError } from '../errors.ts';
import { formatCount } from '../limits.ts';

const ALWAYS_ALLOWED = 1_200_000;
const BYTES_FOR_EACH = 16;

const [QUOTE, BACKSLASH, BRACKET, BRACE] = Array.from('"\\[{', (char) => char.charCodeAt(0));

/** A value has more lists and maps than its size allows. */
export class TooManyContainers extends ValueError {
  constructor(count: number, allowed: number) {
    super(
      `the value has ${formatCount(count)} lists and maps, over the limit of ${formatCount(allowed)} for its size; split it, or pass it as a file`,
      'limit',
    );
  }
}

/** `measure` gives the value's bytes as JSON, and is called only where they matter. */
export function checkContainerCount(count: number, measure: () => number): void {
  if (count <= ALWAYS_ALLOWED) return;
  const allowed = Math.max(ALWAYS_ALLOWED, Math.floor(measure() / BYTES_FOR_EACH));
  if (count > allowed) throw new TooManyContainers(count, allowed);
}

/** Refuses JSON with too many lists and maps, before any of them is made. */
export function checkContainers(json: string): void {
  if (json.length <= ALWAYS_ALLOWED) return;
  let count = 0;
  let isInText = false;
  for (let at = 0; at < json.length; at += 1) {
    const char = json.charCodeAt(at);
    if (char === QUOTE) isInText = !isInText;
    else if (isInText) at += char === BACKSLASH ? 1 : 0;
    else if (char === BRACKET || char === BRACE) count += 1;
  }
  checkContainerCount(count, () => Buffer.byteLength(json));
}
