import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import {
  checkLimit,
  exactNumber,
  type FileHandle,
  fileOf,
  type Limits,
  toText,
  type Value,
  type ValueMap,
} from '@stepwell/expressions';
import type { ActionContext } from '../action.ts';
import { AGENT_PREFIX } from '../secrets/secrets.ts';
import { notUtf8 } from './capture.ts';

/** Variables that come from a job's own run or not at all, whatever the worker's environment has. */
export const JOB_VARIABLE = /^(REF|DEBUG|DEPLITE_OUTPUT|(PARAMS|DEPLITE_PARAM)_.*)$/;

/** What a job file's step has beyond any other shell step: injected variables, and a file for its outputs. */
export class Job {
  readonly stepId: string | undefined;
  #folder: string | undefined;

  constructor(
    private readonly job: ValueMap,
    private readonly context: ActionContext,
  ) {
    this.stepId = (job.get('stepId') as string | null) ?? undefined;
    if (this.#outputFile) fs.writeFileSync(this.#outputFile, '');
  }

  get #outputFile(): string | undefined {
    return this.stepId === undefined ? undefined : this.#pathOf('output');
  }

  #pathOf(...names: string[]): string {
    this.#folder ??= fs.mkdtempSync(path.join(os.tmpdir(), 'stepwell-output-'));
    return path.join(this.#folder, ...names);
  }

  #pathOfFile({ id, name }: FileHandle): string {
    return this.#pathOf(id, name);
  }

  /** A param that is a file reaches the step as the path of a copy. */
  async saveFiles(): Promise<void> {
    const { files, signal } = this.context;
    for (const file of Array.from((this.job.get('params') as ValueMap).values()).flatMap((one) => fileOf(one) ?? [])) {
      const copy = this.#pathOfFile(file);
      await fs.promises.mkdir(path.dirname(copy), { recursive: true });
      await fs.promises.writeFile(copy, files.read(file, signal));
    }
  }

  variables(workspace: string): NodeJS.ProcessEnv {
    const { secrets, limits } = this.context;
    const run = this.job.get('run') as ValueMap;
    const env: NodeJS.ProcessEnv = { JOB_ID: String(run.get('id')), DEPLITE_WORKDIR: workspace };
    if (run.get('ref') !== null) env.REF = String(run.get('ref'));
    if (run.get('debug')) env.DEBUG = '1';
    if (this.#outputFile) env.DEPLITE_OUTPUT = this.#outputFile;
    for (const [name, value] of this.job.get('params') as ValueMap) {
      if (value === null) continue;
      const [key, file] = [name.toUpperCase().replace(/\W/g, '_'), fileOf(value)];
      const text = file ? this.#pathOfFile(file) : toText(value, limits);
      env[`PARAMS_${key}`] = env[`DEPLITE_PARAM_${key}`] = text;
      if (secrets.program.maskedInputs?.includes(name)) secrets.alsoMask([text]);
    }
    for (const { name } of secrets.program.secrets) env[AGENT_PREFIX + name] = secrets.find(name);
    return env;
  }

  /** The declared outputs that this step fills, from the `key=value` lines that it wrote. */
  outputs(): ValueMap {
    const wanted = this.job.get('outputs') as ValueMap[];
    const written =
      wanted.length > 0 ? readPairs(this.#outputFile ?? '', this.context.limits) : new Map<Value, string>();
    return new Map(
      wanted.map((output) => [
        String(output.get('name')),
        convert(written.get(output.get('key') ?? null), output.get('type')),
      ]),
    );
  }

  cleanUp(): void {
    if (this.#folder) fs.rmSync(this.#folder, { recursive: true, force: true });
  }
}

export function jobOf(args: ValueMap, context: ActionContext): Job | undefined {
  return args.has('job') ? new Job(args.get('job') as ValueMap, context) : undefined;
}

function readPairs(file: string, limits: Limits): Map<Value, string> {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  checkLimit(limits, 'valueBytes', stats?.size ?? 0, '$DEPLITE_OUTPUT');
  const bytes = stats?.isFile() ? fs.readFileSync(file) : Buffer.alloc(0);
  if (!isUtf8(bytes)) throw notUtf8('$DEPLITE_OUTPUT');
  const lines = bytes.toString().split(/\r?\n/);
  return new Map(
    lines
      .filter((line) => line.includes('='))
      .map((line) => [line.slice(0, line.indexOf('=')).trim(), line.slice(line.indexOf('=') + 1)]),
  );
}

/** What `parseFloat` reads. */
const LEADING_NUMBER = /^\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)/i;

/** What cannot be converted stays text, and a key that was never written is empty text. */
function convert(text: string | undefined, type: Value | undefined): Value {
  if (text === undefined) return '';
  if (type === 'number')
    return Number.isFinite(Number.parseFloat(text)) ? exactNumber(LEADING_NUMBER.exec(text)?.[1] ?? '') : text;
  if (type === 'boolean' && /^(true|1|yes|false|0|no|)$/i.test(text.trim())) return /^(true|1|yes)$/i.test(text.trim());
  return text;
}
