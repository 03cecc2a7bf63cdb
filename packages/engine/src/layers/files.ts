import type { Entries, FileKind, LayerFile } from '@stepwell/language';
import { type Db, type FileRow, listFiles } from '@stepwell/store';

/** As it is published, with the hash of each definition in its place. */
export type PublishedFile = LayerFile<string>;
export type Entry<Kind extends FileKind, Definition = string> = Entries<Definition>[Kind] & {
  readonly file: string;
  readonly layer: string | null;
};

export function toFileRow({ path, layer, kind, entries, faults }: PublishedFile): FileRow {
  return { path, layer, kind, entries: JSON.stringify(entries), faults: faults ? JSON.stringify(faults) : null };
}

export function fromFileRow({ kind, entries, faults, ...file }: FileRow): PublishedFile {
  return {
    ...file,
    kind: kind as FileKind,
    entries: JSON.parse(entries),
    faults: faults ? JSON.parse(faults) : undefined,
  };
}

export function entriesOf<Kind extends FileKind, Definition>(
  files: readonly LayerFile<Definition>[],
  kind: Kind,
): Entry<Kind, Definition>[] {
  return files
    .filter((file): file is LayerFile<Definition, Kind> => file.kind === kind)
    .flatMap(({ path, layer, entries }) => entries.map((entry) => ({ ...entry, file: path, layer })));
}

/** Each workflow's entry. A file with faults keeps its last good one, unless a sound file has that name. */
export function workflowsOf(files: readonly PublishedFile[]): Map<string, Entry<'workflow'>> {
  const soundLast = [...files.filter(({ faults }) => faults), ...files.filter(({ faults }) => !faults)];
  return new Map(entriesOf(soundLast, 'workflow').map((entry) => [entry.workflow, entry]));
}

/** The file that each workflow is published from. */
export async function readOwners(db: Db): Promise<Map<string, string>> {
  const published = workflowsOf((await listFiles(db)).map(fromFileRow));
  return new Map(Array.from(published, ([name, { file }]) => [name, file]));
}
