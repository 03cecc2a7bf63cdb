import { checkNoFile, checkNoRows, decode, encode, holdsMask, withoutTags } from '@stepwell/expressions';
import type { ActionContext } from '../../action.ts';
import { invalidArguments, messageOf } from '../../errors.ts';
import { MASK } from '../../secrets/masker.ts';
import { takeTurn } from '../../turns.ts';
import { readLines } from '../store.ts';
import type { WriteArguments } from './arguments.ts';

const GROUP_LENGTH = 64 * 1024;

async function* inGroups(list: Extract<WriteArguments['rows'], unknown[]>): AsyncGenerator<string[]> {
  let [group, length] = [[] as string[], 0];
  for (const row of list) {
    const line = encode(row);
    group.push(line);
    length += line.length;
    if (length < GROUP_LENGTH) continue;
    yield group;
    [group, length] = [[], 0];
    await takeTurn();
  }
  yield group;
}

/** Each row's JSON as it may leave Stepwell, in groups: without a handle, and without the tag of a masked secret. */
export async function* outgoingLines({ rows }: WriteArguments, context: ActionContext): AsyncGenerator<string[]> {
  let count = 0;
  const check = (line: string): string => {
    count += 1;
    if (line.includes('"$')) {
      const row = decode(line);
      try {
        checkNoRows(row, checkNoFile(row, line));
      } catch (error) {
        throw invalidArguments(`row ${count} cannot be written: ${messageOf(error)}`);
      }
    }
    if (!holdsMask(line)) return line;
    const plain = withoutTags(line);
    if (plain !== line) context.secrets.noteOnce(`the rows hold a masked secret, which is written as ${MASK}`);
    return plain;
  };
  for await (const lines of Array.isArray(rows) ? inGroups(rows) : readLines(rows, context)) {
    context.signal.throwIfAborted();
    yield lines.map(check);
  }
}
