import {
  EARLIER_OUTPUTS,
  type Expression,
  GRAPH_FUNCTIONS,
  literal,
  type ResolveName,
  suggest,
} from '@stepwell/expressions';
import { apply, code, entryOf, variable } from '../build.ts';
import { WORKER_ENV } from '../program.ts';
import type { Diagnostics } from '../source/diagnostics.ts';
import { textOf } from '../source/tree.ts';
import { type Dependency, type GraphStep, lineageOf, type Outline } from './outline.ts';
import { resultsIn, VARIABLES } from './variables.ts';

/** Where a text stands. */
export interface Reader {
  /** Absent in the header and in `outputs`. */
  readonly step?: GraphStep;
  /** In a condition, a step's name is only an implied dependency. */
  readonly isCondition?: boolean;
  readonly isComputing?: boolean;
  /** It comes before any step. */
  readonly isHeader?: boolean;
}

const NAMESPACES = ['inputs', 'trigger', 'env', 'loop', 'for_each', 'previous', 'rejection', 'run_id'];
const NEVER_STEPS = [...NAMESPACES, 'input', 'context', 'outputs'];
const AGENT_DATA = [
  'template_name',
  'agent_type',
  'role',
  'managed_agent_id',
  'artifact_path',
  'quality_score',
  'quality_feedback',
];
const STORING_TYPES: readonly GraphStep['type'][] = ['compute', 'for_each', 'output', 'resolve', 'tag', 'deprecate'];
const NOTHING: Expression = literal(null);

export const loopsAround = (step: GraphStep | undefined): GraphStep[] =>
  lineageOf(step?.wrapper).filter(({ type }) => type === 'for_each');

/** The result of `target` as `reader` sees it: that of its own iteration, in a for_each that holds both. */
export function resultOf(target: GraphStep, reader: GraphStep | undefined): Expression {
  const shared = loopsAround(target).find((loop) => lineageOf(reader?.wrapper).includes(loop));
  return entryOf(variable(shared ? resultsIn(shared.id) : VARIABLES.results), target.id);
}

/** Says what the names in a file's texts stand for, and notes which steps they make dependencies of. */
export class Names {
  /** The header's `env`, which lies over the worker's. */
  workflowEnv: Expression | undefined;
  readonly #known: readonly string[];
  readonly #aliases = new Map<string, GraphStep>();

  constructor(
    private readonly diagnostics: Diagnostics,
    private readonly outline: Outline,
    private readonly inputs: readonly string[],
    private readonly secrets: readonly string[],
  ) {
    this.#known = [...NAMESPACES, ...outline.byId.keys()];
    for (const step of outline.steps) this.#aliases.set(step.id.replaceAll('-', '_'), step);
  }

  resolver(reader: Reader, locate: (offset: number) => number): ResolveName {
    return (name, { offset, keys, isBare }) => {
      if (NEVER_STEPS.includes(name)) return this.#namespace(name, reader, keys, locate(offset));
      const [, base = name, iteration] = /^(.+)(__iter_\d+)$/.exec(name) ?? [];
      const find = (id: string): GraphStep | undefined =>
        this.outline.byId.get(id) ?? (isBare ? this.#aliases.get(id) : undefined);
      const whole = find(name);
      const target = whole ?? find(base);
      // In a `${…}` another spelling has no value, but still makes a dependency.
      const misspelt = target ? undefined : this.#aliases.get(name);
      if (misspelt) this.#note(reader, misspelt, [], locate(offset));
      if (!target || !(whole || loopsAround(target).length > 0)) return { known: this.#known };
      if (reader.isHeader)
        this.diagnostics.error(
          locate(offset),
          `this comes before any step, so it cannot read "${name}"`,
          `put it in a step's own "env"`,
        );
      this.#note(reader, target, keys, locate(offset));
      return {
        kind: 'step',
        value: whole ? resultOf(target, reader.step) : entryOf(variable(VARIABLES.results), target.id + iteration),
      };
    };
  }

  #note({ step, isCondition }: Reader, on: GraphStep, [field, key]: readonly string[], offset: number): void {
    // Whoever asks how a step ended must be reached however it did.
    const asksHow = field === 'status' || field === 'error';
    const kind: Dependency['kind'] = !isCondition ? 'read' : asksHow ? 'order' : 'implied';
    step?.dependencies.push({ on, offset, kind });
    if (asksHow && on.wrapper) step?.dependencies.push({ on: on.wrapper, offset, kind });
    const node = on.type === 'agent' ? on.block.node('output_fields') : undefined;
    const fields = node?.kind === 'list' ? node.items.map(textOf) : [];
    if (field !== 'output_data' || key === undefined || fields.length === 0 || [...fields, ...AGENT_DATA].includes(key))
      return;
    this.diagnostics.warn(offset, `"${key}" is not among the "output_fields" of "${on.id}"`, suggest(key, fields));
  }

  #namespace(
    name: string,
    { step, isComputing }: Reader,
    [key]: readonly string[],
    offset: number,
  ): ReturnType<ResolveName> {
    const [loop] = loopsAround(step);
    const namespace = (value: Expression): ReturnType<ResolveName> => ({ kind: 'namespace', value });
    switch (name) {
      case 'inputs': {
        const hint = key === undefined || this.inputs.includes(key) ? undefined : suggest(key, this.inputs);
        if (hint) this.diagnostics.warn(offset, `"inputs" does not declare "${key}"`, hint);
        return namespace(variable('args'));
      }
      case 'trigger':
        return namespace(apply(GRAPH_FUNCTIONS.trigger, variable('trigger')));
      case 'env':
        if (this.secrets.includes(key ?? '') && STORING_TYPES.includes(step?.type))
          this.diagnostics.warn(
            offset,
            `the secret ${key} is masked in what a ${step?.type} step keeps`,
            'read it in the step that uses it',
          );
        return namespace(
          this.workflowEnv ? apply('map.merge', variable(WORKER_ENV), this.workflowEnv) : variable(WORKER_ENV),
        );
      case 'loop':
      case 'rejection':
        return namespace(variable(VARIABLES[name]));
      case 'for_each':
        return namespace(loop ? variable('for_each') : NOTHING);
      case 'outputs':
        return isComputing ? namespace(variable(EARLIER_OUTPUTS)) : undefined;
      case 'previous':
        return { kind: 'results', value: loop ? variable('previous') : NOTHING };
      case 'run_id':
        return { kind: 'text', value: code('run.id') };
      default:
        return { known: NAMESPACES };
    }
  }
}
