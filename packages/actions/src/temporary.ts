import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Opens a file that has lost its name before anything is written, so nothing is left however the step or the worker ends. */
export function openTemporary(): number {
  const file = path.join(os.tmpdir(), `stepwell-${randomUUID()}`);
  const descriptor = fs.openSync(file, 'wx+', 0o600);
  try {
    fs.unlinkSync(file);
    return descriptor;
  } catch (error) {
    fs.closeSync(descriptor);
    throw error;
  }
}
