import { type ActionResult, approvalOutcome, refuseWait, signalOutcome, waitTimedOut } from '@stepwell/actions';
import { encode, type Limits, shorten } from '@stepwell/expressions';
import type { Outcome } from '@stepwell/machine';
import type { Approval, Signal, Test } from '../file/schema.ts';
import { Halt, type Problem, positionOf } from '../problem.ts';
import { isAt, type Spot } from '../selector.ts';
import type { Agenda } from './agenda.ts';
import type { Task } from './task.ts';

const GROUP = 'group:';

type Request = Extract<ActionResult, { text: string }>;
type Message = Signal | Approval;

interface Wait {
  readonly task: Task;
  readonly spot: Spot;
  readonly request: Request;
}

/** A test's signals and decisions. Each ends the oldest wait that it fits, or is kept for the next. */
export class Inbox {
  readonly #kept = new Set<Message>();
  readonly #waits = new Set<Wait>();

  constructor(
    { signals = [], approvals = [] }: Test,
    agenda: Agenda,
    private readonly limits: Limits,
  ) {
    for (const message of [...signals, ...approvals]) {
      if (message.at === undefined) this.#kept.add(message);
      else agenda.plan(agenda.now + message.at, () => this.#arrive(message));
    }
  }

  wait(task: Task, spot: Spot, request: Request): void {
    const { kind, text, timeoutMs } = request;
    const wait = { task, spot, request };
    const refusal = kind === 'signal' && refuseWait(task.run.program, text);
    if (refusal) return void task.end(refusal);
    for (const message of this.#kept) {
      if (!fits(message, wait)) continue;
      this.#kept.delete(message);
      task.end(answer(message, wait, this.limits));
      return;
    }
    this.#waits.add(wait);
    task.waitsFor = kind === 'signal' ? `the signal "${text}"` : `a decision on "${shorten(text, 100)}"`;
    task.setWaiting(true);
    if (timeoutMs !== undefined) task.end(waitTimedOut(kind, text), timeoutMs);
  }

  /** What the test would have to give for the open waits to end. */
  lacking(): string[] {
    const lines = [...this.#waits]
      .filter(({ task }) => !task.isOver)
      .map(({ request: { kind, text } }) =>
        kind === 'signal' ? `signals: [{name: ${JSON.stringify(text)}}]` : 'approvals: [{approved: true}]',
      );
    return [...new Set(lines)];
  }

  /** One with a time may be meant to come too late. */
  unused(): Problem[] {
    return [...this.#kept]
      .filter(({ at }) => at === undefined)
      .map((message) => ({
        message: `nothing waited for ${'name' in message ? `the signal "${message.name}"` : 'this decision'}`,
        at: positionOf(message),
      }));
  }

  #arrive(message: Message): void {
    for (const wait of this.#waits) {
      if (wait.task.isOver || !fits(message, wait)) continue;
      this.#waits.delete(wait);
      wait.task.run.settle(wait.task, answer(message, wait, this.limits));
      return;
    }
    this.#kept.add(message);
  }
}

function fits(message: Message, { spot, request }: Wait): boolean {
  if ('name' in message) return request.kind === 'signal' && request.text === message.name;
  return request.kind === 'approval' && isAt(message, spot);
}

/** Who decides, and then their groups as approvers are written. Only a person is in groups. */
function deciderOf({ by, groups }: Approval, firstApprover = 'tester'): [string, ...string[]] {
  const named = groups?.map((group) => GROUP + group);
  if (by !== undefined) return [by, ...(by.startsWith('user:') ? (named ?? []) : [])];
  return named || firstApprover.startsWith(GROUP) ? ['user:tester', ...(named ?? [firstApprover])] : [firstApprover];
}

function answer(message: Message, { task, request: { deciders } }: Wait, limits: Limits): Outcome {
  if ('name' in message) return signalOutcome(task.run.program, message.name, encode(message.payload ?? null), limits);
  const approvers = deciders?.approvers;
  const { approved = true, feedback = null } = message;
  const [by, ...groups] = deciderOf(message, approvers?.[0]);
  if (
    approvers &&
    !(approvers.includes(by) && !by.startsWith(GROUP)) &&
    !groups.some((one) => approvers.includes(one))
  ) {
    const refusal = `${by} may not decide: the approvers are ${approvers.join(', ')}`;
    throw new Halt({ message: refusal, at: positionOf(message, 'by') });
  }
  return approvalOutcome(approved, by, feedback);
}
