import { once } from 'node:events';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const nameOf = ({ run, step }) => `${run} ${step}`;

/** The world outside the engine. It records each execution of a step, and answers it with a token that no other gets. */
export class Witness {
  executions = [];
  /** When workers were frozen: `{worker, from, to}`. */
  outages = [];
  #byStep = new Map();
  #traps = new Map();
  #holds = new Map();
  #server = http.createServer({ keepAliveTimeout: 0 }, (request, response) => this.#answer(request, response));

  static async start() {
    const witness = new Witness();
    await once(witness.#server.listen(0, '127.0.0.1'), 'listening');
    witness.url = `http://127.0.0.1:${witness.#server.address().port}`;
    return witness;
  }

  executionsOf(step) {
    return this.#byStep.get(nameOf(step)) ?? [];
  }

  /** The next execution that succeeds in that worker's own process, if one comes. With `freezes`, the worker stops on its answer. */
  async nextStepOf(worker, { withinMs, freezes = false }) {
    const caught = new Promise((resolve) => this.#traps.set(worker, { resolve, freezes }));
    const execution = await Promise.race([caught, sleep(withinMs, undefined, { ref: false })]);
    this.#traps.delete(worker);
    return execution;
  }

  /** Further executions of this step get no answer until the function that this gives is called. */
  holdRepeatsOf(step) {
    let release;
    this.#holds.set(
      nameOf(step),
      new Promise((resolve) => {
        release = resolve;
      }),
    );
    return release;
  }

  close() {
    this.#server.close().closeAllConnections();
  }

  async #answer(request, response) {
    const { began, after, holdMs, isFlaky, isBroken, isDoomed, ...facts } = Object.fromEntries(
      new URLSearchParams(request.url.slice(2)),
    );
    const earlier = this.executionsOf(facts);
    // A broken step fails until it comes with a new idempotency key, which only a replay gives it.
    const isRefused = isBroken === 'true' && facts.key === (earlier[0] ?? facts).key;
    const execution = {
      ...facts,
      token: `token-${this.executions.length}`,
      after: after ? after.split(',') : [],
      began: Number(began ?? Date.now()),
      isRefused,
      hasFailed: isRefused || (isFlaky === 'true' && earlier.length === 0),
    };
    this.executions.push(execution);
    this.#byStep.set(nameOf(facts), [...earlier, execution]);
    if (holdMs) await sleep(Number(holdMs));
    await this.#holds.get(nameOf(facts));

    // Only an action says when it began; a shell command cannot stop its worker. A first execution is never a stale one.
    // A step that may be cancelled would not go to another worker.
    const trap = began && !isDoomed && !execution.hasFailed && earlier.length === 0 && this.#traps.get(facts.worker);
    if (trap) {
      this.#traps.delete(facts.worker);
      trap.resolve(execution);
    }
    execution.ended = Date.now();
    response.writeHead(execution.hasFailed ? 503 : 200, trap?.freezes ? { freeze: 'now' } : {}).end(execution.token);
  }
}
