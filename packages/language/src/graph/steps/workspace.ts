import { GRAPH_FUNCTIONS } from '@stepwell/expressions';
import { apply, variable } from '../../build.ts';
import type { Compile } from '../site.ts';

/** A type that stands on a service which Stepwell does not have. The workspace's action gets the step's settings. */
export function byWorkspace(module: string, member: string): Compile {
  return (site) => {
    const { file, step, texts, body } = site;
    const { block, fields, id, type } = step;
    const action = `${module}.${member}`;
    const signature = file.catalog.find(action);
    if (!signature || signature.isAssumed) {
      const message = `step "${id}" is of type ${type}, which needs an action of the workspace`;
      const hint = `export a function "${member}" from actions/${module}.mjs`;
      fields.warnAtKey('type', message, hint);
      file.obstacles.push(`${message}: ${hint}`);
    }
    const args = texts.value({ kind: 'map', offset: block.offset, entries: block.entries }, 'template');
    const call = site.call(action, args, {
      forgives: block.boolean('allow_failure') ? ['action', 'timeout'] : undefined,
    });
    const timeoutMs = block.durationMs('timeout_seconds') ?? call.policy.timeoutMs;
    body.add('call', { ...call, policy: { ...call.policy, timeoutMs } });
    return {
      output: apply(GRAPH_FUNCTIONS.outputOf, variable('got')),
      output_data: apply(GRAPH_FUNCTIONS.dataOf, variable('got')),
    };
  };
}
