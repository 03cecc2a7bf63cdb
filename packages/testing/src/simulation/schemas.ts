import {
  type Action,
  messageOf,
  permanentError,
  type Registry,
  UnknownAction,
  unlessAborted,
  withTimeout,
} from '@stepwell/actions';
import type { Value } from '@stepwell/expressions';
import type { Answer } from '../file/schema.ts';
import { Halt, positionOf } from '../problem.ts';
import type { Call } from '../selector.ts';

const LOAD_MS = 10_000;

/** Holds the mocks of a user's actions to the schemas of those actions. */
export class ActionSchemas {
  /** Why the mocks of some actions could not be checked. */
  readonly warnings = new Set<string>();
  readonly #checks = new Map<string, Promise<Action['checks']>>();

  constructor(private readonly registry: Registry) {}

  /** Throws the failure that the action would. */
  async checkArguments({ action, args }: Call): Promise<void> {
    const fault = await (await this.#find(action))?.args(args);
    if (fault) throw permanentError('invalid_arguments', fault);
  }

  /** Ends the test, which rests on a result that the action cannot give. */
  async checkResult({ action }: Call, answer: Answer, result: Value): Promise<void> {
    const fault = await (await this.#find(action))?.result(result);
    if (fault)
      throw new Halt({
        message: `this mock's result does not fit the schema of ${action}: ${fault}`,
        at: positionOf(answer, 'result'),
      });
  }

  /** A module may need credentials to load, which a machine that only runs tests lacks. */
  #find(action: string): Promise<Action['checks']> {
    const late = (): Error => new Error(`its file has not loaded within ${LOAD_MS / 1000}s`);
    const checks =
      this.#checks.get(action) ??
      withTimeout(new AbortController().signal, LOAD_MS, late, (signal) =>
        unlessAborted(this.registry.findChecks(action), signal),
      ).catch((error) => {
        if (!(error instanceof UnknownAction))
          this.warnings.add(`the mocks of ${action} are not checked: ${messageOf(error)}`);
        return undefined;
      });
    this.#checks.set(action, checks);
    return checks;
  }
}
