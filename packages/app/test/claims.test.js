import { expect, test } from 'vitest';
import { isComplete, judge } from '../src/index.ts';

const company = { nameClaim: 'email', groupsClaim: 'groups', groups: new Map([['staff', [{ role: 'run' }]]]) };
const ann = { sub: '1', email: 'ann@example.com', email_verified: true, groups: ['staff'] };

test('a complete ID token is enough, and UserInfo only fills its gaps', () => {
  const { groups, ...named } = ann;
  expect([isComplete(company, ann), isComplete(company, named)]).toEqual([true, false]);
  const asked = { ...ann, email: 'bob@example.com' };
  expect(judge(company, named, asked)).toEqual({ name: 'user:ann@example.com', groups });
});

test('the word that one address is verified does not count for another', () => {
  const ofToken = { ...ann, email_verified: undefined };
  expect(judge(company, ofToken, { sub: '1', email_verified: true }).refusal).toContain('is verified');
  expect(judge(company, ofToken, { ...ann, email: 'bob@example.com' }).name).toBe('user:bob@example.com');
});

test('only the ASCII letters of an address are folded, and another claim needs no verifying', () => {
  expect(judge(company, { ...ann, email: '\u212aIM@example.com' }).name).toBe('user:\u212aim@example.com');
  expect(judge({ ...company, nameClaim: 'sub' }, { sub: 'AbC', groups: 'staff' })).toEqual({
    name: 'user:AbC',
    groups: ['staff'],
  });
});

test.for([undefined, '', 7, 'a\nb', 'a'.repeat(196)])('%j is no name', (email) => {
  expect(judge(company, { ...ann, email })).toEqual({ name: 'account:1', refusal: expect.stringContaining('"email"') });
});
