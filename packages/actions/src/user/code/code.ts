import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '@stepwell/language';
import { messageOf } from '../../errors.ts';
import { unlessAborted, withTimeout } from '../../timeout.ts';
import { isCheckingOut } from './checkout.ts';
import { Sources } from './sources.ts';
import { Version } from './version.ts';

const LOOK_MS = 200;
/** Looking at a large workspace takes at most this share of the worker's time. */
const LOOK_SHARE = 0.02;
/** Files that change within this time of each other are one change. */
const QUIET_MS = 300;
const LOAD_MS = 30_000;
const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [5000, 600_000];

export interface CodeFault {
  /** From the workspace's root. */
  readonly file: string;
  readonly report: string;
  /** It keeps a newer version from coming into force. */
  readonly isHoldingBack: boolean;
}

export interface WatchOptions {
  readonly reloads: boolean;
  /** Loads every action's file at once, and not when a step first needs it. */
  readonly loadsAll: boolean;
  readonly signal: AbortSignal;
  onFaults(faults: readonly CodeFault[]): void;
  log(level: 'info' | 'warn', message: string): void;
}

/** The workspace's code in one process. One version is in force, and another replaces it only as a whole. */
export class Code {
  #version: Promise<Version> | undefined;
  /** The latest reading. A version that did not load is not in force. */
  #latest: Sources | undefined;
  /** Node loads a package once, so these are the only versions that this process can have. */
  readonly #packages = new Map<string, string>();
  /** The latest version, where it is not in force. What has loaded of it need not be evaluated again. */
  #heldBack: Version | undefined;
  #watch: WatchOptions | undefined;
  #looking: Promise<void> | undefined;
  #lookMs = 0;
  #retry: { readonly at: number; readonly afterMs: number; readonly isWanted: boolean } | undefined;
  #faults: readonly CodeFault[] = [];

  constructor(private readonly workspace: string) {}

  get faults(): readonly CodeFault[] {
    return this.#faults;
  }

  inForce(): Promise<Version> {
    this.#version ??= this.#readWhole().then((sources) => this.#adopt(new Version(sources)));
    return this.#version;
  }

