import { addUp, type Engine, type PruneCounts, previewPrune, prune, SILENT_MS, scopeOf } from '@stepwell/engine';
import { InputError, isPrintable, parseDurationMs } from '@stepwell/language';
import { exportDatabase, importDatabase, type Transferred } from '@stepwell/store';

/** How long one call goes on deleting, so that no request outlasts its caller's patience. */
const CALL_MS = 4000;

export interface PruneRequest {
  readonly olderThan: string;
  readonly workflow?: string;
  /** Without it nothing is deleted, only counted. */
  readonly confirm?: boolean;
}

export interface PruneReport {
  readonly before: string;
  readonly counts: PruneCounts;
  /** The same request would delete more. */
  readonly hasMore: boolean;
}

/** The installation's data as a whole. Files are this process's, by absolute path. */
export class Data {
  constructor(
    private readonly engine: Engine,
    private readonly dataDir: string,
  ) {}

  async prune({ olderThan, workflow, confirm }: PruneRequest): Promise<PruneReport> {
    const { engine, dataDir } = this;
    // A bare 30 would be seconds, where days may be meant.
    const olderThanMs = /[a-z]$|^0$/.test(olderThan) ? parseDurationMs(olderThan) : undefined;
    if (olderThanMs === undefined)
      throw new InputError('the age to prune at must be a duration with its unit, such as 30d');
    if (workflow !== undefined && !(workflow && isPrintable(workflow)))
      throw new InputError("a workflow's name is printable text, and not empty");
    const scope = await scopeOf(engine, olderThanMs, workflow);
    const stopAt = performance.now() + CALL_MS;
    const report = confirm
      ? await addUp(prune(engine, dataDir, scope), () => performance.now() > stopAt)
      : await addUp(previewPrune(engine, dataDir, scope));
    return { before: scope.before.toISOString(), ...report };
  }

  export(file: string): Promise<Transferred> {
    return exportDatabase(this.engine.db, file);
  }

  import(file: string): Promise<Transferred> {
    return importDatabase(this.engine.db, file, SILENT_MS);
  }
}
