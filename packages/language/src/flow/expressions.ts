import {
  type Expression,
  type Limits,
  literal,
  ParseError,
  parseTemplate,
  rootVariable,
  suggest,
  walk,
} from '@stepwell/expressions';
import type { Diagnostics } from '../source/diagnostics.ts';
import { checkNumber, quotingHint } from '../source/numbers.ts';
import { locator, type Node, type ScalarNode } from '../source/tree.ts';

/** Compiles YAML values, with `${…}` anywhere inside them, and remembers where each variable is read. */
export class ExpressionReader {
  readonly variableOffsets = new Map<Expression, number>();
  /** The key that follows a variable, where one is written out. */
  readonly #keys = new Map<Expression, string>();

  constructor(
    private readonly diagnostics: Diagnostics,
    private readonly limits: Limits,
  ) {}

  read(node: Node | undefined): Expression {
    if (!node) return literal(null);
    if (node.kind === 'list') return { kind: 'list', elements: node.items.map((item) => this.read(item)) };
    if (node.kind === 'map') {
      const entries = Array.from(node.entries, ([key, { keyOffset, node: value }]) => {
        return [this.parse(key, (offset) => keyOffset + offset), this.read(value)] as const;
      });
      return { kind: 'map', entries };
    }
    if (typeof node.value === 'string') return this.#text(node, node.value);
    const { offset, written, value } = node;
    if (checkNumber(this.diagnostics, node) && typeof value === 'number' && /\.\d*0$/.test(written))
      this.diagnostics.warn(offset, `YAML drops the last zero of ${written}`, quotingHint(written, value));
    return literal(node.value);
  }

  /** Reads a value that cannot be text, where bare words are an expression whose `${…}` was forgotten. */
  readNonText(node: Node | undefined, key: string): Expression {
    if (node?.kind !== 'scalar' || typeof node.value !== 'string') return this.read(node);
    const text = node.value.trim();
    const expression = this.#text(node, text);
    if (!text.includes('${')) {
      this.diagnostics.error(node.offset, `"${key}" is plain text here, not an expression`, `write \${${text}}`);
    } else if (expression.kind === 'template') {
      this.diagnostics.error(node.offset, `"${key}" would be text`, 'put the whole expression inside one ${…}');
    }
    return expression;
  }

  /** `locate` turns an offset in the text into one in the file. */
  parse(text: string, locate: (offset: number) => number): Expression {
    if (!text.includes('${')) return literal(text);
    try {
      const { expression, variableOffsets } = parseTemplate(text, this.limits);
      for (const [variable, offset] of variableOffsets) this.variableOffsets.set(variable, locate(offset));
      walk(expression, (part) => this.#noteKey(part));
      return expression;
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      const isCutByComment = /^\s+#.*\}/.test(
        this.diagnostics.text.slice(locate(text.length), locate(text.length) + 500),
      );
      const hint = isCutByComment ? 'YAML reads " #" as the start of a comment; put the value in quotes' : error.hint;
      this.diagnostics.error(locate(error.offset), error.message, hint);
      return literal(null);
    }
  }

  /** Each variable that the file reads, with the keys that it reads of it; undefined stands for the whole value. */
  reads(): Map<string | undefined, Set<string | undefined>> {
    const reads = new Map<string | undefined, Set<string | undefined>>();
    for (const variable of this.variableOffsets.keys()) {
      const name = rootVariable(variable);
      reads.set(name, (reads.get(name) ?? new Set<string | undefined>()).add(this.#keys.get(variable)));
    }
    return reads;
  }

  /** A file that declares its arguments is given no others, so reading another always gives null. */
  warnOfUndeclared(declared: readonly string[]): void {
    for (const [variable, name] of this.#keys) {
      if (rootVariable(variable) !== 'args' || declared.length === 0 || declared.includes(name)) continue;
      const offset = this.variableOffsets.get(variable) ?? 0;
      this.diagnostics.warn(offset, `"args" does not declare "${name}", so this is null`, suggest(name, declared));
    }
  }

  #noteKey(part: Expression): void {
    if (part.kind !== 'access' || part.base.kind !== 'variable') return;
    const key = part.keys[0]?.key;
    if (key?.kind === 'literal') this.#keys.set(part.base, String(key.value));
  }

  #text(node: ScalarNode, text: string): Expression {
    const expression = this.parse(text, locator(this.diagnostics.text, node, text));
    if (!node.isBlock || expression.kind !== 'template' || !/^\$\{.*\}\s+$/s.test(text)) return expression;
    // The line end that `>` or `|` adds must not turn a condition's `false` into text.
    return expression.parts.length === 2 ? (expression.parts[0] ?? expression) : expression;
  }
}
