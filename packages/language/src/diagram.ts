import type { Path, Plan, Program, Step } from './program.ts';

/** A workflow's steps as people picture them: a fan-out is one node, and what only groups steps is none. */
export interface Diagram {
  readonly nodes: readonly {
    readonly path: Path;
    readonly name: string;
    readonly does: string;
    readonly line: number;
    readonly isFanOut: boolean;
  }[];
  readonly edges: readonly { readonly from: Path; readonly to: Path; readonly label?: string }[];
}

const WORDS: Partial<Record<Step['kind'], string>> = { loop: 'for', fork: 'parallel', block: 'steps', nothing: '' };

/** The action of a call, and otherwise the kind of step, in the file's own words. */
export function describeStep(step: Step): string {
  return step.does ?? (step.kind === 'call' ? step.action : (WORDS[step.kind] ?? step.kind));
}

/** Where control comes from. */
interface Exit {
  readonly from: Path;
  readonly label?: string;
}

export function diagramOf(program: Program): Diagram {
  const drawer = new Drawer(program);
  drawer.list(program.first, []);
  return drawer.finish();
}

class Drawer {
  readonly #steps: ReadonlyMap<Path | null, Step>;
  readonly #nodes: Diagram['nodes'][number][] = [];
  readonly #edges = new Map<string, Diagram['edges'][number]>();
  /** For each step, how many nodes had been drawn when it was reached: the next one is where a jump to it leads. */
  readonly #entries = new Map<Path, number>();
  readonly #jumps: { exits: readonly Exit[]; target: Path }[] = [];

  constructor({ steps }: Program) {
    this.#steps = new Map(steps.map((step) => [step.path, step]));
  }

  finish(): Diagram {
    for (const { exits, target } of this.#jumps) {
      const node = this.#nodes[this.#entries.get(target) ?? -1];
      if (node) this.#connect(exits, node.path);
    }
    return { nodes: this.#nodes, edges: [...this.#edges.values()] };
  }

  list(first: Path | null, incoming: readonly Exit[]): readonly Exit[] {
    let exits = incoming;
    for (let step = this.#steps.get(first); step; step = this.#steps.get(step.following)) {
      this.#entries.set(step.path, this.#nodes.length);
      exits = this.#step(step, exits);
      if (step.next?.kind === 'step') this.#jumps.push({ exits, target: step.next.path });
      if (step.next) exits = [];
    }
    return exits;
  }

  #step(step: Step, incoming: readonly Exit[]): readonly Exit[] {
    if (step.kind === 'fork' && step.plan) return this.#plan(step.plan, incoming);
    if (step.does === '' || step.kind === 'nothing') return incoming;
    if (step.kind === 'block') return this.list(step.first, incoming);
    const own = this.#node(step, incoming, step.kind === 'fork' && step.over !== undefined);
    const labelled = (label: string): Exit[] => [{ from: step.path, label }];
    switch (step.kind) {
      case 'switch': {
        const hasDefault = step.cases.some(({ condition }) => condition.kind === 'literal' && condition.value === true);
        return [
          ...step.cases.flatMap(({ body }, at) => this.list(body, labelled(`case ${at + 1}`))),
          ...(hasDefault ? [] : labelled('else')),
        ];
      }
      case 'loop':
        this.#connect(this.list(step.first, labelled('each')), step.path);
        return own;
      case 'fork':
        return step.over ? own : step.bodies.flatMap((first) => this.list(first, own));
      case 'try': {
        const exits = [
          ...this.list(step.body, own),
          ...(step.except ? this.list(step.except.body, labelled('on error')) : []),
        ];
        return step.finally
          ? this.list(
              step.finally,
              exits.map(({ from }) => ({ from, label: 'finally' })),
            )
          : exits;
      }
      case 'call':
        for (const { path } of step.tools ?? [])
          this.#connect(this.#node(this.#steps.get(path) as Step, labelled('tool'), false), step.path);
        return own;
      default:
        return step.kind === 'return' || step.kind === 'raise' ? [] : own;
    }
  }

  /** In a plan, a node's id is its step's path. */
  #plan({ nodes }: Plan, incoming: readonly Exit[]): readonly Exit[] {
    const exits = nodes.map(({ id }) => {
      const step = this.#steps.get(id) as Step;
      const own = this.#node(step, [], step.does === 'for_each');
      return step.kind === 'fork' && step.plan ? this.#plan(step.plan, own) : own;
    });
    for (const { id, parents, repeats = [] } of nodes) {
      this.#connect(parents.length > 0 ? parents.flatMap((parent) => exits[parent] ?? []) : incoming, id);
      const target = nodes[repeats[0] ?? -1];
      if (target) this.#connect([{ from: id, label: 'again' }], target.id);
    }
    return exits.flat();
  }

  #node(step: Step, incoming: readonly Exit[], isFanOut: boolean): Exit[] {
    const { path, name, line } = step;
    this.#nodes.push({ path, name, line, does: describeStep(step), isFanOut });
    this.#connect(incoming, path);
    return [{ from: path }];
  }

  #connect(exits: readonly Exit[], to: Path): void {
    for (const exit of exits) this.#edges.set(JSON.stringify([exit.from, to]), { ...exit, to });
  }
}
