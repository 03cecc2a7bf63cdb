import { expect, test } from 'vitest';
import { run } from './support.js';

test('a person decides by name or by group, and a token by neither', async () => {
  const { problems, count } = await run(
    `steps:
  ask: {call: human.approve, args: {approvers: ["group:finance", "user:ann@example.com"]}, result: got}
  done: {return: "\${got.by}"}`,
    `
- {name: anyone, approvals: [{}], expect: {output: "user:tester"}}
- {name: named, approvals: [{by: "user:ann@example.com"}], expect: {output: "user:ann@example.com"}}
- {name: member, approvals: [{by: "user:bob", groups: [finance]}], expect: {output: "user:bob"}}
- {name: outsider, approvals: [{groups: [sales]}]}
- {name: token, approvals: [{by: ann@example.com, groups: [finance]}]}
- {name: group, approvals: [{by: "group:finance"}]}`,
  );
  const refused = expect.stringContaining('may not decide');
  expect([count, problems]).toEqual([6, { outsider: refused, token: refused, group: refused }]);
});
