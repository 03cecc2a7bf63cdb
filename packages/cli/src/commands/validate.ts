import fs from 'node:fs';
import path from 'node:path';
import { firstTicks, formatZoned, type Program, type Schedule } from '@stepwell/language';
import { Suites } from '@stepwell/testing';
import {
  type Checked,
  checkWorkspace,
  isFolder,
  isTestFile,
  isYaml,
  type Loaded,
  listTestFiles,
  listYamlFiles,
  type Settings,
  toChecked,
  Workspace,
} from '@stepwell/workspace';
import { UsageError, withNext } from '../errors.ts';
import { EXIT } from '../exit.ts';
import { commandFor } from '../output/command-line.ts';
import { print, say } from '../output/terminal.ts';

const SHOWN_TICKS = 3;
const SCRIPT = /\.(m?js|lua)$/i;
const WORKSPACE_JSON =
  /(^|\/)(events|queues|tools|workflow(-operations|-map)?|views\/[^/]+)\.json$|ledger\.schema\.json$/;

export async function validate(settings: Settings, paths: readonly string[]): Promise<number> {
  const workspace = new Workspace(settings, true);
  const others = paths.filter((given) => !isTestFile(given));
  const checked = paths.length > 0 ? await checkPaths(workspace, others) : await checkWorkspace(workspace);
  checked.push(...(await checkTests(new Workspace(settings), paths)));
  // A folder alone declares a workflow.
  if (checked.length === 0 && (paths.length > 0 || workspace.subfolders().length === 0)) {
    const where = paths.join(', ') || path.relative('.', workspace.workflowsFolder);
    throw withNext(
      new UsageError(`There is no YAML file in ${where}.`),
      'To make a first workflow',
      commandFor('init'),
    );
  }

  for (const { report } of checked) if (report) say(report);
  await print(checked.map(describeFirings).join(''));
  const broken = checked.filter(({ isValid }) => !isValid).length;
  if (broken === 0) await print(checked.length === 1 ? '1 file is valid.\n' : `${checked.length} files are valid.\n`);
  else if (checked.length > 1) say(`${broken} of ${checked.length} files ${broken === 1 ? 'has' : 'have'} faults.`);
  return broken === 0 ? EXIT.completed : EXIT.usage;
}

/** The faults of a test's workflow are left to that file's own report. */
async function checkTests(workspace: Workspace, paths: readonly string[]): Promise<Checked[]> {
  const places = paths.length > 0 ? paths : [path.relative('.', workspace.settings.workspace) || '.'];
  const files = places.flatMap((given) => (isFolder(given) ? listTestFiles(given) : isTestFile(given) ? given : []));
  const read = await new Suites(workspace).read(files);
  return read.map(({ file, suite, report }) => ({ file, isValid: Boolean(suite), report }));
}

/** A JSON file means something only in its place, so those at or below the paths are checked with their workspace. */
async function checkPaths(workspace: Workspace, paths: readonly string[]): Promise<Checked[]> {
  const places = paths.filter((given) => isFolder(given) || /\.json$/i.test(given)).map((given) => path.resolve(given));
  const isAsked = (file: string): boolean =>
    !isYaml(file) && places.some((place) => `${path.resolve(file)}${path.sep}`.startsWith(path.join(place, path.sep)));
  const own = places.length > 0 ? (await checkWorkspace(workspace)).filter(({ file }) => isAsked(file)) : [];
  const known = new Set(own.map(({ file }) => path.resolve(file)));
  const files = paths
    .filter((given) => !known.has(path.resolve(given)))
    .flatMap((given) => (isFolder(given) ? listYamlFiles(given, { recursive: true }) : given));
  const loaded = (await workspace.load(files)).map((one) => toChecked(explainMisreading(workspace, one)));
  return [...loaded, ...own];
}

/** A script, or a workspace's JSON file out of its place, was read as a workflow, and the faults found would mislead. */
function explainMisreading({ settings }: Workspace, loaded: Loaded): Loaded {
  const { file, definition } = loaded;
  if (definition || !fs.existsSync(file)) return loaded;
  if (SCRIPT.test(file))
    return { ...loaded, report: `${file}: a script is not checked until "stepwell script" runs it` };
  if (!WORKSPACE_JSON.test(file)) return loaded;
  const report = `${file}: the workspace ${settings.workspace} reads no file of this name in this place. Move it, or name its workspace with --workspace`;
  return { ...loaded, report };
}

function describeFirings({ program, schedules = [] }: Checked): string {
  if (program) return describeTriggers(program);
  return schedules.map(({ workflow, schedule }) => describe(workflow, schedule)).join('');
}

function describeTriggers({ name, schedules = [], isDeprecated }: Program): string {
  if (isDeprecated) return `${name} is deprecated, so no trigger starts it.\n`;
  return schedules.map((schedule) => describe(name, schedule)).join('');
}

function describe(name: string, schedule: Schedule): string {
  const ticks = firstTicks(schedule, SHOWN_TICKS, Date.now()).map((tick) => `  ${formatZoned(schedule.zone, tick)}\n`);
  const when = ticks.length > 0 ? 'fires next at' : 'never fires again.';
  return `${name}: "${schedule.expression}" in ${schedule.zone} ${when}\n${ticks.join('')}`;
}
