import { type Limits, largeNumber, nameLimit } from '@stepwell/expressions';
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, parseDocument, type Scalar, type YAMLMap } from 'yaml';
import type { Diagnostics } from './diagnostics.ts';
import type { Entry, MapNode, Node, ScalarNode } from './tree.ts';
import { explainYamlError } from './yaml-errors.ts';

/** Ends the reading of a file that is past a limit. */
class TooMuch extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** Parses a file into a tree, or reports why it cannot be read. */
export function readYaml(diagnostics: Diagnostics, limits: Limits): Node | undefined {
  // Repeated keys are found by TreeBuilder; the library's own check takes quadratic time.
  const document = parseDocument(diagnostics.text, { uniqueKeys: false, prettyErrors: false, schema: 'core' });
  const faultyLines = new Set<number>();
  for (const error of [...document.errors, ...document.warnings]) {
    const { line } = diagnostics.position(error.pos[0]);
    if (faultyLines.has(line)) continue;
    faultyLines.add(line);
    diagnostics.error(error.pos[0], ...explainYamlError(error, diagnostics.lineText(line), limits));
  }
  if (faultyLines.size > 0) return undefined;
  try {
    return new TreeBuilder(diagnostics, limits).build(document.contents, 0, 0);
  } catch (error) {
    if (!(error instanceof TooMuch)) throw error;
    return diagnostics.error(error.offset, error.message);
  }
}

const emptyAt = (offset: number): ScalarNode => ({
  kind: 'scalar',
  offset,
  end: offset,
  value: null,
  written: '',
  isBlock: false,
});

/** An alias shares its anchor's node and is charged that node's size, so that a bomb is refused without growing. */
class TreeBuilder {
  readonly #anchors = new Map<string, { node: Node; bytes: number; height: number } | 'open'>();
  #aliasBytes = 0;
  #deepest = 0;

  constructor(
    private readonly diagnostics: Diagnostics,
    private readonly limits: Limits,
  ) {}

  build(source: ParsedNode | null, fallbackOffset: number, depth: number): Node {
    if (!source) return emptyAt(fallbackOffset);
    const [offset, end] = source.range;
    if (isAlias(source)) return this.#alias(source.source, offset, depth);
    if (!source.anchor) return this.#content(source, depth);

    this.#anchors.set(source.anchor, 'open');
    const [aliasBytesBefore, deepestBefore] = [this.#aliasBytes, this.#deepest];
    this.#deepest = depth;
    const node = this.#content(source, depth);
    const bytes = end - offset + this.#aliasBytes - aliasBytesBefore;
    this.#anchors.set(source.anchor, { node, bytes, height: this.#deepest - depth });
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return node;
  }

  #content(source: ParsedNode, depth: number): Node {
    const [offset] = source.range;
    if (isScalar(source)) return this.#scalar(source);
    this.#reach(depth + 1, offset);
    if (isMap(source)) return this.#map(source, depth + 1);
    const items = isSeq(source) ? source.items.map((item) => this.build(item, offset, depth + 1)) : [];
    return { kind: 'list', offset, items };
  }

  #reach(depth: number, offset: number): void {
    if (depth > this.limits.fileDepth) throw new TooMuch(`this is past ${nameLimit(this.limits, 'fileDepth')}`, offset);
    this.#deepest = Math.max(this.#deepest, depth);
  }

  #alias(name: string, offset: number, depth: number): Node {
    const anchor = this.#anchors.get(name);
    if (anchor === 'open') throw new TooMuch(`the alias *${name} is inside its own anchor`, offset);
    if (!anchor) throw new TooMuch(`there is no anchor &${name} above this alias`, offset);
    this.#aliasBytes += anchor.bytes;
    if (this.diagnostics.text.length + this.#aliasBytes > this.limits.fileBytes) {
      throw new TooMuch(`with its aliases the file is over ${nameLimit(this.limits, 'fileBytes')}`, offset);
    }
    this.#reach(depth + anchor.height, offset);
    return anchor.node;
  }

  #scalar(source: Scalar.Parsed): ScalarNode {
    const [offset, end] = source.range;
    const written = source.source;
    const node = { ...emptyAt(offset), end, written, isBlock: source.type?.startsWith('BLOCK') ?? false };
    const { value } = source;
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return { ...node, value };
    if (typeof value !== 'number') return { ...node, value: written };
    if (!Number.isFinite(value)) {
      this.diagnostics.error(offset, `${written} is not a finite number`, `write "${written}" if it is text`);
      return node;
    }
    return { ...node, value: Math.abs(value) > Number.MAX_SAFE_INTEGER ? largeNumber(value, written) : value || 0 };
  }

  #map(source: YAMLMap.Parsed, depth: number): MapNode {
    const entries = new Map<string, Entry>();
    const own = new Set<string>();
    for (const pair of source.items) {
      const key = this.build(pair.key, source.range[0], depth);
      const node = this.build(pair.value, key.offset, depth);
      if (key.kind !== 'scalar') {
        this.diagnostics.error(key.offset, 'a key is a name, not a list or a map', 'put the whole value in quotes');
      } else if (key.written === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') {
        this.#merge(node, entries);
      } else if (own.has(key.written)) {
        const { line } = this.diagnostics.position(entries.get(key.written)?.keyOffset ?? 0);
        this.diagnostics.error(key.offset, `"${key.written}" is already given on line ${line}`);
      } else {
        own.add(key.written);
        entries.set(key.written, { keyOffset: key.offset, node });
      }
    }
    return { kind: 'map', offset: source.range[0], entries };
  }

  #merge(node: Node, entries: Map<string, Entry>): void {
    for (const merged of node.kind === 'list' ? node.items : [node]) {
      if (merged.kind !== 'map') this.diagnostics.error(merged.offset, 'only a map can be merged with <<');
      else for (const [key, entry] of merged.entries) if (!entries.has(key)) entries.set(key, entry);
    }
  }
}
