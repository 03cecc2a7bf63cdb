import fs from 'node:fs';
import { openTemporary } from '../temporary.ts';

/** After the three standard streams and the watchdog's pipe. */
export const ATTACHMENT_FD = 4;

/** Lends `start` the descriptor of a temporary file that holds the text. A pipe would do too, but bash reads one a byte at a time. */
export function withAttachment<T>(text: string | undefined, start: (descriptors: number[]) => T): T {
  if (text === undefined) return start([]);
  const descriptor = openTemporary();
  try {
    const bytes = Buffer.from(text);
    // Writing at given positions leaves the reader's position at the start.
    for (let at = 0; at < bytes.length; ) at += fs.writeSync(descriptor, bytes, at, bytes.length - at, at);
    return start([descriptor]);
  } finally {
    fs.closeSync(descriptor);
  }
}
