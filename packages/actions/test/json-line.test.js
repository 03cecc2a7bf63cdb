import { DEFAULT_LIMITS } from '@stepwell/expressions';
import { expect, test } from 'vitest';
import { JsonLine } from '../src/shell/capture.ts';

function outputOf(printed) {
  const output = new JsonLine(DEFAULT_LIMITS);
  output.push(Buffer.from(printed));
  return output.read();
}

test("a line with too many lists and maps is refused only if it is the command's output", () => {
  const dense = `[${'{},'.repeat(1_200_000)}0]`;
  expect(() => outputOf(`${dense}\ndone\n`)).toThrow('1,200,001 lists and maps');
  expect(outputOf(`${dense}\n[1]\n`)).toEqual([1]);
});