  /** The version in force once the disk has been looked at. A new workflow can come before the code that it calls. */
  async latest(module: string, hasFailed: boolean): Promise<Version> {
    const isNeeded = hasFailed || this.#heldBack?.instanceOf(module) !== undefined;
    // The first step that needs a file which has failed does not wait for the retry.
    if (isNeeded && this.#retry)
      this.#retry = { ...this.#retry, isWanted: true, ...(this.#retry.afterMs === FIRST_RETRY_MS && { at: 0 }) };
    if (this.#watch) await this.#look(this.#watch);
    return this.inForce();
  }

  async watch(options: WatchOptions): Promise<void> {
    const version = await this.inForce();
    const { signal } = options;
    this.#watch = options;
    const report = async (faults: Map<string, string>): Promise<void> => {
      if (version !== (await this.inForce()) || this.#retry) return;
      this.#planRetry(faults, true, false);
      this.#report(faults, options);
    };
    if (options.loadsAll) void this.#check(version).then(report);
    const follow = async (): Promise<void> => {
      for (;;) {
        await sleep(Math.max(LOOK_MS, this.#lookMs / LOOK_SHARE), undefined, { signal });
        await this.#look(options);
      }
    };
    // Only the signal ends it.
    follow().catch(() => {});
  }

  #look(options: WatchOptions): Promise<void> {
    this.#looking ??= this.#reload(options)
      .catch((error) => this.#report(new Map([['actions', `The code cannot be read: ${messageOf(error)}`]]), options))
      .finally(() => {
        this.#looking = undefined;
      });
    return this.#looking;
  }

  async #reload(options: WatchOptions): Promise<void> {
    const [before, latest, began] = [await this.inForce(), this.#latest as Sources, performance.now()];
    let stamp = options.reloads ? latest.stampNow() : undefined;
    this.#lookMs = performance.now() - began;
    const isChanged = options.reloads && stamp !== latest.stamp;
    if (!isChanged && !(this.#retry?.isWanted && began >= this.#retry.at)) return;
    for (let last = ''; isChanged && stamp !== last; [last, stamp] = [stamp ?? '', latest.stampNow()])
      await sleep(QUIET_MS);

    const sources = isChanged ? await this.#readWhole(() => isCheckingOut(this.workspace)) : latest;
    const next = new Version(sources, ...(this.#heldBack ? [this.#heldBack] : []), before);
    const isNew = (module: string): boolean => next.instanceOf(module) !== before.instanceOf(module);
    const upgraded = this.#upgradedPackages(sources);
    const faults = upgraded.size > 0 ? upgraded : await this.#check(next, options.loadsAll ? undefined : isNew);
    // A file that the version in force cannot load either is no reason to stay with that version.
    const known = await this.#check(before, (module) => faults.has(this.#fileOf(before, module)));
    const isHeldBack = [...faults.keys()].some((file) => !known.has(file));
    this.#heldBack = isHeldBack ? next : undefined;
    if (!isHeldBack) {
      const isOther =
        sources !== before.sources && [...sources.actions.keys(), ...before.sources.actions.keys()].some(isNew);
      if (options.loadsAll && isOther) options.log('info', "The actions' new code is in force.");
      this.#version = Promise.resolve(this.#adopt(next));
    }
    this.#planRetry(faults, isChanged, isHeldBack && upgraded.size === 0);
    this.#report(faults, options, isHeldBack);
  }

  /**
   * What has failed may have been a server that the module connects to. Each try repeats top-level code, so only a version
   * that is held back gets a few unasked, and any other waits for a step that needs the file.
   */
  #planRetry(faults: ReadonlyMap<string, string>, isFirst: boolean, isHeldBack: boolean): void {
    const afterMs = isFirst ? FIRST_RETRY_MS : Math.min(2 * (this.#retry?.afterMs ?? 0), LONGEST_RETRY_MS);
    const isWanted = isHeldBack && afterMs < LONGEST_RETRY_MS;
    this.#retry = faults.size > 0 ? { at: performance.now() + afterMs, afterMs, isWanted } : undefined;
  }

  /** Reads until no file has changed during the reading. */
  async #readWhole(isHalfWritten = (): boolean => false): Promise<Sources> {
    for (; ; await sleep(QUIET_MS)) {
      if (isHalfWritten()) continue;
      const sources = await Sources.read(this.workspace);
      if (isHalfWritten() || sources.stampNow() !== sources.stamp) continue;
      this.#latest = sources;
      return sources;
    }
  }

  #adopt(version: Version): Version {
    for (const [folder, number] of version.sources.packages) this.#packages.set(folder, number);
    return version;
  }

  #upgradedPackages({ packages }: Sources): Map<string, string> {
    const reports = new Map<string, string>();
    for (const [folder, number] of packages) {
      const had = this.#packages.get(folder) ?? number;
      const file = path.relative(this.workspace, folder);
      if (had !== number) reports.set(file, `${file} has changed from ${had} to ${number}, which takes a restart.`);
    }
    return reports;
  }

  #fileOf({ sources }: Version, module: string): string {
    return `actions/${module}${path.extname(sources.actions.get(module) ?? '')}`;
  }

  /** Loads actions' files, and gives the report of each that fails, by its path from the workspace's root. */
  async #check(version: Version, isWanted = (_module: string): boolean => true): Promise<Map<string, string>> {
    const check = async (module: string): Promise<[string, string][]> => {
      const file = this.#fileOf(version, module);
      const late = (): Error => new Error(`${file} has not loaded within ${formatDuration(LOAD_MS)}`);
      try {
        const loading = version.load(module) as Promise<unknown>;
        await withTimeout(new AbortController().signal, LOAD_MS, late, (signal) => unlessAborted(loading, signal));
        return [];
      } catch (error) {
        return [[file, messageOf(error)]];
      }
    };
    // A file that exports nothing has no action, and may be a program of its own.
    const hasActions = (module: string): boolean => {
      const source = version.instanceOf(module)?.source;
      return Boolean(source?.error) || /\bexports?\b/.test(source?.text ?? '');
    };
    const modules = [...version.sources.actions.keys()].filter((module) => isWanted(module) && hasActions(module));
    // In turn, so that modules which import each other are evaluated in one order.
    const reports: [string, string][] = [];
    for (const module of modules) reports.push(...(await check(module)));
    return new Map(reports);
  }

  #report(reports: ReadonlyMap<string, string>, { onFaults, log }: WatchOptions, isHoldingBack = false): void {
    const consequence = isHoldingBack ? '\nThe worker keeps all of its last good code.' : '';
    const faults = Array.from(reports, ([file, report]) => ({ file, report: report + consequence, isHoldingBack }));
    if (JSON.stringify(faults) === JSON.stringify(this.#faults)) return;
    for (const { report } of faults) if (!this.#faults.some((known) => known.report === report)) log('warn', report);
    this.#faults = faults;
    onFaults(faults);
  }
}
