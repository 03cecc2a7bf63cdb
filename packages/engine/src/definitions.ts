import { createHash } from 'node:crypto';
import type { Program } from '@stepwell/language';
import { type Db, type DefinitionRow, findWorkflow, findWorkflowOfBuild, readDefinition } from '@stepwell/store';
import { LRUCache } from 'lru-cache';

/** One version of a workflow: the file as it was written, and what it compiled to. */
export interface Definition {
  readonly file: string;
  readonly source: string;
  readonly program: Program;
}

const ROWS = new WeakMap<Definition, DefinitionRow>();

export function toDefinitionRow(definition: Definition): DefinitionRow {
  const row = ROWS.get(definition) ?? makeRow(definition);
  ROWS.set(definition, row);
  return row;
}

function makeRow({ file, source, program }: Definition): DefinitionRow {
  const row = { file: JSON.stringify(file), source: JSON.stringify(source), program: JSON.stringify(program) };
  const hash = createHash('sha256').update(row.file).update(row.source).update(row.program).digest('hex');
  return { ...row, hash, build: program.build ?? null };
}

/** The hash of the definition that a child starts with: the pinned one of its parent's build, or else the published one. */
export async function findChildDefinition(
  db: Db,
  name: string,
  build: string | undefined,
): Promise<string | undefined> {
  const pinned = build === undefined ? undefined : await findWorkflowOfBuild(db, build, name);
  return pinned ?? findWorkflow(db, name);
}

const CACHED_BYTES = 64 * 1024 * 1024;

/** Reads definitions. One never changes under its hash, so each is read once. */
export class Definitions {
  readonly #cache = new LRUCache<string, Definition>({ maxSize: CACHED_BYTES });

  async get(db: Db, hash: string): Promise<Definition> {
    const cached = this.#cache.get(hash);
    if (cached) return cached;
    const { file, source, program } = await readDefinition(db, hash);
    const definition = { file: JSON.parse(file), source: JSON.parse(source), program: JSON.parse(program) };
    this.#cache.set(hash, definition, { size: source.length + program.length });
    return definition;
  }

  async findChild(db: Db, name: string, build: string | undefined): Promise<Program | undefined> {
    const hash = await findChildDefinition(db, name, build);
    return hash === undefined ? undefined : (await this.get(db, hash)).program;
  }
}
