import { Redis } from 'ioredis';

/** Redis serves nobody else while a script runs. */
const MAX_CALLS = 250;

type Script = (args: unknown[]) => Promise<unknown>;

interface Call {
  readonly args: readonly unknown[];
  resolve(reply: unknown): void;
  reject(error: unknown): void;
}

/** Parts a script into the helper functions that it starts with, if they read no arguments, and the rest. */
function splitHelpers(lua: string): [helpers: string, body: string] {
  const helpers = /^[\s\S]*\nlocal function [\s\S]*?\nend\n/.exec(lua)?.[0] ?? '';
  const code = helpers.replace(/--\[\[[\s\S]*?]]|--.*/g, '');
  return /\b(KEYS|ARGV)\b/.test(code) ? ['', lua] : [helpers, lua.slice(helpers.length)];
}

/** Runs a script once for each call. ARGV has, for each, how many arguments changed and then their places and values. */
const repeated = ([helpers, body]: [string, string], numberOfKeys: number): string => `
${helpers}
local function script(KEYS, ARGV)
${body}
end
local keys, args, replies, at = {}, {}, {}, 1
while at <= #ARGV do
  for _ = 1, tonumber(ARGV[at]) do
    local place = tonumber(ARGV[at + 1])
    if place <= ${numberOfKeys} then keys[place] = ARGV[at + 2] else args[place - ${numberOfKeys}] = ARGV[at + 2] end
    at = at + 2
  end
  at = at + 1
  replies[#replies + 1] = script(keys, args) or false
end
return replies`;

function changesOf(calls: readonly Call[]): unknown[] {
  const changes: unknown[] = [];
  let before: readonly unknown[] | undefined;
  for (const { args } of calls) {
    const countAt = changes.push(0) - 1;
    for (let at = 0; at < args.length; at += 1) if (!before || args[at] !== before[at]) changes.push(at + 1, args[at]);
    changes[countAt] = (changes.length - countAt - 1) / 2;
    before = args;
  }
  return changes;
}

/**
 * Sends the calls of a script that are made together as one command. BullMQ adds and acknowledges each job with some
 * twenty arguments, of which three differ from job to job, and sending them cost more than all else that it does.
 */
export class BatchingRedis extends Redis {
  override defineCommand(name: string, definition: { lua: string; numberOfKeys?: number }): void {
    super.defineCommand(name, definition);
    const { lua, numberOfKeys } = definition;
    if (numberOfKeys === undefined) return;
    super.defineCommand(`${name}:many`, { lua: repeated(splitHelpers(lua), numberOfKeys), numberOfKeys: 0 });
    const [one, many] = [name, `${name}:many`].map((key) => (Reflect.get(this, key) as Script).bind(this)) as [
      Script,
      Script,
    ];

    const send = (calls: readonly Call[]): void => {
      const replies = calls.length > 1 ? many(changesOf(calls)) : Promise.all(calls.map(({ args }) => one([...args])));
      replies.then(
        (all) => {
          for (const [at, call] of calls.entries()) call.resolve((all as unknown[])[at]);
        },
        (error) => {
          for (const call of calls) call.reject(error);
        },
      );
    };
    let open: Call[] = [];
    const script: Script = (args) =>
      new Promise((resolve, reject) => {
        if (open.length === MAX_CALLS || open[0]?.args.length !== args.length) {
          const calls: Call[] = [];
          open = calls;
          process.nextTick(() => {
            if (open === calls) open = [];
            send(calls);
          });
        }
        open.push({ args, resolve, reject });
      });
    Reflect.set(this, name, script);
  }
}
