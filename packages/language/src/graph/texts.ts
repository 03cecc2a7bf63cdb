import {
  type Expression,
  type GraphMode,
  type GraphProblem,
  type Limits,
  literal,
  type Numeral,
  numeralOf,
  parseGraphText,
  type Scalar,
  splitGraphTemplate,
  type Value,
} from '@stepwell/expressions';
import { listOf } from '../build.ts';
import type { Diagnostics } from '../source/diagnostics.ts';
import type { Fields } from '../source/fields.ts';
import { checkNumber, quotingHint } from '../source/numbers.ts';
import { locator, type Node, type ScalarNode } from '../source/tree.ts';
import type { Names, Reader } from './names.ts';
import { namesIn } from './outline.ts';

/** A scalar as YAML 1.1 reads it, with `2.0` apart from `2`. */
function scalarOf(source: string, { offset, value, written, isBlock }: ScalarNode): Value {
  if (isBlock || /["'!]/.test(source[offset] ?? '')) return value;
  if (/^(yes|Yes|YES|on|On|ON|no|No|NO|off|Off|OFF)$/.test(written)) return /^(yes|on)$/i.test(written);
  if (/^0\d+$/.test(written)) return /[89]/.test(written) ? written : Number.parseInt(written, 8);
  return value !== null && /^[-+]?(\d+|\d+\.\d*|\.\d+)$/.test(written) ? numeralOf(written) : value;
}

function checkedScalarOf(diagnostics: Diagnostics, node: ScalarNode): Value {
  const value = scalarOf(diagnostics.text, node);
  const { offset, written } = node;
  if (typeof value === 'number' && /^0[0-7]+$/.test(written))
    diagnostics.error(offset, `YAML would read ${written} as an octal number`, quotingHint(written, value));
  else checkNumber(diagnostics, node, value);
  return value;
}

/** A node as data, with nothing in it interpolated. */
export function dataOf(diagnostics: Diagnostics, node: Node): Value {
  if (node.kind === 'scalar') return checkedScalarOf(diagnostics, node);
  if (node.kind === 'list') return node.items.map((item) => dataOf(diagnostics, item));
  return new Map(Array.from(node.entries, ([key, entry]) => [key, dataOf(diagnostics, entry.node)]));
}

/** Compiles the values that stand in one place of a graph file. */
export class Texts {
  constructor(
    private readonly diagnostics: Diagnostics,
    private readonly names: Names,
    private readonly limits: Limits,
    private readonly reader: Reader,
  ) {}

  as(reader: Reader): Texts {
    return new Texts(this.diagnostics, this.names, this.limits, { ...this.reader, ...reader });
  }

  /** A number or a boolean counts as the text that was typed. `text` stands in for the node's own. */
  read(node: Node, mode: GraphMode = 'template', text?: string): Expression {
    if (node.kind !== 'scalar') {
      this.diagnostics.error(node.offset, `this must be text, but is a ${node.kind}`, 'put it in quotes');
      return literal('');
    }
    const locate = text === undefined ? locator(this.diagnostics.text, node, node.written) : () => node.offset;
    const parsed = parseGraphText(text ?? node.written, mode, this.names.resolver(this.reader, locate), this.limits);
    this.#report(parsed.problems, locate);
    return parsed.expression;
  }

  text(fields: Fields, key: string): Expression | undefined {
    const node = fields.node(key);
    return node && this.read(node);
  }

  list(fields: Fields, key: string): Expression | undefined {
    return fields.has(key) ? listOf(namesIn(fields, key).map((node) => this.read(node))) : undefined;
  }

  /** A map whose values are all text. */
  map(fields: Fields, key: string): Expression | undefined {
    const entries = fields.map(key)?.entries;
    return (
      entries && { kind: 'map', entries: Array.from(entries, ([name, { node }]) => [literal(name), this.read(node)]) }
    );
  }

  /** Any value, with the text in it read in this mode. */
  value(node: Node, mode: GraphMode): Expression {
    if (node.kind === 'list') return listOf(node.items.map((item) => this.value(item, mode)));
    if (node.kind === 'map')
      return {
        kind: 'map',
        entries: Array.from(node.entries, ([key, entry]) => [literal(key), this.value(entry.node, mode)]),
      };
    const scalar = checkedScalarOf(this.diagnostics, node);
    return typeof scalar === 'string' ? this.read(node, mode) : literal(scalar as Scalar | Numeral);
  }

  /** A text in its parts, each reference on its own. */
  split(node: ScalarNode): (string | { expression: Expression; offset: number })[] {
    const locate = locator(this.diagnostics.text, node, node.written);
    const { parts, problems } = splitGraphTemplate(node.written, this.names.resolver(this.reader, locate), this.limits);
    this.#report(problems, locate);
    return parts.map((part) =>
      typeof part === 'string' ? part : { expression: part.expression, offset: locate(part.offset) },
    );
  }

  #report(problems: readonly GraphProblem[], locate: (offset: number) => number): void {
    for (const { offset, message, hint, severity } of problems) {
      if (severity === 'error') this.diagnostics.error(locate(offset), message, hint);
      else this.diagnostics.warn(locate(offset), message, hint);
    }
  }
}
