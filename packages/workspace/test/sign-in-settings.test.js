import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { loadSettings } from '../src/index.ts';

const workspace = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-settings-'));
afterAll(() => fs.rmSync(workspace, { recursive: true }));

function load(text, env = {}) {
  fs.writeFileSync(path.join(workspace, 'stepwell.yaml'), text);
  return loadSettings({ workspace }, env).signIn;
}
const PROVIDER = 'issuer: "https://login.example.com/app/", clientId: c';
const withGroups = (groups, more = '') => `signIn: {${PROVIDER}, groups: {${groups}}, ${more}}`;

test('a group has a role, a grant or several, and the environment overrides the file', () => {
  const file = withGroups(
    'a: admin, b: {role: run, workflows: b-*}, /c d: [{role: read}, {role: run, workflows: [x, y]}]',
  );
  expect(load(file, { STEPWELL_SIGN_IN_CLIENT_SECRET: 's', STEPWELL_SIGN_IN_SCOPES: 'email roles' })).toEqual({
    lifetimeMs: 12 * 3_600_000,
    company: {
      issuer: 'https://login.example.com/app/',
      clientId: 'c',
      clientSecret: 's',
      scopes: ['email', 'roles'],
      nameClaim: 'email',
      groupsClaim: 'groups',
      groups: new Map([
        ['a', [{ role: 'admin' }]],
        ['b', [{ role: 'run', workflows: ['b-*'] }]],
        ['/c d', [{ role: 'read' }, { role: 'run', workflows: ['x', 'y'] }]],
      ]),
    },
  });
  expect([...load(file, { STEPWELL_SIGN_IN_GROUPS: '{"z": "read"}' }).company.groups.keys()]).toEqual(['z']);
  expect(load('signIn: {lifetime: 1h}')).toEqual({ lifetimeMs: 3_600_000 });
});

test.for([
  [`signIn: {${PROVIDER}}`, {}, 'also needs "groups"'],
  ['signIn: {groups: {a: read}}', {}, 'also needs "issuer"'],
  ['', { STEPWELL_SIGN_IN_CLIENT_SECRET: 'hush' }, 'also needs "issuer"'],
  [withGroups('a: root'), {}, 'one of read, run, admin'],
  [withGroups('a: {workflows: [x]}'), {}, 'needs "role"'],
  [withGroups('a: {role: run, workflow: [x]}'), {}, 'did you mean "workflows"'],
  [withGroups('a: {role: run, workflows: []}'), {}, 'one glob or more'],
  [withGroups('a: {role: run, workflows: }'), {}, 'one glob or more'],
  [withGroups('a: {role: run, workflows: "[z-a]"}'), {}, 'ranges ascend'],
  [withGroups('a: read', 'lifetime: 12'), {}, 'with its unit'],
  [withGroups('a: read', 'clientSecret: hush'), {}, 'set STEPWELL_SIGN_IN_CLIENT_SECRET'],
  [withGroups('a: read'), { STEPWELL_SIGN_IN_GROUPS: 'a=read' }, 'STEPWELL_SIGN_IN_GROUPS'],
  [withGroups('a: read'), { STEPWELL_SIGN_IN_ISSUER: 'http://127.0.0.1.example.com' }, 'http:// on loopback'],
  [withGroups('a: read'), { STEPWELL_PUBLIC_URL: 'http://stepwell.example.com' }, 'starts with https://'],
])('refuses %s with %j', ([text, env, cause]) => {
  expect(() => load(text, env)).toThrow(cause);
  expect(() => load(text, env)).not.toThrow('hush');
});
