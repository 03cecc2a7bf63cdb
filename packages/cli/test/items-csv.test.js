import { expect, test, vi } from 'vitest';
import { printItemsCsv } from '../src/output/items-csv.ts';
import { print, say } from '../src/output/terminal.ts';

vi.mock('../src/output/terminal.ts', () => ({ print: vi.fn(), say: vi.fn(), printable: (text) => text }));

test("items come with all their elements' columns, and no cell is a formula", async () => {
  const item = (name, elementJson) => ({ name, state: 'dead', stage: 'save', error: { message: '=bad' }, elementJson });
  await printItemsCsv([
    item('a', '{"state":"TX","2":12345678901234567890}'),
    item('b', '{"late":"@x\\n\u2028y"}'),
    item('c', '-5'),
    item('d', null),
  ]);
  expect(print.mock.calls.join('')).toBe(`\ufeffitem,_state,stage,error,state,2,late,value
a,dead,save,'=bad,TX,12345678901234567890,,
b,dead,save,'=bad,,,"'@x\n\u2028y",
c,dead,save,'=bad,,,,-5
d,dead,save,'=bad,,,,
`);
  expect(say).toHaveBeenCalledWith(expect.stringMatching(/1 of these items is not kept/));
});
