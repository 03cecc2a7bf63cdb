// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the shell's own
import fs from 'node:fs';
import path from 'node:path';
import { placeValues, SHELL_ACTION } from '@stepwell/language';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { failure, workbench } from './support.js';

const { workspace: folder, callBare } = workbench();
fs.writeFileSync(path.join(folder, 'bait'), '');
afterEach(() => expect(fs.readdirSync(folder)).toEqual(['bait']));

/** Each § is a value's place. */
function run(template, values, more, context) {
  const { command, integers, faults } = placeValues(template.split(/(§)/).map((part) => (part === '§' ? null : part)));
  expect(faults).toEqual([]);
  const args = { command, values, integers, keepsStdout: true, keepsStderr: true, ...more };
  return callBare(SHELL_ACTION, args, context);
}

/** Runs a command once for each value, in one shell, and gives what each printed. */
async function printed(template, values) {
  const places = template.split('§').length - 1;
  const script = values.map(() => `${template}\nprintf '\\0'\n`).join('');
  const all = values.flatMap((value) => Array(places).fill(value));
  const { stdout, stderr } = await run(script, all, { logMode: 'silent' });
  expect(stderr).toBe('');
  return stdout.split('\0').slice(0, -1);
}

const AWKWARD = [
  "it's",
  'one\ntwo\n\n',
  '*',
  '$(touch marker)',
  '`touch marker`',
  'a[$(touch marker)]',
  '; touch marker #',
  '\\ \\\\ \\n \\',
  `" '' "`,
  '-n',
  '',
  ' \ta  b ',
  'x\nEOF\ntouch marker\nTHE END\nStepwell0vEND\n',
  '& ~ {a,b} $HOME !! %s',
  '東京 😀 \x01\x7f\r',
];

/** A command, and what it prints, with § for the value in both. */
const CONTEXTS = [
  ["printf '<%s>' §", '<§>'],
  ["printf '<%s>' a§b§§", '<a§b§§>'],
  [`printf '<%s>' "a § b"`, '<a § b>'],
  [`printf '<%s>' 'a $x § \\§'`, '<a $x § \\§>'],
  ["printf '<%s>' $'a\\t§\\n\\§'", '<a\t§\n\\§>'],
  [`printf '<%s>' $"§"`, '<§>'],
  [`printf '<%s>' \\§ \\\\§ "\\§" "\\\\§"`, '<§><\\§><\\§><\\§>'],
  [`printf '<%s>' $§ "$§" '$§' \\$§ "\\$§"`, '<$§><$§><$§><$§><$§>'],
  [`x=1; printf '<%s>' $x§ "$x§" "\${x}§"`, '<1§><1§><1§>'],
  ["printf '<%s>' {a,§}z", '<az><§z>'],
  ['x=1; cat <<EOF\n"§" \'§\' $x $§ \\§\n§\nEOF', '"§" \'§\' 1 $§ \\§\n§\n'],
  ["cat <<'EOF'\n$x `y` $(z) \\$ \\\n§ $§ \\§ \\\nEOF", '$x `y` $(z) \\$ \\\n§ $§ \\§ \\\n'],
  ['cat <<"THE END"\n§\nEOF\nTHE END', '§\nEOF\n'],
  ['cat <<-\\EOF\n\t$x\n\t§\n\tEOF', '$x\n§\n'],
  ['cat <<-EOF\n\t§\n\tEOF', '§\n'],
  ["cat <<'A'; cat <<'B'; printf %s §\n$a§\nA\n$b§\nB", '$a§\n$b§\n§'],
  [`printf %s "$(cat <<'EOF'\n($x §)\nEOF\n)"`, '($x §)'],
  ["cat <<EOF\n$(printf '<%s>' § '§')\nEOF", '<§><§>\n'],
  ['cat <<< §', '§\n'],
  [`printf %s "$(printf '<%s>' § "§" '§')"`, '<§><§><§>'],
  ["printf %s \"`printf '<%s>' § '§'`\"", '<§><§>'],
  ["cat <(printf '<%s>' §)", '<§>'],
  [`x=§; a=(§ "§"); printf '<%s>' "$x" "\${a[@]}"`, '<§><§><§>'],
  ['f() { local x=§; printf %s "$x"; }; f', '§'],
  ['X=§ printenv X; env X=§ printenv X; (export X=§; printenv X)', '§\n§\n§\n'],
  [`for x in § '§'; do printf '<%s>' "$x"; done`, '<§><§>'],
  [`printf '<%s>' \${none:-§} "\${none:-§}" "\${none:-"§"}" \${none:-'§'}`, '<§><§><§><§>'],
  [`x=a§; printf '<%s>' "\${x%§}" "\${x/a/§}"`, '<a><§§>'],
  ['x=a§; cat <<EOF\n${none:-§}|${x%§}|${x/a/§}\nEOF', '§|a|§§\n'],
  ['case other in §) printf no;; esac; case § in §) printf yes;; esac', 'yes'],
  ['[[ other == § ]] || [[ § == § && x§ =~ ^x§$ ]] && printf yes', 'yes'],
  ['[ § = "§" ] && printf yes', 'yes'],
  ["# it's §\nprintf a # §\nx=$(\n# §\nprintf b); a=( # §\nc); printf $x$a", 'abc'],
  [`sh -c 'printf %s "$1"' sh §`, '§'],
  ['x=§; eval \'printf %s "$x"\'', '§'],
  ["(IFS=a; set -u; printf '<%s>' §)", '<§>'],
];

test.each(CONTEXTS)('a value arrives as its text in: %s', async (template, expected) => {
  expect(await printed(template, AWKWARD)).toEqual(AWKWARD.map((value) => expected.replaceAll('§', () => value)));
});

