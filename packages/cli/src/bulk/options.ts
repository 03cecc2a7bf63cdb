// The options that choose runs, and that say how a bulk action goes through them.
import { RUN_STATUSES } from '@stepwell/contract';
import type { Input } from '@stepwell/sdk/client';
import { UsageError } from '../errors.ts';
import { readChoice } from '../options.ts';
import { localZone } from '../output/words.ts';
import type { FollowOptions } from '../run/finish.ts';

export interface FilterOptions
  extends Partial<
    Record<
      | 'workflow'
      | 'status'
      | 'since'
      | 'until'
      | 'tickDate'
      | 'error'
      | 'idPrefix'
      | 'workflowVersion'
      | 'onBuild'
      | 'bulk',
      string
    >
  > {
  readonly where?: readonly string[];
  readonly unfinished?: boolean;
  readonly late?: boolean;
}

export interface BulkOptions extends FollowOptions {
  readonly yes?: boolean;
  readonly counted?: string;
  readonly rate?: string;
  readonly atOnce?: string;
}

export type Filter = Input<'bulks.cancel'>['filter'];

/** Undefined where no option chooses. An empty value is refused, since an unset shell variable would choose every run. */
export function readFilter(options: FilterOptions): Filter | undefined {
  const {
    workflow,
    where,
    since,
    until,
    tickDate,
    error: errorCode,
    idPrefix,
    workflowVersion: version,
    onBuild: build,
    unfinished,
    late,
    bulk,
  } = options;
  const status = readChoice('--status', options.status, RUN_STATUSES);
  const filter = {
    workflow,
    status,
    where,
    since,
    until,
    tickDate,
    errorCode,
    idPrefix,
    version,
    build,
    unfinished,
    late,
    bulk,
  };
  if (Object.values(filter).every((part) => part === undefined)) return undefined;
  return { ...filter, zone: (since ?? until ?? tickDate) === undefined ? undefined : localZone() };
}

/** A command takes either the ids of runs or a filter. Gives the filter. */
export function readChosen(
  verb: string,
  ids: readonly string[],
  options: FilterOptions & BulkOptions,
): Filter | undefined {
  const filter = readFilter(options);
  if (ids.length > 0 === (filter !== undefined))
    throw new UsageError(
      `Either name the runs to ${verb}, or choose them with a filter such as --workflow or --where.`,
    );
  if (!filter && (options.rate ?? options.atOnce) !== undefined)
    throw new UsageError('--rate and --at-once are for the runs that a filter chooses.');
  if (!filter && options.counted !== undefined) throw new UsageError('--counted needs the filter that was counted.');
  return filter;
}

function readNumber(flag: string, given: string | undefined): number | undefined {
  if (given === undefined || /^\d+(\.\d+)?$/.test(given)) return given === undefined ? undefined : Number(given);
  throw new UsageError(`${flag} must be a number.`);
}

export function readPace({ yes, counted, rate, atOnce }: BulkOptions): {
  confirm?: boolean;
  keep: boolean;
  counted?: string;
  rate?: number;
  concurrency?: number;
} {
  return {
    confirm: yes,
    keep: !yes,
    counted,
    rate: readNumber('--rate', rate),
    concurrency: readNumber('--at-once', atOnce),
  };
}
