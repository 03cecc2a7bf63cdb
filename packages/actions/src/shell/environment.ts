import { toText, type Value, type ValueMap } from '@stepwell/expressions';
import type { Secret } from '@stepwell/language';
import type { ActionContext } from '../action.ts';
import { invalidArguments } from '../errors.ts';
import { AGENT_PREFIX } from '../secrets/secrets.ts';
import { JOB_VARIABLE, type Job } from './job.ts';

export function isInScope({ scope }: Pick<Secret, 'scope'>, job?: Job): boolean {
  return !scope || scope.includes(job?.stepId ?? '');
}

/** From weakest to strongest: the worker's environment, the workflow's `env`, the run's variables, the step's `env`. */
export function buildEnvironment(
  args: ValueMap,
  job: Job | undefined,
  workspace: string,
  context: ActionContext,
): NodeJS.ProcessEnv {
  const { secrets, limits } = context;
  const layer = (name: string): NodeJS.ProcessEnv => {
    const entries = [...((args.get(name) ?? []) as Iterable<[string, Value]>)];
    return Object.fromEntries(entries.map(([key, value]) => [key, value === null ? undefined : toText(value, limits)]));
  };
  const { secrets: declared } = secrets.program;

  const env: NodeJS.ProcessEnv = {
    ...Object.fromEntries(Object.entries(secrets.environment()).filter(([name]) => !job || !JOB_VARIABLE.test(name))),
    ...Object.fromEntries(
      declared.map(({ name, required, oauth2 }) => [
        name,
        required && !oauth2 ? secrets.read(name) : secrets.find(name),
      ]),
    ),
    ...layer('workflowEnv'),
    ...job?.variables(workspace),
    STEPWELL_RUN_ID: context.run.id,
    STEPWELL_STEP_KEY: context.idempotencyKey,
    STEPWELL_ATTEMPT: String(context.attempt),
    ...(context.traceparent && { TRACEPARENT: context.traceparent }),
  };
  for (const { name, scope } of declared) {
    if (!isInScope({ scope }, job)) env[name] = env[AGENT_PREFIX + name] = undefined;
  }
  Object.assign(env, layer('env'));

  secrets.results.expectAny();
  secrets.alsoMask(declared.flatMap(({ name }) => env[name] ?? []));
  const withNul = Object.keys(env).find((name) => env[name]?.includes('\0'));
  if (withNul) throw invalidArguments(`${withNul} holds a NUL, which an environment variable cannot`);
  const broken = Object.keys(env).find((name) => env[name]?.isWellFormed() === false);
  if (broken)
    throw invalidArguments(
      `${broken} holds half of a character (a lone surrogate), which an environment variable cannot`,
    );
  return env;
}
