import { suggest } from '@stepwell/expressions';
import { GRAPH_STEP } from '../keys/graph.ts';
import { Fields, isPrintable } from '../source/fields.ts';
import type { Node } from '../source/tree.ts';
import { BLOCK_KEYS, blockKeyOf, readType, type StepType } from './types.ts';

const MAX_ID_LENGTH = 200;
const MAX_NESTING = 16;

const HINTS = new Map([['config', "a step's settings stand under the name of its type"]]);

export interface Dependency {
  readonly on: GraphStep;
  readonly offset: number;
  /** One that is `implied` is dropped where it would make a cycle; `order` is that too, and only makes the step wait. */
  readonly kind: 'stated' | 'read' | 'implied' | 'order';
}

/** One entry of `steps`. Compiling it fills in what it refers to. */
export interface GraphStep {
  readonly id: string;
  /** Undefined where it is at fault. */
  readonly type: StepType | undefined;
  readonly fields: Fields;
  /** Its type's settings; empty where the file has none. */
  readonly block: Fields;
  /** The parallel or for_each step that lists it. */
  wrapper?: GraphStep;
  readonly children: GraphStep[];
  readonly dependencies: Dependency[];
  /** Of a conditional; null is `end`. */
  targets?: (GraphStep | null)[];
  /** Where a goto, or a rejected approval, goes back to. */
  returnsTo?: GraphStep;
}

/** The step and its wrappers, innermost first. */
export function lineageOf(step: GraphStep | undefined): GraphStep[] {
  return step ? [step, ...lineageOf(step.wrapper)] : [];
}

/** A file's steps by id, each inside its wrapper. */
export class Outline {
  readonly byId = new Map<string, GraphStep>();

  constructor(private readonly root: Fields) {
    const nodes = root.list('steps') ?? [];
    if (nodes.length === 0) root.errorAtKey('steps', '"steps" needs at least one step');
    for (const node of nodes) this.#declare(node);
    for (const step of this.steps) {
      if (step.type === 'parallel' || step.type === 'for_each') this.#adopt(step);
      for (const node of namesIn(step.fields, 'depends_on')) {
        const on = this.find(node);
        if (on) step.dependencies.push({ on, offset: node.offset, kind: 'stated' });
      }
    }
  }

  get steps(): GraphStep[] {
    return [...this.byId.values()];
  }

  /** The step that a node names. Reports one that names none. */
  find(node: Node | undefined): GraphStep | undefined {
    if (!node) return undefined;
    const id = node.kind === 'scalar' ? node.written.trim() : undefined;
    if (id === undefined)
      return this.root.diagnostics.error(node.offset, `this must be a step's id, but is a ${node.kind}`);
    return (
      this.byId.get(id) ??
      this.root.diagnostics.error(node.offset, `there is no step "${id}"`, suggest(id, this.byId.keys()))
    );
  }

  #declare(node: Node): void {
    const { diagnostics } = this.root;
    const fields = new Fields(diagnostics, node, 'a step').only(GRAPH_STEP, HINTS);
    const wanted = `up to ${MAX_ID_LENGTH} printable characters, without "/" and not in brackets`;
    const id = fields.textThat(
      'id',
      wanted,
      (text) => text !== '' && text.length <= MAX_ID_LENGTH && isPrintable(text) && !/\/|^\(.*\)$/.test(text),
    );
    const type = readType(fields);
    if (id === undefined) return;
    const earlier = this.byId.get(id);
    if (earlier) {
      const { line } = diagnostics.position(earlier.fields.offset);
      fields.errorAtKey('id', `the step on line ${line} already has the id "${id}"`);
      return;
    }
    const key = blockKeyOf(type ?? 'agent');
    for (const other of BLOCK_KEYS.filter((one) => type && one !== key && fields.has(one)))
      fields.warnAtKey(other, `a step of type ${type} ignores "${other}"`);
    const block =
      fields.map(key) ??
      new Fields(diagnostics, { kind: 'map', offset: fields.offset, entries: new Map() }, `this step's "${key}"`);
    this.byId.set(id, { id, type, fields, block, children: [], dependencies: [] });
  }

  #adopt(wrapper: GraphStep): void {
    for (const node of wrapper.block.list('steps') ?? []) {
      const child = this.find(node);
      const around = lineageOf(wrapper);
      const fault =
        (child?.wrapper && `"${child.id}" is already a step of "${child.wrapper.id}"`) ||
        (child && around.includes(child) && `"${child.id}" would be inside itself`) ||
        (child && around.length + heightOf(child) > MAX_NESTING && `steps nest at most ${MAX_NESTING} deep`);
      if (fault) this.root.diagnostics.error(node.offset, fault);
      else if (child) {
        child.wrapper = wrapper;
        wrapper.children.push(child);
      }
    }
  }
}

function heightOf({ children }: GraphStep): number {
  return 1 + children.reduce((most, child) => Math.max(most, heightOf(child)), 0);
}

/** A list, or one name that stands for a list of it. */
export function namesIn(fields: Fields, key: string): readonly Node[] {
  const node = fields.node(key);
  return node?.kind === 'scalar' ? [node] : (fields.list(key) ?? []);
}

export const wordsIn = (fields: Fields, key: string): string[] =>
  namesIn(fields, key).map((node) => fields.textIn(key, node));

export function descendantsOf(step: GraphStep): GraphStep[] {
  return step.children.flatMap((child) => [child, ...descendantsOf(child)]);
}
