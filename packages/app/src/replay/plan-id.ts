import { createHash, type Hash } from 'node:crypto';
import { InputError } from '@stepwell/language';

/** Of a line: a digest of its name, its count, and a digest of its members. */
const [FIELD_BYTES, LINE_BYTES] = [4, 12];
const PREFIX = 'plan-';

const short = (hash: Hash): Buffer => hash.digest().subarray(0, FIELD_BYTES);

/** Sums up what a replay would run, in text that is short enough to pass on and from which growth can be told. */
export class PlanId {
  readonly #lines = new Map<string, { count: number; readonly members: Hash }>();

  add(line: readonly string[], member: string, count = 1): void {
    const name = JSON.stringify(line);
    const known = this.#lines.get(name) ?? { count: 0, members: createHash('sha256') };
    this.#lines.set(name, known);
    known.count += count;
    known.members.update(`${member}\n`);
  }

  toString(): string {
    const lines = Array.from(this.#lines, ([name, { count, members }]) => {
      const counted = Buffer.alloc(FIELD_BYTES);
      counted.writeUInt32BE(count);
      return Buffer.concat([short(createHash('sha256').update(name)), counted, short(members.copy())]);
    });
    return PREFIX + Buffer.concat(lines).toString('base64url');
  }
}

function linesOf(id: string): Map<number, { count: number; members: number }> {
  const bytes = Buffer.from(id.slice(PREFIX.length), 'base64url');
  if (!id.startsWith(PREFIX) || bytes.length % LINE_BYTES !== 0)
    throw new InputError(`"${id}" is not the id of a plan, which a dry run gives`);
  const field = (line: number, at: number): number => bytes.readUInt32BE(line * LINE_BYTES + at * FIELD_BYTES);
  const count = bytes.length / LINE_BYTES;
  return new Map(
    Array.from({ length: count }, (_, at) => [field(at, 0), { count: field(at, 1), members: field(at, 2) }]),
  );
}

/** Whether the plan now has a step that the earlier one lacked, or more items at one, or as many others. */
export function hasGrown(now: string, earlier: string): boolean {
  const before = linesOf(earlier);
  return [...linesOf(now)].some(([name, { count, members }]) => {
    const old = before.get(name);
    return !old || count > old.count || (count === old.count && members !== old.members);
  });
}
