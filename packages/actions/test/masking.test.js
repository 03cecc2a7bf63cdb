import { execFileSync } from 'node:child_process';
import { decode, encode, shorten } from '@stepwell/expressions';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Masker } from '../src/secrets/masker.ts';
import { MaskingStream } from '../src/secrets/stream.ts';

const TOKEN = 'plum/otter+44 "é"&😀';
const KEY_FILE = '{\n  "user": "made-up",\n  "private_key": "heron-marble-0193"\n}';
const masker = new Masker([TOKEN, KEY_FILE]);
const base64 = (text) => Buffer.from(text).toString('base64');

function stream(pieces, { isSlow = false, using = masker } = {}) {
  const masking = new MaskingStream(using);
  return pieces.map((piece) => masking.push(piece) + (isSlow ? masking.pause() : '')).join('') + masking.end();
}

describe.each([
  ['a token', TOKEN],
  ['a file of several lines', KEY_FILE],
])('%s is masked', (_, secret) => {
  test.each([
    ['raw', secret],
    ['with CRLF line ends', secret.replaceAll('\n', '\r\n')],
    ['coloured in the middle', `${secret.slice(0, 9)}\x1b[01;31m\x1b[K${secret.slice(9)}`],
    ['in JSON', JSON.stringify(secret).slice(1, -1)],
    [
      'in ASCII-only JSON',
      JSON.stringify(secret)
        .slice(1, -1)
        .replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`),
    ],
    ['in a URL', encodeURIComponent(secret)],
    ['in a form', String(new URLSearchParams({ a: secret })).slice(2)],
    ['in Base64', base64(secret)],
    ['in hex', Buffer.from(secret).toString('hex')],
  ])('%s, wherever the chunks are cut', (_, form) => {
    const text = `before ${form} after p`;
    for (let cut = 0; cut <= text.length; cut += 1)
      expect(stream([text.slice(0, cut), text.slice(cut)])).toBe('before *** after p');
    expect(stream(text.split(''))).toBe('before *** after p');
  });

  test.each(['', 'a', 'ab', 'x'.repeat(50)])('in wrapped Base64, after the prefix %j and before a suffix', (prefix) => {
    const wrapped = execFileSync('base64', { input: `${prefix}${secret}:suffix` }).toString();
    const [before, after, more] = stream([wrapped]).replaceAll('\n', '').split('***');
    // What is left holds at most a byte of the secret on either side.
    expect(before.length).toBeLessThanOrEqual(Math.ceil((prefix.length * 4) / 3));
    expect([after.length <= 14, more]).toEqual([true, undefined]);
  });

  test('where a message has cut it short', () => {
    expect(masker.text(`got "${shorten(secret, 14)}"`)).toBe('got "***…"');
  });
});

test.each([
  [
    'http://me:pass-word-1@hooks.test:80/a/token-of-sixteen-letters?wait=true',
    'POST http://hooks.test/a/token-of-sixteen-letters, pass-word-1, true',
    'POST ***, ***, true',
  ],
  ['{"user":"me","password":"made-up-word"}', 'me made-up-word', 'me ***'],
  ['made$up token', 'TOKEN="made\\$up token" made\\$up\\ token', 'TOKEN="***" ***'],
])('the parts and the shell forms of %s are masked', (secret, text, masked) =>
  expect(new Masker([secret]).text(text)).toBe(masked),
);

test('a line that ends as a secret URL starts is not held back', () => {
  const masking = new MaskingStream(new Masker(['postgres://me:made-up@db/x']));
  expect(masking.push('dumping postgres\n') + masking.pause()).toBe('dumping postgres\n');
});

test('a lone brace, and text that only starts like a secret, are left alone and not held back', () => {
  const masking = new MaskingStream(masker);
  expect(masking.push('{\n') + masking.pause()).toBe('{\n');
  expect(masking.push('a plum\n') + masking.pause()).toBe('a plum\n');
});

test('a secret that is printed a line at a time, slowly, shows no more than its brace', () => {
  expect(stream(KEY_FILE.split(/(?<=\n)/), { isSlow: true })).toBe('{\n  ***\n***');
});

test('any text in any chunks gives what it gives whole, and holds no secret', () => {
  const word = fc.string({ unit: fc.constantFrom('a', 'b', '\n'), minLength: 1, maxLength: 5 });
  const property = fc.property(
    fc.array(
      word.filter((one) => one.trim() !== ''),
      { minLength: 1, maxLength: 2 },
    ),
    fc.array(word),
    (secrets, pieces) => {
      const using = new Masker(secrets);
      const joined = (text) => text.replace(/\*+/g, '*');
      const masked = stream(pieces, { using });
      expect(joined(masked)).toBe(joined(using.text(pieces.join(''))));
      for (const secret of secrets) expect(masked).not.toContain(secret);
    },
  );
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

test('a value is masked in its text, keys and numbers, and stays a value', () => {
  const masked = new Masker(['9173', '"']).value(decode('{"pin 9173":[9173,917,"say \\"hi\\""]}'));
  expect(encode(masked)).toBe('{"pin ***":["***",917,"say ***hi***"]}');
});
