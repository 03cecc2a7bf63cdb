import type { Numeral, Scalar, Value } from '@stepwell/expressions';

/** A YAML value with its place in the file, after aliases and merge keys. */
export type Node = ScalarNode | ListNode | MapNode;

export interface ScalarNode {
  readonly kind: 'scalar';
  readonly offset: number;
  readonly end: number;
  readonly value: Scalar | Numeral;
  /** The value as it was typed, so that `1.10` can be read where text is meant. */
  readonly written: string;
  /** Written with `|` or `>`, which add a line end of their own. */
  readonly isBlock: boolean;
}

export interface ListNode {
  readonly kind: 'list';
  readonly offset: number;
  readonly items: readonly Node[];
}

export interface MapNode {
  readonly kind: 'map';
  readonly offset: number;
  readonly entries: ReadonlyMap<string, Entry>;
}

export interface Entry {
  readonly keyOffset: number;
  readonly node: Node;
}

export function isEmpty(node: Node): boolean {
  return node.kind === 'scalar' && node.value === null;
}

/** A scalar as it was typed, and empty text for anything else. */
export function textOf(node: Node | undefined): string {
  return node?.kind === 'scalar' ? node.written : '';
}

/** The node as data, with no expression evaluated. */
export function toValue(node: Node): Value {
  if (node.kind === 'scalar') return node.value;
  if (node.kind === 'list') return node.items.map(toValue);
  return new Map(Array.from(node.entries, ([key, entry]) => [key, toValue(entry.node)]));
}

export function isConstant(node: Node): boolean {
  if (node.kind === 'scalar') return !node.written.includes('${');
  return (node.kind === 'list' ? node.items : [...node.entries.values()].map((entry) => entry.node)).every(isConstant);
}

/** Turns an offset in a scalar's text into one in the file. Quoting and folding only add characters, so the text's own come in order. */
export function locator(source: string, { offset: start, end }: ScalarNode, text: string): (offset: number) => number {
  let [inText, inFile] = [0, start];
  return (offset) => {
    if (offset < inText) [inText, inFile] = [0, start];
    for (; inText <= offset && inFile < end; inFile += 1) {
      const isSame =
        source[inFile] === text[inText] || (/\s/.test(text[inText] ?? '') && /[\s\\]/.test(source[inFile] ?? ''));
      if (!isSame) continue;
      if (inText === offset) break;
      inText += 1;
    }
    return inText === offset ? inFile : start;
  };
}
