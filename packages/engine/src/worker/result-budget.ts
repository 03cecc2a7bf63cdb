import { SPOOL_BYTES, Spool } from '@stepwell/actions';
import { decode } from '@stepwell/expressions';
import type { Report } from '../checkpoint/inputs.ts';
import type { Performed } from './attempt.ts';

/** A checkpoint takes several times the memory of the results that it stores. */
const BUDGET_BYTES = 32 * 1024 * 1024;

/**
 * Bounds the memory of the large results that wait for their checkpoints. Those past the budget wait on disk, in order. No
 * step waits for the budget before its action has ended, so it has no bearing on concurrency, timeouts or cancels.
 */
export class ResultBudget {
  readonly #waiting: { readonly bytes: number; admit(): void }[] = [];
  #held = 0;

  /** Calls `record` once `performed` may be in memory. Meanwhile its value is taken out of it. */
  through<T>(performed: Performed, record: () => Promise<T>): Promise<T> {
    return performed.bytes > SPOOL_BYTES ? this.#inTurn(performed, record) : record();
  }

  async #inTurn<T>(performed: Performed, record: () => Promise<T>): Promise<T> {
    const { bytes } = performed;
    const spool = this.#waiting.length === 0 && this.#fits(bytes) ? undefined : setAside(performed);
    if (spool) await new Promise<void>((admit) => this.#waiting.push({ bytes, admit }));
    else this.#held += bytes;
    try {
      if (spool) performed.report = withJson(performed.report, spool.read().toString());
      return await record();
    } finally {
      spool?.close();
      this.#held -= bytes;
      for (let next = this.#waiting[0]; next && this.#fits(next.bytes); next = this.#waiting[0]) {
        this.#held += next.bytes;
        this.#waiting.shift()?.admit();
      }
    }
  }

  #fits(bytes: number): boolean {
    return this.#held === 0 || this.#held + bytes <= BUDGET_BYTES;
  }
}

function setAside(performed: Performed): Spool {
  const { report } = performed;
  const spool = new Spool();
  spool.add(Buffer.from(('json' in report && report.json) || 'null'));
  performed.report = withJson(report, 'null');
  return spool;
}

function withJson(report: Report, json: string): Report {
  const value = decode(json);
  return report.kind === 'failure' ? { ...report, fallback: value, json } : { kind: 'result', value, json };
}
