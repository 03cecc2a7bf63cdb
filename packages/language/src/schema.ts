import type { Catalog } from './catalog.ts';
import { argumentsOf } from './keys/arguments.ts';
import { CASE, EXCEPT, FLOW_FILE, keysBeside, STEP, STEP_KINDS, TOOL } from './keys/flow.ts';
import { GRAPH_FILE } from './keys/graph.ts';
import { JOB_FILE } from './keys/job.ts';
import { SCHEMA } from './keys/schemas.ts';
import {
  choose,
  either,
  expression,
  having,
  type JsonSchema,
  mapOf,
  named,
  open,
  type Shape,
  shapeOf,
} from './keys/shapes.ts';
import { Table } from './keys/table.ts';

/** The JSON Schema of a workflow file of any style, in which `call` offers the catalog's actions. */
export function workflowSchema(catalog: Catalog): JsonSchema {
  const stepsAre = (schema: JsonSchema = {}): JsonSchema => having('steps', { type: 'array', ...schema });
  const isGraph = stepsAre({ contains: having('id'), not: { contains: having('run') } });
  const file = choose(isGraph, shapeOf(GRAPH_FILE.toSchema(true)), choose(stepsAre(), JOB_FILE, FLOW_FILE));
  const step = (table: Shape): JsonSchema => ({ ...table.toSchema(false), ...named('kinds').toSchema(false) });
  return {
    type: 'object',
    ...file.toSchema(false),
    definitions: {
      steps: mapOf(named('step')).toSchema(false),
      step: step(STEP),
      case: step(CASE),
      except: step(EXCEPT),
      tool: { ...TOOL.toSchema(false), allOf: argumentRules(catalog, { isTool: true }) },
      kinds: { dependencies: kindRules(), allOf: argumentRules(catalog) },
      schema: SCHEMA.toSchema(false),
      action: actionNames(catalog),
    },
  };
}

/** A step does one thing, and has only the keys that go with that. */
function kindRules(): Record<string, JsonSchema> {
  const alone = STEP_KINDS.map((kind) => [
    kind,
    { propertyNames: { not: { enum: STEP_KINDS.filter((other) => other !== kind) } } },
  ]);
  const beside = STEP.names.flatMap((key) => {
    const kinds = STEP_KINDS.filter((kind) => key in keysBeside(kind));
    return kinds.length > 0 ? [[key, { anyOf: kinds.map((kind) => having(kind)) }]] : [];
  });
  return Object.fromEntries([...alone, ...beside]);
}

/** A tool's `args` need not be complete, since the model may give the rest. */
function argumentRules({ names, find }: Catalog, { isTool = false } = {}): JsonSchema[] {
  return names.flatMap((name) => {
    const parameters = find(name)?.parameters;
    if (!parameters) return [];
    const all = argumentsOf(parameters);
    const args = isTool ? all.pick(all.names, []) : all;
    const step = new Table(
      { args: [either(args, expression), `The arguments of ${name}`] },
      args.required.length > 0 ? ['args'] : [],
    );
    return [choose(having('call', { const: name }), open(step)).toSchema(false)];
  });
}

/** A module that is not built in passes, because it may be newer than the schema, or only on the workers. */
function actionNames({ names, find }: Catalog): JsonSchema {
  const builtIn = new Set(names.filter((name) => find(name)?.parameters).map((name) => name.split('.')[0]));
  return { anyOf: [{ enum: names }, { type: 'string', pattern: `^(?!(${[...builtIn].join('|')})\\.)[^.]+\\.[^.]+$` }] };
}
