import type { SettingFlags, Settings } from '@stepwell/workspace';
import type { Command } from 'commander';
import { withNext } from './errors.ts';
import { again, commandFor } from './output/command-line.ts';

/** Steps, and the programs that they start, never see these. */
const ENGINE_VARIABLE = /^STEPWELL_(URL|DATABASE_URL|REDIS_URL|TOKEN|SMTP_URL|AGENT_API_KEY|SIGN_IN_.+|CHANNELS_.+)$/;

/** Reads a command's settings, and takes the engine's own variables out of the environment. */
export async function takeSettings(command: Command): Promise<Settings> {
  const { loadSettings } = await import('@stepwell/workspace');
  const { label, ...flags } = command.optsWithGlobals<SettingFlags & { label?: string[] }>();
  try {
    return loadSettings({ ...flags, labels: label?.join(',') }, process.env);
  } catch (error) {
    // A bad flag needs the help. Anything else is corrected elsewhere, and the command stays as it is.
    if ((error as Error).message.startsWith('--')) throw error;
    throw withNext(error, 'Once that is put right', again() ?? commandFor('validate'));
  } finally {
    for (const name of Object.keys(process.env)) if (ENGINE_VARIABLE.test(name)) delete process.env[name];
  }
}
