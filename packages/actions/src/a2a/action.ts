import { setTimeout as sleep } from 'node:timers/promises';
import { encode, shorten, toPlain, type Value, type ValueMap } from '@stepwell/expressions';
import { isRetryableStatus } from '@stepwell/machine';
import { type Action, type ActionContext, builtIn } from '../action.ts';
import { ActionError } from '../errors.ts';
import type { SendHttp } from '../http/actions.ts';
import { httpUrl, line, means, optional, text } from '../schemas.ts';
import type { Watchdog } from '../shell/watchdog.ts';
import { cloudRun, identityToken } from './identity.ts';
import { invalidResponse, Peer } from './peer.ts';
import { MESSAGE, TASK, textOf } from './protocol.ts';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
/** The remote task goes on through a bad moment of the network, so a few failed polls in a row do not give it up. */
const MAX_FAILED_POLLS = 5;

const FAILED = ['failed', 'canceled', 'cancelled', 'unknown'];
const NEEDS_PERSON = ['input-required', 'auth-required', 'rejected'];

const SHAPE = {
  url: means("The server's JSON-RPC endpoint", httpUrl),
  message: means('What to send', text),
  skillId: means('Sent as `metadata.skill_id`', optional(text)),
  token: means('A bearer token', optional(line)),
  cloudRun: means('Adds an identity token from gcloud', optional(cloudRun)),
};

export function a2aSend(workspace: string, sendHttp: SendHttp, watchdog: Watchdog): Action {
  return builtIn('Sends a message to an A2A server, and waits for its task', SHAPE, async (args, context) => {
    context.secrets.alsoMask([args.token ?? '']);
    const identity = args.cloudRun && (await identityToken(args.cloudRun, workspace, watchdog, context));
    // Cloud Run takes its token from a second header where the service needs the first for its own.
    const headers: [string, string][] = [];
    if (args.token) headers.push(['authorization', `Bearer ${args.token}`]);
    if (identity) headers.push([args.token ? 'x-serverless-authorization' : 'authorization', `Bearer ${identity}`]);

    const peer = new Peer(args.url, headers, sendHttp, context);
    return { kind: 'result', value: await follow(await peer.send(args.message, args.skillId), peer, context) };
  });
}

async function follow(first: ValueMap, peer: Peer, context: ActionContext): Promise<Value> {
  const resultOf = (said: string, task: ValueMap): Value =>
    new Map(Object.entries({ text: said || encode(task), task }));
  const message = MESSAGE.safeParse(toPlain(first)).data;
  if (message) return resultOf(textOf([message]), first);

  let [latest, failedPolls] = [first, 0];
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    const task = TASK.safeParse(toPlain(latest)).data;
    if (!task) throw invalidResponse('it gave neither a task nor a message');
    const { state, message: reason } = task.status;
    if (state === 'completed') return resultOf(textOf(task.artifacts ?? []) || textOf(reason ? [reason] : []), latest);
    if (FAILED.includes(state) || NEEDS_PERSON.includes(state)) {
      const said = shorten(textOf(reason ? [reason] : []).trim(), 300);
      throw new ActionError({
        code: 'a2a',
        message: `the remote task's state is ${state}${said && `: ${said}`}`,
        detailsJson: JSON.stringify({ state }),
        isPermanent: NEEDS_PERSON.includes(state),
      });
    }
    await sleep(pauseMs, undefined, { signal: context.signal });
    try {
      latest = await peer.get(task.id);
      failedPolls = 0;
    } catch (error) {
      failedPolls += 1;
      if (!mayPass(error) || failedPolls >= MAX_FAILED_POLLS) throw error;
    }
  }
}

function mayPass(error: unknown): boolean {
  if (!(error instanceof ActionError)) return false;
  const { isPermanent, status } = error.failure;
  return !isPermanent && (status === undefined || isRetryableStatus(status));
}