test('a quoted here-document may end at the bracket of its substitution', async () => {
  expect((await run(`printf %s "$(cat <<'EOF'\n$x §\nEOF)"`, ["it's"])).stdout).toBe("$x it's");
});

test('a value of 1 MiB arrives whole', async () => {
  const value = `${'it\'s $(é)*\\\n\t" '.repeat(65_536)}\n`;
  const [text] = await printed(`printf %s § "§" '§'; cat <<EOF; cat <<'EOF'\n§\nEOF\n§\nEOF`, [value]);
  expect(text === `${value.repeat(3)}${value}\n${value}\n`).toBe(true);
});

test('any text arrives in any mix of quotes', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'\'"`$\\(){}[]*?!#&;|<>~ \t\n-=aé😀\x01'), maxLength: 12 });
  const pieces = [
    ['§', '§'],
    ['\\§', '§'],
    ['$§', '$§'],
    ['"\\"§\\\\"', '"§\\'],
    ["'\"$§\\'", '"$§\\'],
    ["$'\\'§\\\\'", "'§\\"],
    ['"$(printf %s §.)"', '§.'],
    ['${none:-§}', '§'],
    ['\\ ', ' '],
    ['x', 'x'],
  ];
  const word = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(word, fc.array(text, { minLength: 1, maxLength: 4 }), async (chosen, values) => {
    const [template, expected] = [0, 1].map((side) => chosen.map((piece) => piece[side]).join(''));
    const wanted = values.map((value) => `<${expected.replaceAll('§', () => value)}>`);
    expect(await printed(`printf '<%s>' ${template}`, values)).toEqual(wanted);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  ['echo $(( § + 1 )) "$((§))" $[§]', '3 2 2'],
  ['(( § == 2 )) && echo yes', 'yes'],
  ['for ((i = 0; i < §; i++)); do echo $i; done', '0\n1'],
  [`let x=§+1 'y = § * 2'; echo $x $y`, '3 4'],
  ['[[ § -eq 2 && 3 -gt "§" ]] && echo yes', 'yes'],
  ['a=(x y z); a[§]=w; b=([§]=v); echo ${a[§]} ${b[2]} $((a[§]))', 'w v 0'],
  ['s=abcdef; echo ${s:§:§} "${s: -§}"', 'cd ef'],
  ['declare -i x=§ y; y=§+1; echo $x $y', '2 3'],
  ['n=§; m="$n"; echo $((m + 1))', '3'],
  [': ${n:=§}; declare "m=§"; echo $((n + m))', '4'],
  ['for n in §; do [[ $n -eq 2 ]] && echo yes; done', 'yes'],
  ['cat <<EOF\n$((§ + 1))\nEOF', '3'],
  ['{ echo yes >&§; } 2>&1', 'yes'],
])('arithmetic takes only an integer in: %s', async (template, expected) => {
  expect(await printed(template, ['2', ' 2\n'])).toEqual([`${expected}\n`, `${expected}\n`]);
  const places = Array.from(template.matchAll('§'), (_, index) => index);
  for (const place of places) {
    const values = places.map((index) => (index === place ? 'a[$(touch marker)]' : '2'));
    const { code, message } = await failure(run(template, values));
    expect([code, message]).toEqual(['invalid_arguments', expect.stringContaining(`value ${place + 1} `)]);
  }
});

test('an integer is plain and decimal', async () => {
  for (const value of ['', 'x', '1+1', '1 2', '1.5', '0x10', '010', '9223372036854775808'])
    expect((await failure(run('echo $((§))', [value]))).message).toContain(`but is "${value}"`);
  expect(await printed('echo $((§))', ['-7', '0', '9223372036854775807'])).toEqual([
    '-7\n',
    '0\n',
    '9223372036854775807\n',
  ]);
});

test('text beside arithmetic stays text', async () => {
  const template = 'k=§; declare -A m; m[$k]=1; echo $(( ${#k} + $(wc -c <<< §) )) "${!m[@]}"';
  expect(await printed(template, ['a b'])).toEqual(['7 a b\n']);
});

test('a NUL is refused', async () => {
  expect((await failure(run('echo § §', ['a', 'b\0']))).message).toBe(
    'value 2 of the command holds a NUL, which the shell cannot',
  );
});

test('children inherit neither the values nor their file, and stdin stays empty', async () => {
  const { stdout } = await run('set -a; : §; env; cat; [ ! -e /dev/fd/4 ]', ['private words']);
  expect(stdout).toContain('STEPWELL_RUN_ID=run-1');
  expect(stdout).not.toContain('private words');
});

test('the values have no file that could be left behind', async ({ onTestFinished }) => {
  vi.stubEnv('TMPDIR', folder);
  onTestFinished(() => vi.unstubAllEnvs());
  expect((await run('echo § *', ['a'])).stdout).toBe('a bait\n');
});

test("bash's line numbers are those of the command", async () => {
  const { stdout } = await run("echo $LINENO\n: § <<'EOF'\n§\nEOF\necho $LINENO", ['a\nb', 'c\nd']);
  expect(stdout).toBe('1\n5\n');
});

test('stderr keeps its last 2,000 characters, whole', async () => {
  const { fallback } = await failure(
    run('printf %s § >&2; exit 3', [`${'😀'.repeat(3000)}!`], { raiseForStatus: false }),
  );
  expect(fallback).toEqual({ stdout: '', stderr: `${'😀'.repeat(1999)}!`, exitCode: 3 });
});

test('a secret across the cut of stderr leaves nothing', async () => {
  const secret = 'correct-horse-battery-staple';
  const { stderr } = await run('printf %s § § >&2', [secret, '.'.repeat(1990)], {}, { secret });
  expect(stderr).toBe(`***${'.'.repeat(1990)}`);
});
