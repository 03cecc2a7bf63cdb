import type { Entries, FileKind, LayerFile } from '@stepwell/language';
import type { FileRow } from '@stepwell/store';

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
