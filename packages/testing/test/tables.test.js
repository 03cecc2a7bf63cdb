import { expect, test } from 'vitest';
import { run } from './support.js';

test('tables in memory need no mock, and one for a path is read with the arguments of its step', async () => {
  const { faults, problems } = await run(
    `
steps:
  read: {call: rows.read, args: {from: in/a.csv, columns: {n: integer}}, result: rows}
  pack: {call: rows.write, args: {rows: "\${rows}", name: a.jsonl}, result: file}
  again: {call: rows.read, args: {from: "\${file}"}, result: same}
  save: {call: rows.write, args: {rows: "\${same}", to: out/a.csv}, result: saved}
  text: {call: file.text, args: {file: "\${file}"}, result: json}
  done: {return: ["\${json}", "\${saved.path}", "\${saved.size}", "\${saved.rowCount}"]}`,
    `
- {name: file, mocks: [{step: read, result: {$file: sample}}, {step: save}], expect: {output: ["{\\"n\\":7}\\n", out/a.csv, 4, 1]}}
- {name: list, mocks: [{step: read, result: [{n: 10}]}, {step: save}], expect: {output: ["{\\"n\\":10}\\n", out/a.csv, 5, 1]}}
- {name: unread, mocks: [{step: save}]}
- {name: unwritten, mocks: [{step: read, result: []}]}`,
    { sample: 'n\n007\n' },
  );
  expect({ faults, problems }).toEqual({
    faults: '',
    problems: {
      unread: expect.stringMatching(/rows.read.*mock/),
      unwritten: expect.stringMatching(/rows.write.*mock/),
    },
  });
});
