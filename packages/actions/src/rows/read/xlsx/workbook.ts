import path from 'node:path';
import { builtInPattern, type NumberReader, numberReader } from './numbers.ts';
import type { Attributes, Parts } from './parts.ts';

export interface Sheet {
  readonly name: string;
  readonly part: string;
  readonly isHidden: boolean;
}

/** What the cells of all sheets refer to. */
export interface Workbook {
  readonly parts: Parts;
  readonly sheets: readonly Sheet[];
  readonly strings: readonly string[];
  /** By the index of a cell's style. */
  readonly numberReaders: readonly NumberReader[];
  /** Its writer computes no formulas, and asks the spreadsheet to. Such writers save 0 in place of a result. */
  readonly isUncomputed: boolean;
}

export const isTrue = (written?: string): boolean => written === '1' || written === 'true';

/** A character that XML cannot hold is written as `_x000B_`. */
export function unescapeText(text: string): string {
  return text.includes('_x')
    ? text.replace(/_x([\dA-Fa-f]{4})_/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
    : text;
}

/** Gathers the runs of a rich text, without the pronunciation that Japanese text has beside them. */
export class RichText {
  #text = '';
  #isInText = false;
  #isPhonetic = false;

  open(name: string): void {
    if (name === 'rPh') this.#isPhonetic = true;
    this.#isInText = name === 't' && !this.#isPhonetic;
  }

  add(text: string): void {
    if (this.#isInText) this.#text += text;
  }

  close(name: string): void {
    if (name === 'rPh') this.#isPhonetic = false;
    this.#isInText = false;
  }

  take(): string {
    const text = this.#text;
    this.#text = '';
    return unescapeText(text);
  }
}

/** The parts that a part refers to. `kind` is the last word of their type. */
async function relationsOf(parts: Parts, part: string): Promise<{ id?: string; kind: string; part: string }[]> {
  const { dir, base } = path.posix.parse(part);
  const all: Attributes[] = [];
  await parts.visit(path.posix.join(dir, '_rels', `${base}.rels`), { open: (_, attributes) => all.push(attributes) });
  return all.map(({ Id: id, Type = '', Target = '' }) => ({
    id,
    kind: path.posix.basename(Type),
    part: path.posix.resolve('/', dir, Target).slice(1),
  }));
}

async function readStrings(parts: Parts, part: string): Promise<string[]> {
  const [strings, text] = [[] as string[], new RichText()];
  await parts.visit(part, {
    open: (name) => text.open(name),
    text: (piece) => text.add(piece),
    close: (name) => (name === 'si' ? strings.push(text.take()) : text.close(name)),
  });
  return strings;
}

async function readStyles(parts: Parts, part: string, is1904: boolean): Promise<NumberReader[]> {
  const [patterns, ids] = [new Map<number, string | undefined>(), [] as number[]];
  // The same elements stand in other lists too, with other meanings.
  let list = '';
  await parts.visit(part, {
    open(name, { numFmtId, formatCode }) {
      if (name === 'numFmts' || name === 'cellXfs') list = name;
      else if (name === 'numFmt' && list === 'numFmts') patterns.set(Number(numFmtId), formatCode);
      else if (name === 'xf' && list === 'cellXfs') ids.push(Number(numFmtId));
    },
    close(name) {
      if (name === list) list = '';
    },
  });
  const readers = new Map(
    Array.from(new Set(ids), (id) => [id, numberReader(patterns.get(id) ?? builtInPattern(id), is1904)]),
  );
  return ids.map((id) => readers.get(id) as NumberReader);
}

export async function openWorkbook(parts: Parts): Promise<Workbook> {
  const main = (await relationsOf(parts, '')).find(({ kind }) => kind === 'officeDocument');
  if (!main) throw new Error('it holds no workbook');
  const related = await relationsOf(parts, main.part);
  const sheets: Sheet[] = [];
  let [is1904, isUncomputed] = [false, false];
  await parts.visit(main.part, {
    open(element, attributes) {
      const { name = '', state = 'visible', date1904, fullCalcOnLoad } = attributes;
      if (element === 'workbookPr') is1904 ||= isTrue(date1904);
      if (element === 'calcPr') isUncomputed = isTrue(fullCalcOnLoad);
      if (element !== 'sheet') return;
      const id = Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1];
      const target = related.find((one) => one.id === id);
      if (target?.kind === 'worksheet')
        sheets.push({ name: unescapeText(name), part: target.part, isHidden: state !== 'visible' });
    },
  });
  const [strings, styles] = ['sharedStrings', 'styles'].map((wanted) => related.find(({ kind }) => kind === wanted));
  return {
    ...{ parts, sheets, isUncomputed },
    strings: strings ? await readStrings(parts, strings.part) : [],
    numberReaders: styles ? await readStyles(parts, styles.part, is1904) : [],
  };
}
