import fc from 'fast-check';
import { BatchingRedis } from '../packages/engine/src/delivery/batching-redis.ts';
import { servers, test } from './support/fixtures.js';

const ECHO = "if ARGV[1] == 'nil' then return end return {KEYS[1], KEYS[2], #ARGV, unpack(ARGV)}";

test.runIf(servers)(
  'calls that are made together get the replies that each would get alone',
  async ({ own, expect }) => {
    const redis = new BatchingRedis(servers.redisUrl);
    await own({ close: () => redis.disconnect() });
    redis.defineCommand('echo2', { lua: ECHO, numberOfKeys: 2 });
    const argument = fc.constantFrom('a', 'é\r\n', '', 'nil', 0, 7, null, undefined, Buffer.from('bytes'));
    const call = fc.array(argument, { minLength: 3, maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(fc.array(call, { maxLength: 30 }), async (calls) => {
        const alone = [];
        for (const args of calls) alone.push(await redis.echo2(args));
        expect(await Promise.all(calls.map((args) => redis.echo2(args)))).toEqual(alone);
      }),
      { seed: 10, numRuns: 40 },
    );

    const sent = [];
    const sendCommand = redis.sendCommand.bind(redis);
    redis.sendCommand = (command) => sent.push(command) && sendCommand(command);
    const numbers = Array.from({ length: 600 }, (_, n) => String(n));
    const replies = await Promise.all(numbers.map((n) => redis.echo2(['k', 'l', n])));
    expect([replies, sent.length]).toEqual([numbers.map((n) => ['k', 'l', 1, n]), 3]);
  },
);
