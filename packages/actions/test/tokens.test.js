import { expect, test, vi } from 'vitest';
import { Secrets } from '../src/secrets/secrets.ts';
import { Tokens } from '../src/secrets/tokens.ts';
import { Vault } from '../src/secrets/vault.ts';

test('a token is renewed before it expires, and the old one stays masked', async ({ onTestFinished }) => {
  onTestFinished(() => vi.useRealTimers().unstubAllEnvs());
  vi.useFakeTimers({ toFake: ['Date'] }).stubEnv('CLIENT_SECRET', 'otter-pebble');
  let issued = 0;
  const send = async () =>
    new Map()
      .set('status', 200)
      .set('body', JSON.stringify({ access_token: `kestrel-${++issued}`, expires_in: '600' }));
  const vault = new Vault(new Tokens(send));
  const oauth2 = { tokenUrl: 'https://localhost/token', clientId: 'app', clientSecret: 'CLIENT_SECRET' };
  const attempt = () => new Secrets({ secrets: [{ name: 'TOKEN', oauth2 }] }, vault);
  const tokenAfter = async (seconds) => {
    vi.advanceTimersByTime(seconds * 1000);
    const secrets = attempt();
    await secrets.fetchTokens(() => true);
    return secrets.read('TOKEN');
  };

  expect(await tokenAfter(0)).toBe('kestrel-1');
  expect(await tokenAfter(500)).toBe('kestrel-1');
  expect(await tokenAfter(50)).toBe('kestrel-2');
  expect(attempt().masker.text('kestrel-1 kestrel-2 otter-pebble')).toBe('*** *** ***');
});
