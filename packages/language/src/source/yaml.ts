import { exactNumber, type Limits, nameLimit, nameLookalike } from '@stepwell/expressions';
import {
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type ParsedNode,
  parseDocument,
  type Scalar,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import type { Diagnostics } from './diagnostics.ts';
import type { Entry, MapNode, Node, ScalarNode } from './tree.ts';
import { explainColon, explainPasting, explainYamlError } from './yaml-errors.ts';

/** Where a character in an unquoted scalar was meant as syntax: space at an end or after `-` or `key:`, and quotes. */
const STRAY = /^(?:-|[\w-]+:)?([\s\u200b\u2060])|([\s\u200b\u2060])$|^([\u2018\u201c\u201e]).*[\u2019\u201c\u201d]$/;

const KEEP_STRAY = 'type the plain character, here and wherever else it is; or, to keep it, use quotes';

/** Ends the reading of a file that is past a limit, or whose other faults would follow from this one. */
class Unreadable extends Error {
  constructor(
    readonly offset: number,
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }
}

/** Parses a file into a tree, or reports why it cannot be read. */
export function readYaml(diagnostics: Diagnostics, limits: Limits): Node | undefined {
  const nul = diagnostics.text.indexOf('\0');
  if (nul >= 0) return diagnostics.error(nul, `this is not YAML: ${nameLookalike('\0')}`);
  // Repeated keys are found by TreeBuilder; the library's own check takes quadratic time.
  const document = parseDocument(diagnostics.text, { uniqueKeys: false, prettyErrors: false, schema: 'core' });
  const errors = [...document.errors, ...document.warnings];
  if (errors.length > 0) return reportErrors(diagnostics, errors, limits);
  try {
    return new TreeBuilder(diagnostics, limits).build(document.contents, 0, 0);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return diagnostics.error(error.offset, error.message, error.hint);
  }
}

/** One fault for each line, or only the first that comes of how the file was pasted. */
function reportErrors(diagnostics: Diagnostics, errors: readonly YAMLError[], limits: Limits): undefined {
  const byLine = new Map<number, YAMLError>();
  for (const error of errors) {
    const { line } = diagnostics.position(error.pos[0]);
    if (byLine.has(line)) continue;
    byLine.set(line, error);
    const pasting = explainPasting(diagnostics.lineText(line));
    if (pasting) return diagnostics.error(error.pos[0], ...pasting);
  }
  for (const [line, error] of byLine) {
    diagnostics.error(error.pos[0], ...explainYamlError(error, diagnostics.lineText(line), limits));
  }
}

const strayIn = ({ type, source }: Scalar.Parsed): string | undefined =>
  type === 'PLAIN' ? nameLookalike(STRAY.exec(source)?.slice(1).join('') ?? '') : undefined;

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
    if (depth > this.limits.fileDepth)
      throw new Unreadable(offset, `this is past ${nameLimit(this.limits, 'fileDepth')}`);
    this.#deepest = Math.max(this.#deepest, depth);
  }

  #alias(name: string, offset: number, depth: number): Node {
    const anchor = this.#anchors.get(name);
    if (anchor === 'open') throw new Unreadable(offset, `the alias *${name} is inside its own anchor`);
    if (!anchor) throw new Unreadable(offset, `there is no anchor &${name} above this alias`);
    this.#aliasBytes += anchor.bytes;
    if (this.diagnostics.text.length + this.#aliasBytes > this.limits.fileBytes) {
      throw new Unreadable(offset, `with its aliases the file is over ${nameLimit(this.limits, 'fileBytes')}`);
    }
    this.#reach(depth + anchor.height, offset);
    return anchor.node;
  }

  #scalar(source: Scalar.Parsed): ScalarNode {
    const [offset, end] = source.range;
    const written = source.source;
    const node = { ...emptyAt(offset), end, written, isBlock: source.type?.startsWith('BLOCK') ?? false };
    const { value } = source;
    const stray = strayIn(source);
    if (stray) this.diagnostics.warn(offset, `YAML reads ${stray} as part of this value`, KEEP_STRAY);
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return { ...node, value };
    if (typeof value !== 'number') return { ...node, value: written };
    if (!Number.isFinite(value) && !/^[-+]?\d+$/.test(written)) {
      this.diagnostics.error(offset, `${written} is not a finite number`, `write "${written}" if it is text`);
      return node;
    }
    return { ...node, value: exactNumber(/^0[xo]/.test(written) ? String(BigInt(written)) : written) };
  }

  #map(source: YAMLMap.Parsed, depth: number): MapNode {
    const entries = new Map<string, Entry>();
    const own = new Set<string>();
    for (const pair of source.items) {
      if (isScalar(pair.key)) this.#checkKey(pair.key, pair.value);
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

  /** Refuses what is valid YAML, and yet not the key that it looks like. */
  #checkKey(key: Scalar.Parsed, value: ParsedNode | null): void {
    const [offset] = key.range;
    const stray = strayIn(key);
    if (stray) throw new Unreadable(offset, `YAML reads ${stray} as part of this key`, KEEP_STRAY);
    if (key.type !== 'PLAIN' || key.source.lastIndexOf('${') <= key.source.lastIndexOf('}') || !isScalar(value)) return;
    throw new Unreadable(offset, ...explainColon(this.diagnostics.text.slice(offset, value.range[1])));
  }

  #merge(node: Node, entries: Map<string, Entry>): void {
    for (const merged of node.kind === 'list' ? node.items : [node]) {
      if (merged.kind !== 'map') this.diagnostics.error(merged.offset, 'only a map can be merged with <<');
      else for (const [key, entry] of merged.entries) if (!entries.has(key)) entries.set(key, entry);
    }
  }
}
