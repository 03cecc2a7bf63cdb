import { type ActionContext, permanentError } from '@stepwell/actions';
import type { Engine } from '@stepwell/engine';
import { isLongNumber } from '@stepwell/sdk/json';
import type { Workspace } from '@stepwell/workspace';
import { z } from 'zod';

/** What a host call knows of the execution that it serves. */
export interface Host {
  readonly engine: Engine;
  readonly workspace: Workspace;
  /** Its signal is also aborted when the script has ended. */
  readonly context: ActionContext;
  /** The script's path from the workspace's root. */
  readonly script: string;
  /** These two are ordinary JavaScript values. */
  readonly input: unknown;
  readonly trigger: Readonly<Record<string, unknown>>;
}

/** One function of `g`. It runs on the main thread; its arguments and its result cross as JSON. */
export interface HostCall {
  /** JavaScript gets a promise. Any other call blocks the script's thread until it is answered. */
  readonly isAsync: boolean;
  /** What it throws is thrown in the script, with an ActionError's `code`. */
  run(args: readonly unknown[], host: Host): unknown;
}

/** By dotted name: `store.get` is `g.store.get`. */
export type HostCalls = Readonly<Record<string, HostCall>>;

/** A long number stands for its digits wherever text is wanted, as a 64-bit id does. */
export const orDigits = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((given) => (isLongNumber(given) ? String(given) : given), schema);

/** `shape` names the positional arguments, in order. A null one counts as left out, unless its schema takes null. */
export function hostCall<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (args: z.output<z.ZodObject<Shape>>, host: Host) => unknown,
  { isAsync = false } = {},
): HostCall {
  const schema = z.object(shape);
  const parameters = Object.entries(shape).map(([name, one]) => ({ name, takesNull: z.safeParse(one, null).success }));
  return {
    isAsync,
    run(args, host) {
      const named = parameters.map(({ name, takesNull }, at) => [name, takesNull ? args[at] : (args[at] ?? undefined)]);
      const { data, error } = schema.safeParse(Object.fromEntries(named));
      if (!error) return run(data, host);
      const faults = error.issues.slice(0, 5).map(({ path, message }) => `"${path.join('.')}": ${message}`);
      throw permanentError('invalid_arguments', faults.join('; '));
    },
  };
}
