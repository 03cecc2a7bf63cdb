// The filter of runs as the address holds it, under the names that the API gives its parts.
import type { Input } from '@stepwell/sdk/client';
import { useSearch } from 'wouter/use-browser-location';
import { TIME_ZONE } from '../words.ts';

export type RunFilter = Input<'bulks.cancel'>['filter'];
export type PartName = Exclude<keyof RunFilter, 'zone'>;
export type Part = readonly [name: PartName, value: string];

const MOMENT = '2h, or 2026-03-01 14:00';

export const PARTS: Readonly<Record<PartName, { readonly label: string; readonly example?: string }>> = {
  workflow: { label: 'Workflow' },
  status: { label: 'Status' },
  where: { label: 'Attribute', example: 'NAME=VALUE' },
  since: { label: 'Since', example: MOMENT },
  until: { label: 'Until', example: MOMENT },
  tickDate: { label: 'Date of its tick', example: '2026-03-01' },
  errorCode: { label: 'Error code', example: 'timeout' },
  unfinished: { label: 'Unfinished' },
  late: { label: 'Late' },
  version: { label: 'Version', example: '7c1e09b2a4d3' },
  build: { label: 'Build' },
  idPrefix: { label: 'Id starts with' },
  bulk: { label: 'Bulk action' },
};

const IN_ZONE: readonly PartName[] = ['since', 'until', 'tickDate'];
export const isFlag = (name: PartName): boolean => name === 'late' || name === 'unfinished';
const FLAGS = new Map([
  ['true', true],
  ['false', false],
]);

function partsOf(filter: RunFilter): Part[] {
  return (Object.keys(PARTS) as PartName[]).flatMap((name) =>
    [filter[name] ?? []].flat().map((value): Part => [name, String(value)]),
  );
}

/** It names the zone only where that is not the reader's own. */
export function describePart([name, value]: Part, zone = 'UTC'): string {
  if (isFlag(name) && value === 'true') return PARTS[name].label;
  if (isFlag(name) && value === 'false') return name === 'late' ? 'Not late' : 'Ended';
  return `${PARTS[name].label}: ${value}${IN_ZONE.includes(name) && zone !== TIME_ZONE ? ` (${zone})` : ''}`;
}

/** A wrong value is passed on for the service to refuse, since leaving it out would choose more runs. */
function readFilter(search: string): RunFilter {
  const query = new URLSearchParams(search);
  const given = (Object.keys(PARTS) as PartName[]).flatMap((name): [PartName, unknown][] => {
    const values = [...new Set(query.getAll(name).filter(Boolean))];
    const last = values.at(-1);
    if (last === undefined) return [];
    return [[name, name === 'where' ? values : isFlag(name) ? (FLAGS.get(last) ?? last) : last]];
  });
  const hasTimes = given.some(([name]) => IN_ZONE.includes(name));
  return { ...Object.fromEntries(given), ...(hasTimes && { zone: query.get('zone') || TIME_ZONE }) };
}

/** The address of the Runs page with these parts. */
export function addressOf(parts: readonly Part[], zone = TIME_ZONE): string {
  const query = new URLSearchParams(parts.map((part) => [...part]));
  if (zone !== TIME_ZONE && parts.some(([name]) => IN_ZONE.includes(name))) query.set('zone', zone);
  return query.size > 0 ? `/runs?${query}` : '/runs';
}

export function useRunFilter(): { filter: RunFilter; parts: Part[] } {
  const filter = readFilter(useSearch());
  return { filter, parts: partsOf(filter) };
}

export const describeFilter = (filter: RunFilter): string =>
  partsOf(filter)
    .map((part) => describePart(part, filter.zone))
    .join(' · ');
