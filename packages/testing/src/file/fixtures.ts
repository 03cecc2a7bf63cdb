import fs from 'node:fs';
import path from 'node:path';
import { type MemoryStore, toFile } from '@stepwell/actions';
import { checkLimit, encode, type Limits, rowsValue, type Value } from '@stepwell/expressions';
import { type Diagnostics, type Node, toValue } from '@stepwell/language';

/** Reads a test's data, in which `{$file: PATH}` is the file at that path from `folder`, and `{$rows: LIST}` are those rows. */
export function dataReader(folder: string, files: MemoryStore, limits: Limits, diagnostics: Diagnostics) {
  const read = (node: Node): Value => {
    if (node.kind === 'scalar') return toValue(node);
    if (node.kind === 'list') return node.items.map(read);
    const listed = node.entries.size === 1 ? node.entries.get('$rows')?.node : undefined;
    if (listed?.kind === 'list') {
      const lines = listed.items.map((item) => `${encode(read(item))}\n`);
      return rowsValue({ ...files.add(Buffer.from(lines.join(''))), length: lines.length });
    }
    const given = node.entries.size === 1 ? node.entries.get('$file')?.node : undefined;
    if (given?.kind !== 'scalar') return new Map(Array.from(node.entries, ([key, entry]) => [key, read(entry.node)]));
    const file = path.resolve(folder, given.written);
    try {
      checkLimit(limits, 'valueBytes', fs.statSync(file).size, 'it');
      return toFile(files.add(fs.readFileSync(file)), { name: path.basename(file) });
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      return (
        diagnostics.error(
          given.offset,
          `${file} cannot be read: ${code === 'ENOENT' ? 'there is no such file' : message}`,
        ) ?? null
      );
    }
  };
  return read;
}
