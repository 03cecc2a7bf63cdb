import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { execa } from 'execa';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  decode,
  encode,
  fromPlain,
  Numeral,
  numeralOf,
  parseJson,
  shorten,
  sizeOf,
  toPlain,
  withoutWholeFloats,
} from '../src/index.ts';

const text = fc.oneof(
  fc.string({ unit: fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code)) }),
  fc.constantFrom('0', '1', '42', '\0', '\ud83d', '\u2028', '__proto__'),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(
      fc.constant(null),
      fc.boolean(),
      text,
      fc.double({ noNaN: true, noDefaultInfinity: true }).map((n) => n || 0),
      fc.bigInt({ min: -(10n ** 25n), max: 10n ** 25n }).map((n) => numeralOf(String(n))),
      fc.tuple(fc.integer(), fc.nat(25)).map(([n, exponent]) => numeralOf(`${n}e${exponent}`)),
    ),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.array(fc.tuple(text, tie('value')), { maxLength: 4 }).map((entries) => new Map(entries)),
  ),
}));

const ordered = (one) =>
  one instanceof Map ? { entries: [...one].map(ordered) } : Array.isArray(one) ? one.map(ordered) : one;

test('every value comes back whole, its keys in order, through JSON that Postgres accepts', () => {
  const property = fc.property(value, (original) => {
    const json = encode(original);
    expect(json.isWellFormed() && !json.includes('\0')).toBe(true);
    expect(ordered(decode(json))).toStrictEqual(ordered(original));
    expect(JSON.stringify(JSON.parse(json))).toBe(JSON.stringify(toPlain(original)));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each(['', '{"a":1,}', '[1] 2', '// note\n1', "{'a':1}", '01', '1e999', '"\n"'])(
  '%j is not taken for JSON',
  (json) => {
    expect(() => parseJson(json)).toThrow(/not valid JSON|too large/);
  },
);

test("a text's size is that of its JSON", () => {
  const property = fc.property(fc.oneof(text, fc.string({ unit: 'binary-ascii', maxLength: 3 })), (one) => {
    expect(sizeOf(one)).toBe(Buffer.byteLength(encode(one)));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('text is read exactly where JSON.parse reads it, and otherwise the place of its fault is named', () => {
  const pieces = [...'{}[],:"\\ \n\t\r\v\u00a0-+.e017u/', 'true', 'nul', 'null', '"a"', '\\n', '\\u00e9', '""'];
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...pieces));
  const property = fc.property(fc.json({ maxDepth: 3 }), fc.array(edit, { maxLength: 2 }), (valid, edits) => {
    const json = edits.reduce((whole, [place, cut, piece]) => {
      const at = place % (whole.length + 1);
      return whole.slice(0, at) + piece + whole.slice(at + cut);
    }, valid);
    const outcomeOf = (read) => {
      try {
        return JSON.stringify(read(json));
      } catch (error) {
        return error;
      }
    };
    const [own, builtIn] = [outcomeOf((one) => JSON.parse(encode(parseJson(one)))), outcomeOf(JSON.parse)];
    fc.pre(!/too large/.test(own.message));
    if (builtIn instanceof Error) expect(own.message).toMatch(/^not valid JSON: .* at line \d+, column \d+/s);
    else expect(own).toBe(builtIn);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test('text that is all escapes is read in a heap of a few times its size', async () => {
  const { outputFiles } = await build({
    stdin: {
      contents: `import { parseJson } from './codec.ts';
        process.stdout.write(String(parseJson(JSON.stringify('\\n'.repeat(8e6))).length));`,
      resolveDir: fileURLToPath(new URL('../src/values', import.meta.url)),
    },
    ...{ bundle: true, write: false, platform: 'node', mainFields: ['module', 'main'] },
  });
  const { stdout } = await execa(process.execPath, ['--max-old-space-size=100'], { input: outputFiles[0].text });
  expect(stdout).toBe('8000000');
});

test("an action's result follows JSON, but loses nothing silently", () => {
  const plain = { when: new Date(0), gone: undefined, list: [undefined], set: new Set([1]), map: new Map([[2, 'b']]) };
  expect(encode(fromPlain(plain))).toBe('{"when":"1970-01-01T00:00:00.000Z","list":[null],"set":[1],"map":{"2":"b"}}');
  const cycle = {};
  cycle.self = cycle;
  for (const bad of [Number.NaN, Symbol(), () => {}, [Promise.resolve()], cycle]) {
    expect(() => fromPlain(bad)).toThrow(/finite|cannot be stored|nested/);
  }
});

test('shortening never cuts an emoji in half', () => {
  for (let length = 2; length < 12; length += 1) expect(shorten('a😀😀😀😀😀😀', length).isWellFormed()).toBe(true);
});

test('a numeral stands only for what a double would blur', () => {
  const json = '[2.0,1e+16,-0.0,9007199254740993,2,2.5,1e+21,100000000000000000000]';
  const kept = parseJson(json, { keepsWholeFloats: true });
  expect(kept.map((one) => one instanceof Numeral)).toEqual([true, true, true, true, false, false, false, false]);
  expect(encode(kept)).toBe(json);
  expect(decode(json)).toStrictEqual(kept);
  expect(sizeOf(kept)).toBe(json.length + 1);
  expect(encode(withoutWholeFloats(kept))).toBe(encode(parseJson(json)));
  expect(encode(['2.50e1', '+0012345678901234567891', '5.'].map(numeralOf))).toBe('[25.0,12345678901234567891,5.0]');
});
