import { type Engine, fromFileRow, SILENT_MS } from '@stepwell/engine';
import { listCodeFaults, listFiles } from '@stepwell/store';

interface Fault {
  readonly file: string;
  readonly layer: string | null;
  readonly report: string;
}

/** The files that could not be published, and then the code that workers cannot load. */
export async function listFaults({ db }: Engine): Promise<Fault[]> {
  const files = (await listFiles(db)).map(fromFileRow);
  const hosts = new Map<string, Map<string, Set<string>>>();
  for (const { file, report, host } of await listCodeFaults(db, SILENT_MS)) {
    const reports = hosts.get(file) ?? new Map<string, Set<string>>();
    hosts.set(file, reports.set(report, (reports.get(report) ?? new Set()).add(host)));
  }
  const describe = ([report, names]: [string, Set<string>]): string => `On ${[...names].join(', ')}: ${report}`;
  return [
    ...files.flatMap(({ path, layer, faults }) => (faults ? [{ file: path, layer, report: faults }] : [])),
    ...Array.from(hosts, ([file, reports]) => ({
      file,
      layer: null,
      report: Array.from(reports, describe).join('\n'),
    })),
  ];
}
