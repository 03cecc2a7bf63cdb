// JSON Lines and a JSON array are only cut into rows here. The codec parses each row, so digits and the order of keys are kept.
import { parseJson, ValueError } from '@stepwell/expressions';
import { badTable, type Found, type Source } from './source.ts';
import { checkEmptyLines, checkRowLength, readText } from './text.ts';

/** `at` is the line that the JSON starts on. */
function parseRow(source: Source, json: string, at: number, hint = ''): Found {
  try {
    return { at, value: parseJson(json, { refusesRepeatedKeys: true }) };
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    const fault = error.message.replace(/ at line (\d+), column \d+/, (_, line) => ` on line ${at + Number(line) - 1}`);
    throw badTable(source, `${fault === error.message ? `line ${at}: ` : ''}${fault}${hint}`);
  }
}

export async function* readJsonLines(source: Source): AsyncGenerator<Found[]> {
  const arrayHint = '; if the file is one JSON array, set "format" to json';
  let [pending, at, count, isOneArray] = ['', 0, 0, false];
  const parse = (lines: readonly string[]): Found[] => {
    const rows: Found[] = [];
    for (const line of lines) {
      at += 1;
      if (line.trim() === '') continue;
      const mayBeArray = count++ === 0 && line.trimStart().startsWith('[');
      rows.push(parseRow(source, line, at, mayBeArray ? arrayHint : ''));
      isOneArray = mayBeArray && /^\s*\[\s*\{/.test(line);
    }
    checkEmptyLines(source, at - count);
    return rows;
  };
  let isAfterCr = false;
  for await (const text of readText(source)) {
    const lines = text.includes('\r') ? text.split(/\r{0,2}\n|\r/) : text.split('\n');
    // A CRLF may lie across two pieces.
    if (isAfterCr && text.startsWith('\n')) lines.shift();
    isAfterCr = text.endsWith('\r');
    lines[0] = pending + lines[0];
    pending = lines.pop() as string;
    yield parse(lines);
    checkRowLength(source, pending.length, at + 1, count === 0 ? arrayHint : '');
  }
  yield parse([pending]);
  if (isOneArray && !source.args.format)
    throw badTable(source, `its only line is a list${arrayHint}, or to jsonl if that list is one row`);
}

export async function* readJsonArray(source: Source): AsyncGenerator<Found[]> {
  let [pending, line, startLine, depth] = ['', 1, 1, 0];
  let [isInText, isEscaped, hasRows, hasEnded] = [false, false, false, false];
  for await (const text of readText(source)) {
    const rows: Found[] = [];
    let start = 0;
    for (let index = 0; index < text.length; index += 1) {
      const char = text[index] as string;
      if (char === '\n') line += 1;
      if (isInText) {
        isInText = isEscaped || char !== '"';
        isEscaped = !isEscaped && char === '\\';
      } else if (depth === 0) {
        if (char.trim() === '') continue;
        if (hasEnded || char !== '[') {
          const fault = hasEnded ? 'goes on after the end of the array' : 'does not start a JSON array';
          throw badTable(source, `line ${line} ${fault}; if each line is one row, set "format" to jsonl`);
        }
        [depth, start, startLine] = [1, index + 1, line];
      } else if (depth === 1 && (char === ',' || char === ']')) {
        const json = pending + text.slice(start, index);
        if (json.trim() !== '')
          rows.push(
            parseRow(source, json.trimStart(), startLine + (/^\s*/.exec(json)?.[0].split('\n').length ?? 1) - 1),
          );
        else if (hasRows || char === ',')
          throw badTable(source, `not valid JSON: a comma too many on line ${startLine}`);
        [pending, start, startLine, hasRows] = ['', index + 1, line, true];
        if (char === ']') [depth, hasEnded] = [0, true];
      } else if (char === '"') isInText = true;
      else if (char === '[' || char === '{') depth += 1;
      else if (depth > 1 && (char === ']' || char === '}')) depth -= 1;
    }
    if (depth > 0) pending += text.slice(start);
    checkRowLength(source, pending.length, startLine);
    checkEmptyLines(source, depth === 0 && !hasEnded ? line : 0);
    yield rows;
  }
  if (!hasEnded) throw badTable(source, `it ends on line ${line} without a whole JSON array`);
}
