import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { readRedisUrl } from '@stepwell/engine/redis-url';
import { expect, onTestFinished, test } from 'vitest';
import { loadSettings } from '../src/settings.ts';

function load(url, file = '') {
  const workspace = fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-settings-'));
  onTestFinished(() => fs.rmSync(workspace, { recursive: true }));
  fs.writeFileSync(path.join(workspace, 'stepwell.yaml'), file);
  try {
    return loadSettings({ workspace }, { STEPWELL_DATABASE_URL: 'postgres://db', STEPWELL_REDIS_URL: url }).redisUrl;
  } catch ({ message }) {
    return message;
  }
}

test.each([
  ['redis://cache', 'cache'],
  ['rediss://user:se%2Fcret@cache:6380/2?family=6', 'cache:6380'],
  ['redis://:se@cret@[::1]:7000', '[::1]:7000'],
  ['redis://cache?password=se@cret', 'cache'],
  ['redis+sentinel://:se,c@ret@a,b:5000/jobs', 'a,b:5000'],
])('%s is taken, and shown as %s', (url, label) => {
  expect([load(url), readRedisUrl(url).label]).toEqual([url, label]);
});

test('a URL of Sentinels gives each of its parts', () => {
  const url = 'rediss+sentinel://me:a%2Fb@one,[::1]:5000/my%20jobs/4?sentinel_username=you&sentinel_password=c%26d';
  expect(readRedisUrl(url)).toMatchObject({ kind: 'sentinel', isTls: true });
  expect(readRedisUrl(url).options).toEqual({
    sentinels: [
      { host: 'one', port: 26379 },
      { host: '::1', port: 5000 },
    ],
    ...{ name: 'my jobs', db: 4, username: 'me', password: 'a/b', sentinelUsername: 'you', sentinelPassword: 'c&d' },
  });
});

test.each([
  'http://:secret@cache',
  'redis://:secret%zz@cache',
  'redis://user:123/secret@cache',
  'redis://user:123#secret@cache',
  'redis://user:123?secret@cache',
  'redis+sentinel://:secret@a:1',
  'redis+sentinel://:secret@a,,b/jobs',
  'redis+sentinel://:secret@a:port/jobs',
  'redis+sentinel://:secret@a/jobs/first',
  'redis+sentinel://user:123/secret@a',
  'redis+sentinel://a/jobs?sentinelPassword=secret',
  'redis+sentinel://a/jobs?sentinel_password=a#secret',
])('%s is refused without its password, as a variable and in the file', (url) => {
  for (const message of [load(url), load('', `redisUrl: "${url}"`)]) {
    expect(message).toContain('must be a URL that starts with redis://');
    expect(message).not.toContain('secret');
  }
});
