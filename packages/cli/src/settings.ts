import type { SettingFlags, Settings } from '@stepwell/workspace';
import type { Command } from 'commander';

/** Steps, and the programs that they start, never see these. */
const ENGINE_VARIABLE = /^STEPWELL_(URL|DATABASE_URL|REDIS_URL|TOKEN|SMTP_URL|AGENT_API_KEY|CHANNELS_.+)$/;

/** Reads a command's settings, and takes the engine's own variables out of the environment. */
export async function takeSettings(command: Command): Promise<Settings> {
  const { loadSettings } = await import('@stepwell/workspace');
  const { label, ...flags } = command.optsWithGlobals<SettingFlags & { label?: string[] }>();
  const settings = loadSettings({ ...flags, labels: label?.join(',') }, process.env);
  for (const name of Object.keys(process.env)) if (ENGINE_VARIABLE.test(name)) delete process.env[name];
  return settings;
}
