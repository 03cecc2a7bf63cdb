import { suggest } from '@stepwell/expressions';
import type { Program } from '../program.ts';
import type { Fields } from '../source/fields.ts';
import { BATCH_INPUTS } from './input-map.ts';
import { ENDING_INPUTS } from './triggers.ts';

/** Warns of triggers whose runs would all be rejected for their inputs, or lack one. */
export function checkTriggerInputs(
  root: Fields,
  { schedules = [], listeners = [], webhooks = [], inputs, hasLooseInputs, isDeprecated }: Program,
): void {
  if (isDeprecated) return;
  const warn = (message: string, hint?: string): void => root.warnAtKey('triggers', message, hint);
  const declared = inputs.map(({ name }) => name);
  const starting = [...schedules, ...listeners, ...webhooks.filter(({ signal }) => !signal)];
  for (const [name] of starting.flatMap(({ inputMap }) => inputMap)) {
    if (!hasLooseInputs && declared.length > 0 && !declared.includes(name))
      warn(`"input_map" gives "${name}", which is not an input of this workflow`, suggest(name, declared));
  }
  for (const { name, required, defaultJson } of inputs) {
    const lacking = schedules.find(({ inputMap }) => !inputMap.some(([mapped]) => mapped === name));
    if (lacking && required && defaultJson === undefined)
      warn(`the schedule "${lacking.expression}" does not give the required input "${name}"`, 'give it in "input_map"');
    const isUntold = listeners.some(
      ({ filter, inputMap }) => filter.kind === 'run' && !inputMap.some(([mapped]) => mapped === name),
    );
    if (isUntold && required && defaultJson === undefined && !ENDING_INPUTS.includes(name))
      warn(`a "run" trigger does not give the required input "${name}"`, `it gives ${ENDING_INPUTS.join(', ')}`);
    const isUnbatched = [...listeners, ...webhooks].some(
      ({ gather, inputMap }) => gather?.kind === 'batch' && !inputMap.some(([mapped]) => mapped === name),
    );
    if (isUnbatched && required && defaultJson === undefined && !BATCH_INPUTS.includes(name))
      warn(`a batch does not give the required input "${name}"`, `it gives ${BATCH_INPUTS.join(', ')}`);
  }
}
