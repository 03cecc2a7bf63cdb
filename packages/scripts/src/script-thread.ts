import { MessageChannel, Worker } from 'node:worker_threads';
import { ActionError, permanentError } from '@stepwell/actions';
import { type HeapWatch, MEMORY_MIB } from './heap-watch.ts';
import type { Answer, FromThread, Job, ThreadData, ToThread } from './thread/protocol.ts';

/** Far above the limit that is watched, because reaching it can abort the process. */
const LAST_RESORT_MIB = 4096;

export type Serve = (request: Exclude<FromThread, { kind: 'end' }>) => Promise<Answer>;

/** One thread, as the main thread sees it. */
export class Thread {
  isSpent = false;
  readonly #channel = new MessageChannel();
  readonly #answered = new Int32Array(new SharedArrayBuffer(4));
  readonly #worker = new Worker(new URL('./script-thread.js', import.meta.url), {
    workerData: { answers: this.#channel.port2, answered: this.#answered } satisfies ThreadData,
    transferList: [this.#channel.port2],
    execArgv: ['--experimental-vm-modules', '--no-warnings'],
    resourceLimits: { maxOldGenerationSizeMb: LAST_RESORT_MIB },
  });

  constructor(private readonly heaps: HeapWatch) {
    const spend = (): void => {
      this.isSpent = true;
    };
    this.#worker.on('error', spend).on('exit', spend);
  }

  /** Rejects where the thread was lost, or must be stopped. */
  run(job: Job, signal: AbortSignal, serve: Serve): Promise<Answer> {
    const worker = this.#worker;
    let stopListening = (): void => {};
    return new Promise<Answer>((resolve, reject) => {
      const onAbort = (): void => reject(signal.reason);
      const stopWatching = this.heaps.watch(worker.threadId, () =>
        reject(permanentError('limit', `${job.path}: not enough memory: a script has ${MEMORY_MIB} MiB`)),
      );
      const onExit = (code: number): void =>
        reject(new ActionError({ code: 'script', message: `${job.path}: it exited with code ${code}` }));
      const onMessage = (message: FromThread): void => {
        if (message.kind === 'end') {
          this.isSpent ||= message.isSpent;
          resolve(message.answer);
        } else serve(message).then((answer) => this.#answer(answer, 'id' in message ? message.id : undefined), reject);
      };
      signal.addEventListener('abort', onAbort);
      worker.on('message', onMessage).on('error', reject).on('exit', onExit).ref();
      stopListening = () => {
        stopWatching();
        signal.removeEventListener('abort', onAbort);
        worker.off('message', onMessage).off('error', reject).off('exit', onExit).unref();
      };
      worker.postMessage({ kind: 'job', job } satisfies ToThread);
    }).finally(stopListening);
  }

  async stop(): Promise<void> {
    this.#channel.port1.close();
    await this.#worker.terminate();
  }

  #answer(answer: Answer, id: number | undefined): void {
    if (id === undefined) {
      this.#channel.port1.postMessage(answer);
      Atomics.store(this.#answered, 0, 1);
      Atomics.notify(this.#answered, 0);
    } else this.#worker.postMessage({ kind: 'answer', id, answer } satisfies ToThread);
  }
}
