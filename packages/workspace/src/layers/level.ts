import fs from 'node:fs';
import path from 'node:path';
import { faultOfScriptPath, isFile, isWithin } from '@stepwell/actions';
import type { Definition } from '@stepwell/engine';
import { withSuggestion } from '@stepwell/expressions';
import {
  type Entries,
  type FileKind,
  type Glob,
  type LayerFile,
  parseCron,
  parseDurationMs,
  type Rule,
  readGlob,
  type Target,
  toSpacePrefix,
} from '@stepwell/language';
import { stringifyExact } from '@stepwell/sdk/json';
import type { z } from 'zod';
import { readJsonFile } from '../json-file.ts';
import { scriptWorkflow } from '../script-workflow.ts';
import type { Settings } from '../settings.ts';
import { listViewFiles } from './folders.ts';
import { LAYER_SCHEMAS, type WrittenTarget, type WrittenTrigger } from './schemas.ts';

export interface LevelContext {
  readonly settings: Settings;
  /** Absent while a file is broken, whose workflow's name cannot be known. */
  readonly workflows?: readonly string[];
  /** Gathers the scripts that files name, whether they exist or not. */
  readonly scripts: Set<string>;
}

export const fromRoot = ({ workspace }: Settings, file: string): string =>
  path.relative(workspace, file).split(path.sep).join('/');

function faultOfScript({ settings, scripts }: LevelContext, level: string, script: string): string | undefined {
  const fault = faultOfScriptPath(script);
  if (fault) return `this ${fault}`;
  const file = path.resolve(level, script);
  if (path.isAbsolute(script)) return 'this must be a relative path';
  if (!isWithin(settings.workspace, file)) return 'this path leaves the workspace';
  scripts.add(file);
  if (!isFile(file)) return `there is no script ${fromRoot(settings, file)}`;
  const isLinkedOut = !isWithin(fs.realpathSync(settings.workspace), fs.realpathSync(file));
  return isLinkedOut ? 'this path leaves the workspace through a link' : undefined;
}

/** With the key that it is about. */
function faultOfTarget(around: LevelContext, level: string, entry: WrittenTarget): [string, string | undefined] {
  const { script, workflow, timeout } = entry;
  if (script !== undefined && workflow !== undefined) return ['workflow', 'give "script" or "workflow", not both'];
  if (script !== undefined) return ['script', faultOfScript(around, level, script)];
  if (workflow === undefined) return ['script', 'this key is required, or "workflow" in its place'];
  if (timeout !== undefined) return ['timeout', "this is for scripts: a workflow's timeout is in its own file"];
  const { workflows = [workflow] } = around;
  if (workflows.includes(workflow)) return ['workflow', undefined];
  return ['workflow', withSuggestion(`there is no workflow "${workflow}"`, workflow, workflows)];
}

function toRule(trigger: WrittenTrigger): Rule {
  const inputs = { inputMap: [], inputJson: stringifyExact(trigger.input ?? {}) };
  if (trigger.type === 'event') return { ...inputs, filter: { kind: 'event', topic: trigger.event } };
  if (trigger.type === 'url-match') {
    const { pattern } = trigger;
    return { ...inputs, filter: { kind: 'url-match', pattern, glob: readGlob(pattern) as Glob } };
  }
  if (trigger.type === 'entity') {
    const { kind: topic, tag, name, space } = trigger;
    const spacePrefix = space && toSpacePrefix(space);
    return { ...inputs, filter: { kind: 'entity', topic, tag, name: name ? readGlob(name) : undefined, spacePrefix } };
  }
  const { timezone: zone, catchup, overlap } = trigger;
  const expression = trigger.cron.trim().replace(/\s+/g, ' ');
  const schedule = { expression, cron: parseCron(expression), zone, catchup, overlap, inputMap: [] };
  return { inputJson: inputs.inputJson, schedule };
}

/** The triggers, pools, tools and views of the root or of one folder. `level` is its path. */
export function readLevel(around: LevelContext, level: string, layer: string | null): LayerFile<Definition>[] {
  const { settings } = around;
  const read = <Kind extends FileKind, Written>(
    kind: Kind,
    file: string,
    schema: z.ZodType<Written>,
    toEntries: (written: Written) => Entries<Definition>[Kind][],
  ): LayerFile<Definition>[] => {
    if (!fs.existsSync(file)) return [];
    const { value, report } = readJsonFile(path.relative('.', file), schema, settings.limits);
    const entries = value === undefined ? [] : toEntries(value);
    return [{ path: fromRoot(settings, file), layer, kind, entries, faults: report || undefined }];
  };

  const check =
    <List extends string, Entry extends WrittenTarget>(list: List, unique?: keyof Entry & string) =>
    (written: Record<List, Entry[]>, context: z.RefinementCtx): void => {
      const seen = new Set<unknown>();
      for (const [at, entry] of written[list].entries()) {
        const add = (key: string, message: string | undefined): void => {
          if (message) context.addIssue({ code: 'custom', path: [list, at, key], message });
        };
        add(...faultOfTarget(around, level, entry));
        if (unique && seen.size === seen.add(entry[unique]).size) add(unique, `an earlier entry has this ${unique}`);
      }
    };

  const target = ({ script: written, workflow = '', timeout }: WrittenTarget): Target<Definition> => {
    if (written === undefined) return { workflow };
    const script = fromRoot(settings, path.resolve(level, written));
    const timeoutMs = timeout === undefined ? undefined : parseDurationMs(String(timeout));
    const definition = scriptWorkflow(script, { timeoutMs });
    return { workflow: definition.program.name, script, definition };
  };

  const { events, queues, tools, view } = LAYER_SCHEMAS;
  const onePerQueue = check<'workers', WrittenTarget & { queue: string }>('workers', 'queue');
  const onePerName = check<'tools', WrittenTarget & { name: string }>('tools', 'name');
  return [
    ...read('events', path.join(level, 'events.json'), events.superRefine(check('triggers')), ({ triggers }) =>
      triggers.map((trigger) => ({ ...target(trigger), rule: toRule(trigger) })),
    ),
    ...read('queues', path.join(level, 'queues.json'), queues.superRefine(onePerQueue), ({ workers }) =>
      workers.map(({ queue, concurrency, dequeue, throttle, ...rest }) => {
        const intervalMs = throttle?.requestsPerMinute && 60_000 / throttle.requestsPerMinute;
        return { ...target(rest), queue, concurrency, dequeue, intervalMs };
      }),
    ),
    ...read('tools', path.join(level, 'tools.json'), tools.superRefine(onePerName), (written) =>
      written.tools.map(({ name, description, inputSchema, ...rest }) => ({
        ...target(rest),
        ...{ name, description, inputSchema },
      })),
    ),
    ...listViewFiles(level).flatMap((file) =>
      read('view', file, view, ({ title, queue, filter, columns }) => [
        { name: path.parse(file).name, title, queue, filter, columns },
      ]),
    ),
  ];
}
