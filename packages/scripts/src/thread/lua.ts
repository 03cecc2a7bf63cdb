import { isLongNumber, parseExact } from '@stepwell/sdk/json';
import { LuaFactory } from 'wasmoon';
import { findFile, readSource } from './find.ts';
import type { Line } from './line.ts';
import { PRELUDE } from './lua-prelude.ts';
import type { Answer } from './protocol.ts';

const factory = new LuaFactory();

const escapeByte = (mark: string): string => `\\u{${mark.charCodeAt(0).toString(16)}}`;

/** A JSON value as a Lua constant. `A` marks an array, `N` is a null within one, and `X` a number that Lua has no type for. */
function toLua(value: unknown): string {
  if (value === null || value === undefined) return 'nil';
  if (typeof value === 'string') return `"${value.toWellFormed().replace(/[\p{Cc}"\\]/gu, escapeByte)}"`;
  // Lua reads the least integer as a float, because its size is too large without its sign.
  if (isLongNumber(value))
    return typeof value === 'bigint' && value > -(2n ** 63n) && value < 2n ** 63n ? `${value}` : `X"${value}"`;
  if (Array.isArray(value)) return `A{${value.map((one) => (one === null ? 'N' : toLua(one))).join()}}`;
  if (typeof value !== 'object') return String(value);
  const fields = Object.entries(value).map(([key, one]) => `[${toLua(key)}]=${toLua(one)}`);
  return `{${fields.join()}}`;
}

/** Only text without NUL crosses, which wasmoon passes whole: JSON from Lua, and constants to it. */
export async function runLua(line: Line): Promise<Answer> {
  const { root, path, source, libraries, inputJson, triggerJson, calls, memoryBytes } = line.job;
  const requests: Record<string, (argsJson: string, name: string) => unknown> = {
    job: () => ({ path, source, calls, input: parseExact(inputJson), trigger: parseExact(triggerJson) }),
    print: (argsJson) => line.log('info', JSON.parse(argsJson)),
    call(argsJson, name) {
      const { json = 'null', failure } = line.call(name, argsJson);
      return { value: parseExact(json), failure };
    },
    find(_, name) {
      const base = name.replace(/\.lua$/, '').replaceAll('.', '/');
      const file = findFile(root, libraries, [`${base}.lua`, `${base}/init.lua`]);
      return file ? { file, source: readSource(root, file) } : { missing: `no ${base}.lua in ${libraries.join(', ')}` };
    },
  };
  const lua = await factory.createEngine({ traceAllocations: true, enableProxy: false });
  lua.global.setMemoryMax(memoryBytes);
  lua.global.set('host', (kind: string, argsJson: string, name: string) => toLua(requests[kind]?.(argsJson, name)));
  lua.global.loadString(PRELUDE, '=stepwell');
  const answer: Answer = JSON.parse(lua.global.runSync()[0]);
  lua.global.close();
  // WebAssembly's memory never shrinks.
  line.isSpent ||= (await factory.getLuaModule()).module.HEAPU8.length > memoryBytes / 8;
  return answer;
}
